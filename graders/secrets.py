"""Recognise credentials, so that they are reported and never repeated."""

from typing import NamedTuple

from checklist.matching import any_pattern, compile_pattern

_SHAPES = {
    "GitHub token": r"\b(?:gh[pousr]_[A-Za-z0-9_.-]{36,}|github_pat_[A-Za-z0-9_]{40,})",
    "AWS access key": r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "Hugging Face token": r"\bhf_[A-Za-z0-9]{30,}",
    "Anthropic key": r"\bsk-ant-[A-Za-z0-9_-]{30,}",
    "private key": r"-----BEGIN [A-Z ]*PRIVATE KEY-----",
}


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


def find_secrets(text: str) -> list[Secret]:
    """Every credential in `text`, which may have many lines, in order."""
    if not any_pattern(tuple(_SHAPES.values())).search(text):
        return []
    found = (
        Secret(kind, *hit.span()) for kind, shape in _SHAPES.items() for hit in compile_pattern(shape).finditer(text)
    )
    return sorted(found, key=lambda secret: secret.start)
