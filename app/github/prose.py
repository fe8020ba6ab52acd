"""What a commenter says in their own voice, as opposed to what they quote, show as code or hide."""

from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token


def own_lines(body: str) -> list[str]:
    """The lines outside quotes, code blocks and HTML. Inline code keeps its backticks, and a list item a dash."""
    lines: list[str] = []
    quoted = listed = 0
    for token in _parser().parse(body):
        if token.type.startswith("blockquote"):
            quoted += token.nesting
        elif token.type.startswith("list_item"):
            listed += token.nesting
        elif token.type == "inline" and not quoted:
            text = "".join(map(_text, token.children or ()))
            lines += [f"- {line}" if listed else line for line in text.split("\n")]
    return lines


def _text(token: Token) -> str:
    if token.type in ("softbreak", "hardbreak"):
        return "\n"
    if token.type == "code_inline":
        return f"`{token.content}`"
    return token.content if token.type == "text" else ""


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark")
