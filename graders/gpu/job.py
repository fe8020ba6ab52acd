"""A job as a review records it."""

from typing import Any, Literal

from graders.value import Value

JobState = Literal["awaiting-approval", "queued", "running", "passed", "failed", "blocked", "cancelled", "error"]


class Job(Value):
    id: str
    route: str
    arch: str
    state: JobState
    regressed: tuple[str, ...] = ()
    preexisting: tuple[str, ...] = ()
    fixed: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    identity: dict[str, Any] = {}
    note: str = ""
    """One line for the report: the result, or the job's place in the queue and why it waits."""
    reproduce: str = ""
    holds_check: bool = False
    """The check run stays in progress for this job."""
