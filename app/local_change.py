"""Work out which commits a local review means."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from graders.change.repository import GitError, Repository

_USUAL_BASES = ("main", "master", "develop", "trunk")
_SNAPSHOT_IDENTITY = tuple(
    (f"GIT_{role}_{key}", value)
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "gradeline"), ("EMAIL", "gradeline@localhost"))
)


def find_base(repository: Repository, branch: str | None = None) -> str | None:
    """The ref of `branch`, or of the default branch. A remote's copy comes first: a local one is often behind."""
    names = (branch,) if branch else ("HEAD", *_USUAL_BASES)
    candidates = [f"refs/remotes/{remote}/{name}" for remote in ("upstream", "origin") for name in names]
    candidates += [f"refs/heads/{name}" for name in names]
    rows = repository.text("for-each-ref", "--format=%(refname) %(symref)", *candidates).splitlines()
    targets = {row.split()[0]: row.split()[-1] for row in rows}
    return next((targets[ref] for ref in candidates if ref in targets), None)


def default_base(repository: Repository, branch: str | None = None) -> str:
    if base := find_base(repository, branch):
        return base
    repository.commit("HEAD")  # says so, if there are no commits at all
    wanted = f"a branch {branch}" if branch else f"a default branch ({', '.join(_USUAL_BASES)})"
    raise GitError(f"{repository.path} does not have {wanted}. Name the base with --base REF.")


def branch_name(ref: str) -> str:
    return ref.split("/", 3)[3] if ref.startswith("refs/remotes/") else ref.removeprefix("refs/heads/")


def current_branch(repository: Repository) -> str | None:
    return repository.text("symbolic-ref", "--quiet", "--short", "HEAD", ok=(0, 1)) or None


def has_uncommitted_work(repository: Repository) -> bool:
    if repository.text("rev-parse", "--is-inside-work-tree") != "true":
        return False
    return bool(repository.run("--no-optional-locks", "status", "--porcelain", "--untracked-files=no"))


def snapshot(repository: Repository, *, staged_only: bool) -> str:
    """A commit of the index or the working tree, made without touching either or moving any ref."""
    head = repository.commit("HEAD")
    index = repository.path / repository.text("rev-parse", "--git-path", "index")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "index"
        if index.exists():
            shutil.copy2(index, copy)
        scratch = replace(repository, variables=(("GIT_INDEX_FILE", str(copy)), *_SNAPSHOT_IDENTITY))
        if not staged_only:
            scratch.run("add", "--all", ":(top)")
        return scratch.text("commit-tree", "--no-gpg-sign", "-p", head, "-m", "", scratch.text("write-tree"))
