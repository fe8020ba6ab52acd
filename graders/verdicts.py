"""What a grader says about one item. A PASS or FAIL cannot be built without a citation."""

from enum import StrEnum
from typing import Literal, Self

from pydantic import model_validator

from checklist.model import PullField, Severity
from graders.change import Side
from graders.value import Value

Grader = Literal["scope", "rule", "model", "gpu"]
Cause = Literal["question", "uncited", "disputed", "no-evidence", "no-model", "outage", "budget", "running"]


class Verdict(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"
    NA = "N/A"
    NEEDS_INFO = "NEEDS-INFO"
    UNGRADED = "UNGRADED"


_CAUSES: dict[Verdict, tuple[Cause, ...]] = {
    Verdict.NEEDS_INFO: ("question", "uncited", "disputed", "no-evidence"),
    Verdict.UNGRADED: ("no-model", "outage", "budget", "running"),
}


class LineCitation(Value):
    """Made by `graders.citations.Citer`, which checks it against the diff."""

    path: str
    side: Side
    line: int | None
    quote: str

    @property
    def place(self) -> tuple[object, ...]:
        return (self.path, self.side, self.line)


class FieldCitation(Value):
    field: PullField
    quote: str

    @property
    def place(self) -> tuple[object, ...]:
        return (self.field,)


Citation = LineCitation | FieldCitation


class Related(Value):
    """A place in the head tree, usually outside the diff."""

    path: str
    line: int | None = None
    note: str | None = None


class Defect(Value):
    """One thing to fix. The review gives it a key and a status, and it becomes a finding."""

    message: str
    citation: Citation
    support: tuple[Citation, ...] = ()
    """Further citations, such as the new line that makes an older one wrong."""
    fix: str | None = None
    related: tuple[Related, ...] = ()
    suggestion: str | None = None
    """The exact text that replaces the cited line."""
    severity: Severity | None = None
    """Set only where it differs from the item's."""
    subject: str | None = None
    """A stable name for the cause, where the cited line alone does not identify it."""
    regression: bool = False
    """A runner measured it, so it fails the review at any severity."""


class Ruling(Value):
    verdict: Verdict
    by: Grader
    evidence: str = ""
    """What was seen; the reason for an N/A; the question, when `cause` is `question`."""
    citations: tuple[Citation, ...] = ()
    cause: Cause | None = None
    carried: bool = False
    lacks_device: bool = False
    """The item asks for a device's evidence and has none, so the review cannot pass."""
    jobs: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _has_its_proof(self) -> Self:
        if self.verdict in (Verdict.PASS, Verdict.FAIL) and not self.citations:
            raise ValueError(f"{self.verdict} needs a citation")
        if self.cause not in _CAUSES.get(self.verdict, (None,)):
            raise ValueError(f"{self.verdict} cannot have the cause {self.cause}")
        if self.verdict is Verdict.NA and not self.evidence:
            raise ValueError("N/A needs its reason")
        return self


class Judgement(Ruling):
    defects: tuple[Defect, ...] = ()
    leads: tuple[str, ...] = ()
    """A rule's doubtful hits, for the model to look into."""

    @model_validator(mode="after")
    def _fails_with_its_defects(self) -> Self:
        if (self.verdict is Verdict.FAIL) != bool(self.defects):
            raise ValueError("a FAIL, and only a FAIL, has defects")
        return self


def passed(by: Grader, evidence: str, *citations: Citation) -> Judgement:
    return Judgement(verdict=Verdict.PASS, by=by, evidence=evidence, citations=citations)


def failed(by: Grader, *defects: Defect) -> Judgement:
    more = f" (and {len(defects) - 1} more)" if len(defects) > 1 else ""
    citations = tuple(dict.fromkeys(one for defect in defects for one in (defect.citation, *defect.support)))
    return Judgement(
        verdict=Verdict.FAIL, by=by, evidence=defects[0].message + more, citations=citations, defects=defects
    )


def not_applicable(by: Grader, reason: str) -> Judgement:
    return Judgement(verdict=Verdict.NA, by=by, evidence=reason)


def needs_info(by: Grader, cause: Cause, evidence: str, *citations: Citation) -> Judgement:
    return Judgement(verdict=Verdict.NEEDS_INFO, by=by, cause=cause, evidence=evidence, citations=citations)


def ungraded(by: Grader, cause: Cause, evidence: str) -> Judgement:
    return Judgement(verdict=Verdict.UNGRADED, by=by, cause=cause, evidence=evidence)
