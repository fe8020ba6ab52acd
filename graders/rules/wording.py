"""Small helpers for the sentences that rules write."""

from collections.abc import Iterable

_SHOWN = 3


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: Iterable[str], shown: int = _SHOWN) -> str:
    """The first few names as code, and how many more there are."""
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - shown:,} more" if len(distinct) > shown else ""
    return ", ".join(f"`{name}`" for name in distinct[:shown]) + more
