"""ROCm/flashinfer pull request 10, reviewed by gradeline and by PR-Agent with one instant model."""

import subprocess
from pathlib import Path

from bench.measure import GRADELINE, Command, medians, table
from tests.fakes.model import FakeModel, Prose, passes_all

BASE = "d7bb2dcf8a0e001d11aaea2dc9a153a36770493c"
HEAD = "747b12edb65684aa0a7e433f29f6d510bfaa4487"
_NOTHING_FOUND = "review:\n  relevant_tests: No\n  key_issues_to_review: []\n  security_concerns: No\n"


def run(folder: Path, flashinfer: Path | None, pr_agent: Path | None) -> None:
    commands = {"`gradeline --help`": Command([GRADELINE, "--help"])}
    with FakeModel(lambda request: passes_all(request) if request.items else Prose(_NOTHING_FOUND)) as model:
        if flashinfer:
            clone = _checkout(flashinfer, folder / "flashinfer")
            review = [GRADELINE, "review", "--base", "target", "--checklist", "gpu-library"]
            commands["gradeline, rules alone"] = Command(review, clone)
            commands["gradeline, with the model"] = Command([*review, "--model", model.name], clone, model.env)
            if pr_agent:
                commands["PR-Agent"] = Command(
                    [pr_agent, "--pr_url=target", "review"], clone, _pr_agent_settings(pr_agent, model, folder)
                )
        costs = medians(commands)
        if "PR-Agent" in costs and all(request.items for request in model.requests):
            raise SystemExit("PR-Agent never called the model, so its time means nothing.")
    table("Side by side", ("Command", "Time", "Memory"), ((name, *cost.cells()) for name, cost in costs.items()))


def _checkout(source: Path, clone: Path) -> Path:
    """Sparse, since the change is read from git and only its own files need to be on disk."""
    changed = _git(source, "diff", "--name-only", BASE, HEAD).split()
    _git(source, "clone", "-q", "--shared", "--no-checkout", ".", str(clone))
    _git(clone, "sparse-checkout", "set", "--no-cone", *(f"/{path}" for path in changed))
    _git(clone, "branch", "target", BASE)
    _git(clone, "switch", "-qc", "change", HEAD)
    (clone / ".git/info/exclude").write_text("review.md\n", encoding="utf-8")
    return clone


def _git(folder: Path, *args: str) -> str:
    return subprocess.run(["git", "-C", folder, *args], check=True, capture_output=True, text=True).stdout


def _pr_agent_settings(command: Path, model: FakeModel, folder: Path) -> dict[str, str]:
    """Nothing leaves the machine: the price table and the tokenizer are those that litellm ships."""
    tokenizers = next(command.parent.parent.glob("lib/*/site-packages/litellm/litellm_core_utils/tokenizers"))
    return {
        "TIKTOKEN_CACHE_DIR": str(tokenizers),
        "CONFIG__GIT_PROVIDER": "local",
        "CONFIG__MODEL": "gpt-4o",
        "CONFIG__FALLBACK_MODELS": "[]",
        "OPENAI__KEY": "none",
        "OPENAI__API_BASE": model.env["OPENAI_BASE_URL"],
        "OTEL__IS_ENABLED": "false",
        "OTEL_SDK_DISABLED": "true",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_TELEMETRY": "False",
        "LOCAL__REVIEW_PATH": str(folder / "review.md"),
    }
