"""What a C, C++, CUDA or HIP file defines for others, by tree-sitter."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from graders.rules.stale.source import Source

if TYPE_CHECKING:
    from tree_sitter import Language, Node

Kind = Literal["macro", "function", "prototype", "method", "type", "value", "field"]

# What the C++ grammar does not know. Blanked, it leaves far fewer error nodes in device code.
_DIALECT = re.compile(
    r"\b__(?:launch_bounds|align|cluster_dims)__\s*\((?:[^()]|\([^()]*\))*\)|<<<[^;]*?>>>"
    r"|\b__(?:global|device|host|forceinline|noinline|inline|shared|constant|grid_constant|restrict)__"
    r"|\b[A-Z][A-Z0-9_]*_(?:HOST_DEVICE|DEVICE|HOST|INLINE|API|EXPORT|GLOBAL|DLL|EXTERN)\b(?=\s+[A-Za-z_])"
)
_MACRO = re.compile(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)")
_CLASSES = ("struct_specifier", "class_specifier", "union_specifier", "enum_specifier")
_NAMES = ("identifier", "field_identifier", "type_identifier")
_CONTAINERS = re.compile(
    r"translation_unit|namespace_definition|.*declaration_list|enumerator_list"
    r"|linkage_spec.*|template_decl.*|preproc_(if|el).*|ERROR"
)


class Definition(NamedTuple):
    name: str
    kind: Kind
    line: int
    owner: str = ""
    """The class or enumeration that holds it."""


@cache
def _grammar() -> "Language":
    import tree_sitter
    import tree_sitter_cpp

    return tree_sitter.Language(tree_sitter_cpp.language())


def definitions(source: Source) -> list[Definition]:
    """Nothing inside a function's body counts. A part that does not parse yields less, never an error."""
    from tree_sitter import Parser

    plain = _DIALECT.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), source.uncommented)
    found = [Definition(macro[1], "macro", source.line_of(macro.start(1))) for macro in _MACRO.finditer(source.code)]
    stack: list[tuple[Node, str | None]] = [(Parser(_grammar()).parse(plain.encode(errors="replace")).root_node, None)]
    while stack:
        node, owner = stack.pop()
        if _CONTAINERS.fullmatch(node.type):
            stack += [(child, owner) for child in node.named_children]
            continue
        defined = list(_defined_by(node, in_class=owner is not None))
        holder = node if node.type in _CLASSES else node.child_by_field_name("type")
        if holder and holder.type in _CLASSES and (body := holder.child_by_field_name("body")):
            name = holder.child_by_field_name("name")
            defined += _named(name, "type")
            stack.append((body, "".join(re.findall(r"^\w+", _text(name)))))
        found += [one._replace(owner=owner or "") for one in defined]
    return sorted(found, key=lambda definition: (definition.line, bool(definition.owner)))


def _defined_by(node: "Node", in_class: bool) -> Iterator[Definition]:
    if node.type == "enumerator":
        yield from _named(node.child_by_field_name("name"), "value")
    elif node.type in ("alias_declaration", "concept_definition"):
        yield from _named(node.child_by_field_name("name"), "field" if in_class else "type")
    elif node.type in ("function_definition", "declaration", "field_declaration", "type_definition"):
        if node.child_by_field_name("type") is None:
            return  # a constructor, or a macro such as TEST(a, b)
        for declarator in node.children_by_field_name("declarator"):
            name, is_function, is_qualified = _unwrap(declarator)
            if is_function:
                has_body = node.type == "function_definition"
                yield from _named(
                    name, "method" if in_class or is_qualified else "function" if has_body else "prototype"
                )
            else:
                yield from _named(name, "field" if in_class else "type" if node.type == "type_definition" else "value")


def _unwrap(declarator: "Node") -> tuple["Node | None", bool, bool]:
    """The name inside a declarator, whether it is a function's, and whether a class or namespace qualifies it."""
    node: Node | None = declarator
    is_function = is_qualified = False
    while node and node.type not in _NAMES:
        is_function |= node.type == "function_declarator"
        is_qualified |= node.type == "qualified_identifier"
        inner = node.child_by_field_name("declarator") or node.child_by_field_name("name")
        node = inner or (node.named_children[-1] if node.type.endswith("_declarator") and node.named_children else None)
    return node, is_function, is_qualified


def _named(node: "Node | None", kind: Kind) -> Iterator[Definition]:
    if node and node.type in _NAMES and node.text:
        yield Definition(_text(node), kind, node.start_point[0] + 1)


def _text(node: "Node | None") -> str:
    return node.text.decode(errors="replace") if node and node.text else ""
