"""`conflict-markers`: no merge was committed half resolved."""

from collections.abc import Iterator

from graders.change import FileChange, Line
from graders.rules.lexing import head_passages, knows_language, tokens
from graders.rules.params import FileParams
from graders.rules.rule import Rule, RuleTask
from graders.rules.search import Search
from graders.verdicts import Defect, Judgement

# git always writes a label after the outer markers. Without one they are an underline in reStructuredText.
_MARKER = r"^(?:(?:<{7}|>{7}|\|{7}) \S|={7}$)"
_DIVIDER = "======="


def check(task: RuleTask, params: FileParams) -> Judgement:
    search = Search.of(task, params.paths, hand_written=False)
    markers: dict[FileChange, list[Line]] = {}
    for file, line in search.added(_MARKER):
        markers.setdefault(file, []).append(line)
    defects = [
        Defect(
            message="A merge conflict's marker is left in the file.",
            citation=task.cite.line(file, line),
            fix="Resolve the conflict: keep the right lines and delete the markers.",
        )
        for file, lines in markers.items()
        for line in _one_per_conflict(task, file, lines)
    ]
    return search.conclude(defects, "No conflict marker")


def _one_per_conflict(task: RuleTask, file: FileChange, markers: list[Line]) -> Iterator[Line]:
    added = {line.number for line in file.added}
    blocks = list(_quoted_blocks(task, file))
    quoted = {number for block in blocks for number in block}
    # A conflict arises among lines that both sides had, so a block that is new from end to end is an example.
    examples = {number for block in blocks if added.issuperset(block) for number in block}
    inside = False
    for line in markers:
        is_underline = line.text == _DIVIDER and (line.number in quoted or not knows_language(file.path))
        if line.number in examples or is_underline:
            continue
        if not inside or line.text.startswith("<"):
            yield line
        inside = not line.text.startswith(">")


def _quoted_blocks(task: RuleTask, file: FileChange) -> Iterator[range]:
    """The line numbers of each long string or comment in code, and of each fenced block in prose."""
    for number, text in head_passages(task.change, file):
        counted = 0
        for token in tokens(text, file.path):
            if length := text.count("\n", token.start, token.end):
                number += text.count("\n", counted, token.start)
                counted = token.start
                yield range(number, number + length + 1)
        if not knows_language(file.path):
            fences = [at for at, row in enumerate(text.split("\n"), number) if row.startswith(("```", "~~~"))]
            yield from (range(start, end + 1) for start, end in zip(fences[::2], fences[1::2], strict=False))


RULE = Rule(FileParams, check)
