"""Find the commands in a comment. A command starts a line of the commenter's own text."""

import re
from dataclasses import dataclass

from app.github.prose import own_lines

MOST_COMMANDS = 10
_COMMAND = re.compile(r"\s*/gradeline(?:\s+(\S+)\s*(.*)|\s*)", re.IGNORECASE)


@dataclass(frozen=True)
class Command:
    name: str
    rest: str = ""

    def split(self) -> tuple[str, str]:
        """An item's id, and what follows it."""
        item, _, rest = " ".join(self.rest.split()).partition(" ")
        return item.strip("`[]:,.").upper(), rest


def parse(body: str) -> list[Command]:
    if "gradeline" not in body.lower():
        return []
    found = filter(None, map(_COMMAND.fullmatch, _lines(body)))
    return list(
        dict.fromkeys(Command((one[1] or "help").lower().rstrip(".!"), (one[2] or "").strip()) for one in found)
    )


def says_more(body: str) -> bool:
    """Whether a comment holds anything besides commands."""
    return not parse(body) or any(line.strip() and not _COMMAND.fullmatch(line) for line in _lines(body))


def _lines(body: str) -> list[str]:
    """A command that was copied from one of our posts has a zero-width space, which its sender cannot see."""
    return own_lines(body.replace("\u200b", ""))
