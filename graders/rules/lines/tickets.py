"""`ticket-ids`: code describes the matter itself, and the pull request links to no internal tracker."""

import re
from collections.abc import Iterator

from pydantic import Field

from checklist.matching import any_pattern, compile_pattern
from checklist.model import PullField
from graders.change import FileChange, Line
from graders.rules.lexing import added_pieces
from graders.rules.params import FileParams, Patterns, Words
from graders.rules.rule import Rule, RuleTask
from graders.rules.search import Search
from graders.verdicts import Defect, Judgement

_TRACKERS = (r"(?i)https?://(?:[\w.-]*\.atlassian\.net|(?:[\w.-]*[.-])?(?:jira|confluence)\b[\w.-]*)/[^\s)>\]]*",)
_PULL_NUMBER = r"\b(?:PR|[Pp]ull [Rr]equest) ?#?\d{3,}\b|/pull/\d+"
_FIELDS: dict[PullField, str] = {"title": "title", "body": "description"}
_FIX = "Say what the matter is in words. References belong in the commit message or the description."


class Params(FileParams):
    prefixes: Words = Field((), description="Project keys: `ABC` forbids `ABC-123`.")
    trackers: Patterns = Field(_TRACKERS, description="Links that neither code nor the pull request may hold.")
    pull_numbers: bool = Field(True, description="Forbid references to pull requests.")
    handles: bool = Field(True, description="Forbid `@login` of anyone who takes part in the pull request.")


def check(task: RuleTask, params: Params) -> Judgement:
    search = Search.of(task, params.paths)
    keys = "|".join(map(re.escape, params.prefixes))
    kinds = {
        "a link to an internal tracker": params.trackers,
        "a ticket id": (rf"\b(?:{keys})-\d{{3,}}\b",) if keys else (),
        "a pull request's number": (_PULL_NUMBER,) if params.pull_numbers else (),
    }
    found: dict[tuple[FileChange, Line], str] = {}
    for kind, patterns in kinds.items():
        for place in search.added(*patterns) if patterns else ():
            found.setdefault(place, kind)
    for place in _handles(task, search) if params.handles else ():
        found.setdefault(place, "a person's handle")
    defects = [
        Defect(message=f"This line holds {kind}.", citation=task.cite.line(*place), fix=task.item.fix or _FIX)
        for place, kind in found.items()
    ]
    return search.conclude([*defects, *_links_in_text(task, params)], "No ticket id, tracker link or handle")


def _handles(task: RuleTask, search: Search) -> Iterator[tuple[FileChange, Line]]:
    """Only in comments and strings: elsewhere `@name` is a decorator or an operator."""
    pull = task.change.pull
    logins = sorted(filter(None, {pull.author, *(comment.author for comment in pull.comments or ())}))
    if not logins:
        return
    handle = rf"(?i)(?:^|[^\w@])@(?:{'|'.join(map(re.escape, logins))})(?:$|[^\w./(-]|\.(?:\s|$))"
    for file in dict.fromkeys(file for file, _ in search.added(handle)):
        pieces = (*added_pieces(task.change, file, "comments"), *added_pieces(task.change, file, "strings"))
        yield from ((file, piece.line) for piece in pieces if compile_pattern(handle).search(piece.text))


def _links_in_text(task: RuleTask, params: Params) -> Iterator[Defect]:
    for field, name in _FIELDS.items() if params.trackers else ():
        if link := any_pattern(params.trackers).search(task.change.pull.field(field) or ""):
            yield Defect(
                message=f"The {name} links to an internal tracker, which outside readers cannot open.",
                citation=task.cite.field(field, link.group()),
                fix="Give the bare ticket id in place of the link.",
                subject="tracker link",
            )


RULE = Rule(Params, check)
