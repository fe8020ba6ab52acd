"""Read our own marks, and the merge queue's, out of webhook payloads."""

import re

CHECK_NAME = "gradeline"


def is_own_check(name: str | None) -> bool:
    """For a check run's name or a commit status's context."""
    return (name or "").lower() == CHECK_NAME


def rerun_key(number: int) -> str:
    """A check run's `external_id`. A fork's check events name no pull request, so the run has to."""
    return f"pull/{number}"


def rerun_pull(external_id: str | None) -> int | None:
    found = re.fullmatch(r"pull/([0-9]{1,10})", external_id or "")
    return int(found[1]) if found else None


def queued_pull(head_ref: str | None) -> int | None:
    """A merge group's branch is `gh-readonly-queue/BASE/pr-NUMBER-SHA`."""
    found = re.search(r"/pr-([0-9]{1,10})-[0-9a-f]+$", head_ref or "")
    return int(found[1]) if found else None
