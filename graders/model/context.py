"""What a reviewer would open beside the diff: the enclosing functions, and each file's twin."""

import posixpath
from bisect import bisect_left
from collections import defaultdict
from functools import cache, cached_property
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from checklist.model import Checklist
from graders.change import Change, FileChange
from graders.model.batches import Piece

if TYPE_CHECKING:
    from tree_sitter import Language

_C_FAMILY = (".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".h", ".hh", ".hpp", ".cuh", ".inc")
_GRAMMARS = {".py": "tree_sitter_python", **dict.fromkeys(_C_FAMILY, "tree_sitter_cpp")}
_WHOLE_FUNCTION = 120  # lines; of a longer one, the opening and the surroundings of each change are shown
_OPENING, _SURROUNDINGS = 12, 15
_WHOLE_TWIN = 120
_MAX_TWINS = 6
_LONGEST_LINE = 300


class _Function(NamedTuple):
    name: str
    first: int
    last: int


class Context:
    def __init__(self, change: Change, checklist: Checklist) -> None:
        self._change, self._checklist = change, checklist

    def enclosing(self, piece: Piece) -> dict[int, str]:
        """The lines of the functions that the piece changes, by number."""
        source = self._source(piece.file.path) if piece.file.status != "deleted" else []
        changed = _changed_positions(piece)
        numbers: set[int] = set()
        for function in self._touched(piece, source):
            inside = [number for number in changed if function.first <= number <= function.last]
            numbers.update(_worth_showing(function, inside))
        return {number: source[number - 1][:_LONGEST_LINE] for number in numbers if number <= len(source)}

    def twins(self, pieces: tuple[Piece, ...]) -> dict[str, dict[int, str]]:
        """Unchanged twins of the files shown: a short one whole, a long one where it names a changed function."""
        found: dict[str, dict[int, str]] = {}
        for piece in pieces:
            for path in self._twins_of(piece.file):
                if len(found) < _MAX_TWINS and path not in found and not self._change.file(path):
                    found[path] = self._twin_lines(path, piece)
        return found

    def _twin_lines(self, path: str, piece: Piece) -> dict[int, str]:
        source = self._source(path)
        numbers = list(range(1, len(source) + 1))
        if len(source) > _WHOLE_TWIN:
            names = {function.name.strip("_") for function in self._touched(piece, self._source(piece.file.path))}
            alike = [one for one in _functions(path, source) if any(name and name in one.name for name in names)]
            numbers = sorted({number for function in alike for number in range(function.first, function.last + 1)})
        return {number: source[number - 1][:_LONGEST_LINE] for number in numbers[:_WHOLE_TWIN] if number <= len(source)}

    def _twins_of(self, file: FileChange) -> list[str]:
        """Files of the same stem in the checklist's twin folders, and a C file's header or source."""
        stem, suffix = posixpath.splitext(file.path)
        relative = self._checklist.relative(file.path) or ""
        folders = {
            f"{other.rstrip('/')}/"
            for group in self._checklist.twins
            for own in group
            if relative.startswith(f"{own.rstrip('/')}/")
            for other in group
            if other != own
        }
        if posixpath.basename(stem) == "__init__" or not (folders or suffix in _C_FAMILY):
            return []
        return [
            path
            for path in self._by_stem.get(posixpath.basename(stem), [])
            if (self._checklist.relative(path) or "").startswith(tuple(folders))
            or (suffix in _C_FAMILY and path.removeprefix(stem) in _C_FAMILY)
        ]

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._change.head_tree.entries() if self._change.head_tree else ():
            paths[posixpath.splitext(posixpath.basename(path))[0]].append(path)
        return paths

    def _source(self, path: str) -> list[str]:
        text = self._change.head_tree.read(path) if self._change.head_tree else None
        return [line.rstrip("\r") for line in text.removesuffix("\n").split("\n")] if text else []

    def _touched(self, piece: Piece, source: list[str]) -> list[_Function]:
        changed = _changed_positions(piece)
        return [
            function
            for function in _functions(piece.file.path, source)
            if (at := bisect_left(changed, function.first)) < len(changed) and changed[at] <= function.last
        ]


def _changed_positions(piece: Piece) -> list[int]:
    """Where in the new file the piece adds or removes lines, in order."""
    positions, position = set(), 1
    for line in piece.lines:
        position = line.new or position
        if line.kind != " ":
            positions.add(position)
    return sorted(positions)


def _worth_showing(function: _Function, changed: list[int]) -> set[int]:
    whole = set(range(function.first, function.last + 1))
    if len(whole) <= _WHOLE_FUNCTION:
        return whole
    near = {number + step for number in changed for step in range(-_SURROUNDINGS, _SURROUNDINGS + 1)}
    return whole & (near | set(range(function.first, function.first + _OPENING)))


def _functions(path: str, source: list[str]) -> list[_Function]:
    """The outermost functions. GPU dialects parse with errors, so this is an outline and no more."""
    grammar = _GRAMMARS.get(posixpath.splitext(path)[1].lower())
    if grammar is None or not source:
        return []
    from tree_sitter import Parser

    functions = []
    pending = [Parser(_language(grammar)).parse("\n".join(source).encode()).root_node]
    while pending:
        node = pending.pop()
        if node.type != "function_definition":
            pending += node.named_children
            continue
        named = node
        while inner := named.child_by_field_name("declarator") or named.child_by_field_name("name"):
            named = inner
        name = (named.text or b"").decode(errors="replace")
        functions.append(_Function(name, node.start_point[0] + 1, node.end_point[0] + 1))
    return functions


@cache
def _language(grammar: str) -> "Language":
    from tree_sitter import Language

    return Language(import_module(grammar).language())
