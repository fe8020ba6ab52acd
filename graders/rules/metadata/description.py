"""`description` and `filled-in`: the author has said what the change is."""

import re

from pydantic import Field

from checklist.base import Strict
from checklist.matching import any_pattern
from checklist.model import PullField
from graders.rules.params import NoParams, Patterns
from graders.rules.rule import Rule, RuleTask
from graders.rules.wording import count, listing
from graders.verdicts import Defect, FieldCitation, Judgement, failed, not_applicable, passed

_ISSUE_LINKS = (
    r"(?im)^[\s>*_-]*(?:JIRA|ISSUE) ID\b[\s:*_\[-]*(?:[A-Z][A-Z0-9]*-\d+|#?\d+|https?://\S+)",
    r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s*(?:[\w.-]+/[\w.-]+)?#\d+\b",
    r"(?:^|\s)#\d+\b",
    r"https?://[^\s/]*github[^\s/]*/[\w.-]+/[\w.-]+/issues/\d+",
)
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_TEMPLATE_LINE = re.compile(r"#{1,6}(\s.*)?|\*\*[^*]+\*\*:?|[-*] \[ \].*|[-*_=\s]*")


def visible(text: str) -> str:
    """Without HTML comments, in which templates keep their advice and their examples."""
    return _HTML_COMMENT.sub("", text).strip()


class Params(Strict):
    min_length: int = Field(1, ge=0, description="In characters, HTML comments aside.")
    links_issue: bool = Field(False, description="It must point to an issue or a ticket.")
    pattern: Patterns = Field((), description="It must match one of these.")


def description(task: RuleTask, params: Params) -> Judgement:
    body = visible(task.change.pull.body or "")
    length = count(len(body), "character")
    link = any_pattern(_ISSUE_LINKS).search(body) if params.links_issue else None
    faults: dict[str, str] = {}
    if len(body) < params.min_length:
        faults[f"has {length}, under the minimum of {params.min_length}"] = "say what changes and why"
    if params.links_issue and not link:
        faults["points to no issue or ticket"] = "add a line such as `Fixes #123` or `JIRA ID: KEY-123`"
    if params.pattern and not any_pattern(params.pattern).search(body):
        faults["lacks a required part"] = f"add text that matches {listing(params.pattern)}"
    if faults:
        message = f"The description {' and '.join(faults)}."
        fix = f"Edit the description: {', and '.join(faults.values())}."
        return failed("rule", Defect(message=message, citation=_cite(task, "body"), fix=fix, subject="description"))
    evidence = f"The description has {length}{' and points to an issue or ticket' if link else ''}."
    return passed("rule", evidence, _cite(task, "body", _line_around(body, link.span()[1]) if link else None))


def filled_in(task: RuleTask, _params: NoParams) -> Judgement:
    names: dict[PullField, str] = {"title": "title", "body": "description"}
    written = {field: _own_words(text) for field in names if (text := task.change.pull.field(field)) is not None}
    if not written:
        return not_applicable("rule", "This review was not given the pull request's title or description.")
    defects = [
        Defect(
            message=f"The {names[field]} is empty, or holds only its template.",
            citation=_cite(task, field),
            fix=f"Write the {names[field]}, then reload the pull request to see that it was saved.",
            subject="empty",
        )
        for field, words in written.items()
        if not words
    ]
    if defects:
        return failed("rule", *defects)
    evidence = f"There is text of the author's own in the {' and the '.join(names[field] for field in written)}."
    return passed("rule", evidence, *(_cite(task, field, words) for field, words in written.items()))


def _own_words(text: str) -> str:
    """The first line that is neither a heading, an unticked box nor a rule."""
    return next((line for line in visible(text).splitlines() if not _TEMPLATE_LINE.fullmatch(line.strip())), "")


def _line_around(text: str, end: int) -> str:
    return text[:end].rpartition("\n")[2][-80:]


def _cite(task: RuleTask, field: PullField, quote: str | None = None) -> FieldCitation:
    """A quote that had a comment cut out of it is not in the field, so the first line stands in."""
    return task.cite.field(field, quote if quote and quote in (task.change.pull.field(field) or "") else None)


DESCRIPTION = Rule(Params, description, needs=("body",))
FILLED_IN = Rule(NoParams, filled_in)
