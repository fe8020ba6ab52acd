"""A finished review: the one versioned form that the command line, the store and the API share."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from checklist.model import FileStatus, Severity
from graders.gpu.job import Job
from graders.memory import Memory
from graders.value import Value
from graders.verdicts import Citation, Grader, Related, Ruling


class Outcome(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"
    INCOMPLETE = "INCOMPLETE"


class ItemResult(Ruling):
    id: str
    severity: Severity
    text: str = ""
    shadow: bool = False
    waived: bool = False

    @property
    def section(self) -> str:
        return self.id.partition(".")[0]


class Finding(Value):
    key: str
    item: str
    rule: str | None = None
    by: Grader = "rule"
    severity: Severity
    status: Literal["new", "open", "resolved", "waived"]
    message: str
    fix: str | None = None
    citation: Citation
    """For a resolved finding, where it was last seen."""
    related: tuple[Related, ...] = ()
    suggestion: str | None = None
    subject: str | None = None
    regression: bool = False
    shadow: bool = False

    @property
    def is_open(self) -> bool:
        return self.status in ("new", "open")


class Waiver(Value):
    item: str
    by: str
    reason: str
    issue: str | None = None
    """The follow-up of a deferred item."""
    keys: tuple[str, ...] = ()
    """The findings that existed when it was given. It covers no others."""
    lifts_gap: bool = False
    """It also lifts the item's NEEDS-INFO, UNGRADED or missing device evidence."""
    source: str = ""
    """The comment or thread that gave it, so that a repeat changes nothing."""


class Since(Value):
    """What happened to findings since the last review of another commit."""

    head: str | None
    new: tuple[str, ...] = ()
    resolved: tuple[str, ...] = ()


class FileSummary(Value):
    path: str
    status: FileStatus
    old_path: str | None = None
    added: int = 0
    removed: int = 0
    set_aside: str | None = None
    """Why the model did not read it."""


class Usage(Value):
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """US dollars, where the model's price is known."""


class Review(Value):
    version: Literal[1] = Field(1, alias="schema")
    base: str | None
    head: str | None
    checklist: str
    outcome: Outcome
    items: tuple[ItemResult, ...]
    findings: tuple[Finding, ...] = ()
    """Worst first."""
    jobs: tuple[Job, ...] = ()
    usage: Usage = Usage()
    repo: str | None = None
    number: int | None = None
    url: str | None = None
    """The repository's page."""
    models: tuple[str, ...] = ()
    """The model, then its fallback."""
    fail_on: Severity = Severity.BLOCKER
    shadow: bool = False
    sections: dict[str, str] = {}
    """Titles by id."""
    files: tuple[FileSummary, ...] = ()
    labels: tuple[str, ...] = ()
    """Labels that the changed paths earn."""
    outcome_labels: dict[str, str] = {}
    since: Since | None = None
    waivers: tuple[Waiver, ...] = ()
    retired: tuple[Finding, ...] = ()
    """Findings resolved by earlier commits, kept so that one that returns keeps its key."""
    memory: Memory = Memory()

    def item(self, item_id: str) -> ItemResult | None:
        return next((item for item in self.items if item.id == item_id), None)

    def open_findings(self) -> list[Finding]:
        """What the author has to look at: neither resolved, waived nor from a shadow item."""
        return [finding for finding in self.findings if finding.is_open and not finding.shadow]
