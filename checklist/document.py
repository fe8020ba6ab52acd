"""A checklist file as plain values that remember where they were written, so that any later error can say so."""

import difflib
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from checklist.errors import ChecklistError

UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_LISTED = 12
_QUOTED_LENGTH = 60
_OTHER_WORDS = {
    "critical": "BLOCKER",
    "error": "HIGH",
    "major": "HIGH",
    "warning": "MEDIUM",
    "minor": "LOW",
    "info": "LOW",
    "disabled": "enabled",
    "off": "enabled",
    "skip": "enabled",
    "files": "paths",
    "globs": "paths",
    "description": "text",
    "name": "title",
    "level": "severity",
    "params": "with",
    "if": "when",
    "command": "run",
    "regex": "pattern",
}


class Place(NamedTuple):
    origin: str
    line: int
    key: str = ""

    def error(self, message: str) -> ChecklistError:
        key = f" {self.key[:_QUOTED_LENGTH]}:" if self.key else ""
        return ChecklistError(f"{self.origin}:{self.line}:{key} {message}")


class Map(dict[str, Any]):
    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place
        self.places: dict[str, Place] = {}

    def put(self, key: str, value: Any, place: Place) -> None:
        self[key], self.places[key] = value, place

    def place_of(self, key: str) -> Place:
        return self.places.get(key, self.place)

    def without(self, *keys: str) -> "Map":
        rest = Map(self.place)
        for key, value in self.items():
            if key not in keys:
                rest.put(key, value, self.places[key])
        return rest


class Seq(list[Any]):
    def __init__(self, entries: Iterable[tuple[Any, Place]] = ()) -> None:
        super().__init__()
        self.places: list[Place] = []
        for value, place in entries:
            self.put(value, place)

    def put(self, value: Any, place: Place) -> None:
        self.append(value)
        self.places.append(place)


def entries(value: Any, place: Place) -> list[tuple[Any, Place]]:
    """What a list holds. One value stands for a list of one, and nothing for an empty list."""
    if isinstance(value, Seq):
        return list(zip(value, value.places, strict=True))
    return [] if value is None else [(value, place)]


def entries_at(owner: Map, key: str) -> list[tuple[Any, Place]]:
    return entries(owner.get(key), owner.place_of(key))


def as_map(value: Any, place: Place) -> Map:
    if value is None:
        return Map(place)
    if not isinstance(value, Map):
        raise place.error(f"expected `key: value` pairs here, not {describe(value)}.")
    return value


def as_text(value: Any, place: Place) -> str:
    if value is None or isinstance(value, Map | Seq):
        hint = " If the text holds `: ` or begins with `[` or `{`, put it in single quotes." if value else ""
        raise place.error(f"expected text here, not {describe(value)}.{hint}")
    return str(value).lower() if isinstance(value, bool) else str(value)


def plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: plain(one) for key, one in value.items()}
    return [plain(one) for one in value] if isinstance(value, list) else value


def describe(value: Any) -> str:
    if isinstance(value, dict | list):
        return "`key: value` pairs" if isinstance(value, dict) else "a list"
    text = " ".join(str(value).split())
    return "nothing" if value is None else f"`{text[:_QUOTED_LENGTH]}{'…' * (len(text) > _QUOTED_LENGTH)}`"


def unknown(what: str, written: object, known: Iterable[str]) -> str:
    """Say that a name is not one of `known`, with the nearest spelling or else the choices."""
    names = {name.lower(): name for name in known}
    word = str(written)[:_QUOTED_LENGTH].lower()
    meant = _OTHER_WORDS.get(word, "").lower()
    nearest = [meant] if meant in names else difflib.get_close_matches(word, names, n=1, cutoff=0.6)
    if nearest:
        return f"unknown {what} {describe(written)}. Did you mean `{names[nearest[0]]}`?"
    if not names:
        return f"unknown {what} {describe(written)}. There is none to choose from here."
    choices = ", ".join(list(names.values())[:_LISTED]) + (", …" if len(names) > _LISTED else "")
    return f"unknown {what} {describe(written)}. Choose from: {choices}."


def check_keys(value: Map, known: Iterable[str], what: str = "key") -> None:
    names = list(known)
    for key in value:
        if key not in names:
            raise value.places[key].error(unknown(what, key, names))
