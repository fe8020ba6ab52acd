"""The parameters of each Python or C-family function, and whether its body uses them."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import tree_sitter_cpp
import tree_sitter_python
from tree_sitter import Language, Node, Parser

from graders.rules.lexing import PYTHON, without_comments
from graders.rules.search import suffix

_STUB = re.compile(r"\W*(pass|raise\b.*|throw\b.*|return( \w+)?)?\W*", re.DOTALL)
_OWN_DECORATOR = re.compile(r"@(staticmethod|classmethod|[\w.]*(jit|kernel|cache|autotune|heuristics))\b")


class Parameter(NamedTuple):
    name: str
    line: int
    used: bool


class Function(NamedTuple):
    name: str
    lines: range
    parameters: list[Parameter]
    conforms: bool
    """It may have to take what an interface or a framework passes: a method, a callback, a decorated function."""


def functions(text: str, path: str, wanted: Callable[[range], bool]) -> Iterator[Function]:
    """The functions on `wanted` lines. Stubs and whatever the grammar misread are left out."""
    is_python = suffix(path) in PYTHON
    pending = [Parser(_language(is_python)).parse(text.encode()).root_node]
    while pending:
        node = pending.pop()
        lines = range(node.start_point.row + 1, node.end_point.row + 2)
        if not wanted(lines):
            continue
        if node.type != "function_definition":
            pending += reversed(node.named_children)
        elif function := _function(node, lines, path, is_python):
            yield function


@cache
def _language(is_python: bool) -> Language:
    return Language((tree_sitter_python if is_python else tree_sitter_cpp).language())


def _function(node: Node, lines: range, path: str, is_python: bool) -> Function | None:
    header = node if is_python else _innermost(node, "function_declarator")
    body = node.child_by_field_name("body")
    listed = header.child_by_field_name("parameters") if header else None
    if not header or not body or not listed or listed.has_error or (body.has_error and is_python):
        return None
    code = without_comments(_text(body), path)
    if _STUB.fullmatch(code) or "locals()" in code:
        return None
    # What follows the list counts as the body: a constructor's initialisers are there.
    after = (node.text or b"")[listed.end_byte - node.start_byte : body.start_byte - node.start_byte]
    words = set(re.findall(r"\w+", f"{after.decode(errors='replace')} {code}"))
    names = [_parameter_name(one, is_python) for one in listed.named_children]
    parameters = [Parameter(_text(name), name.start_point.row + 1, _text(name) in words) for name in names if name]
    name = _text(header.child_by_field_name("name" if is_python else "declarator"))
    conforms = _python_conforms(node, parameters) if is_python else "override" in words or "operator" in name
    return Function(name, lines, parameters, conforms)


def _parameter_name(node: Node, is_python: bool) -> Node | None:
    if not is_python:
        return None if "unused" in _text(node).lower() else _innermost(node, "identifier")
    name = node if node.type == "identifier" else next(iter(node.named_children), None)
    return name if name and name.type == "identifier" and not _text(node).startswith("*") else None


def _innermost(node: Node | None, kind: str) -> Node | None:
    """Follow a C declarator through its pointers and references."""
    while node and node.type != kind:
        inner = node.named_children[-1:] if node.type == "reference_declarator" else []
        node = node.child_by_field_name("declarator") or next(iter(inner), None)
    return node


def _python_conforms(node: Node, parameters: list[Parameter]) -> bool:
    siblings = node.parent.named_children if node.parent and node.parent.type == "decorated_definition" else []
    if any(one.type == "decorator" and not _OWN_DECORATOR.match(_text(one)) for one in siblings):
        return True
    is_method = bool(parameters) and parameters[0].name in ("self", "cls", "ctx")
    return is_method and _text(node.child_by_field_name("name")) != "__init__"


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
