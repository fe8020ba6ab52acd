"""`secrets`: no credential is committed, or pasted into a field that the item reads. None is ever repeated."""

from collections.abc import Iterator

from checklist.model import Severity
from graders.change import FileChange, Line
from graders.rules.params import FileParams
from graders.rules.rule import Rule, RuleTask
from graders.rules.search import Search, is_test
from graders.secrets import Secret, find_secrets
from graders.verdicts import Citation, Defect, Judgement

_HEADER_LINES = 5
_FIX = "Revoke it now, since it stays in the history. Then read it from the environment or a secret store."


def check(task: RuleTask, params: FileParams) -> Judgement:
    search = Search.of(task, params.paths, hand_written=False)
    defects = [
        _defect(secret, task.cite.line(file, line), in_test=is_test(file.path))
        for file in search.files
        for line, secret in _added_secrets(file).items()
    ]
    for field in task.item.reads:
        found = {secret.kind: secret for secret in _reportable(task.change.pull.field(field) or "")}
        defects += [_defect(secret, task.cite.field(field), in_test=False) for secret in found.values()]
    return search.conclude(defects, "No credential")


def _reportable(text: str) -> Iterator[Secret]:
    return (secret for secret in find_secrets(text) if secret.basis != "fragment")


def _added_secrets(file: FileChange) -> dict[Line, Secret]:
    """Context lines are searched too, since a private key may be replaced under its unchanged header."""
    lines = [line for line in file.lines if line.new] if file.added else []
    text = "\n".join(line.text for line in lines)
    found: dict[Line, Secret] = {}
    row = counted = 0
    for secret in _reportable(text):
        row += text.count("\n", counted, secret.start)
        counted = secret.start
        if lines[row].kind == "+":
            found.setdefault(_header_above(lines, row) if secret.kind == "private key" else lines[row], secret)
    return found


def _header_above(lines: list[Line], row: int) -> Line:
    """A key is cited by its header where that is new, since the header can be quoted and the body cannot."""
    above = reversed(lines[max(row - _HEADER_LINES, 0) : row + 1])
    return next((line for line in above if line.kind == "+" and "-----BEGIN" in line.text), lines[row])


def _defect(secret: Secret, citation: Citation, *, in_test: bool) -> Defect:
    if secret.basis == "made-up" or (in_test and secret.basis == "name"):
        return Defect(
            message=f"This has the shape of a credential ({secret.kind}), though it may be made up.",
            citation=citation,
            fix="If it is real, revoke it. If not, put EXAMPLE in it, so that readers and scanners can tell.",
            severity=Severity.LOW,
            subject=secret.kind,
        )
    message = f"A credential ({secret.kind}) is exposed here. Its value is not repeated in this review."
    return Defect(message=message, citation=citation, fix=_FIX, subject=secret.kind)


RULE = Rule(FileParams, check)
