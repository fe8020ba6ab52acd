"""The imports that a change adds to a Python file."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from graders.change import Change, FileChange, Line
from graders.rules.lexing import added_pieces
from graders.rules.python.source import added_within, parse
from graders.rules.search import whole_text


class Import(NamedTuple):
    line: Line
    name: str
    """Dotted: `from a import b` gives `a.b`, and a relative import keeps its leading dots."""
    guarded: bool
    """Importing the file does not depend on it: it is in a function, a `try` or an `if`."""

    def is_of(self, module: str) -> bool:
        return f"{self.name}.".startswith(f"{module}.")


def added_imports(change: Change, file: FileChange) -> Iterator[Import]:
    """From the whole file where it is known and parses, else from each added line alone."""
    if not file.added:
        return
    if module := parse(whole_text(change, file, "RIGHT")):
        for node, guarded in _statements(module):
            for alias, name in _names(node):
                if line := added_within(file, node.lineno) or added_within(file, alias.lineno):
                    yield Import(line, name, guarded)
        return
    for piece in added_pieces(change, file, "code"):
        if "import" in piece.text and (module := parse(_completed(piece.text.strip()))):
            for node, guarded in _statements(module):
                yield from (Import(piece.line, name, guarded or piece.text[0].isspace()) for _, name in _names(node))


def _completed(statement: str) -> str:
    """The first line of a wrapped import, made whole."""
    if statement.endswith(("import (", "import \\")):
        return f"{statement[:-1]}*"
    return statement.rstrip("\\, ") + ")" * (statement.count("(") - statement.count(")"))


def _statements(module: ast.Module) -> Iterator[tuple[ast.Import | ast.ImportFrom, bool]]:
    pending: list[tuple[ast.AST, bool]] = [(module, False)]
    while pending:
        node, guarded = pending.pop()
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield node, guarded
        elif not isinstance(node, ast.expr):
            guarded = guarded or not isinstance(node, ast.Module | ast.ClassDef)
            pending += [(child, guarded) for child in reversed(list(ast.iter_child_nodes(node)))]


def _names(node: ast.Import | ast.ImportFrom) -> list[tuple[ast.alias, str]]:
    prefix = ""
    if isinstance(node, ast.ImportFrom):
        prefix = "." * node.level + (f"{node.module}." if node.module else "")
    return [(alias, f"{prefix}{alias.name}".removesuffix(".*")) for alias in node.names]
