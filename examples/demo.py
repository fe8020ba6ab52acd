"""Review two pushes of a small example pull request with the `rocke` pack. No key is needed.

The first push rewords an error message that a test outside the diff still expects. The second repairs the test.
With GRADELINE_MODEL set, a model grades its items too.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from app.cli.output import Format, write
from graders.review import Review
from tests.cases import partial_tile


def review(repo: Path, head: str, *options: str) -> Review:
    command = [str(Path(sys.executable).with_name("gradeline")), "review", "--repo", str(repo), "--format", "json"]
    command += ["--base", "base", "--head", head, "--checklist", "rocke", "--base-branch", "develop"]
    command += ["--title", partial_tile.TITLE, "--branch", partial_tile.BRANCH, "--body-file", "-", *options]
    done = subprocess.run(command, input=partial_tile.BODY.encode(), stdout=subprocess.PIPE, check=False)
    if not done.stdout:
        sys.exit(done.returncode)
    return Review.model_validate_json(done.stdout)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        repo, saved = partial_tile.build(Path(folder) / "repo").path, Path(folder) / "review.json"
        print("\n== The pull request is opened ==\n")
        first = review(repo, "push1")
        write(first, Format.text)
        saved.write_text(first.model_dump_json(), encoding="utf-8")
        print("\n== Its author repairs the test, and pushes ==\n")
        write(review(repo, "push2", "--previous", str(saved)), Format.text)


if __name__ == "__main__":
    main()
