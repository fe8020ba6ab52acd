"""Parse Python from a pull request, which is never run and may be anything."""

import ast
import warnings
from typing import NamedTuple

from graders.change import Change, FileChange, Line
from graders.change.set_aside import MAX_LINE_LENGTH
from graders.rules.search import whole_text

_FILE_NAME = "<reviewed>"
warnings.filterwarnings("ignore", module=_FILE_NAME)  # a bad escape in reviewed code is not our user's concern


def parse(text: str | None) -> ast.Module | None:
    """None for text that is unknown, or that this Python cannot parse."""
    # The parser's memory grows with the square of a dotted name's length.
    if text is None or max(map(len, text.split("\n"))) > MAX_LINE_LENGTH:
        return None
    try:
        return ast.parse(text.replace("\r\n", "\n").replace("\r", " "), _FILE_NAME)  # to git, a lone CR ends no line
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class Versions(NamedTuple):
    base: ast.Module
    head: ast.Module


def versions(change: Change, file: FileChange) -> Versions | str:
    """Both versions of a file, or the sentence that says why they cannot be had."""
    texts = whole_text(change, file, "LEFT"), whole_text(change, file, "RIGHT")
    if None in texts:
        return f"A patch alone does not show enough of `{file.path}`."
    base, head = map(parse, texts)
    return Versions(base, head) if base and head else f"`{file.path}` could not be parsed as Python."


def added_within(file: FileChange, first: int, last: int | None = None) -> Line | None:
    lines = (file.line_at("RIGHT", number) for number in range(first, (last or first) + 1))
    return next((line for line in lines if line and line.kind == "+"), None)
