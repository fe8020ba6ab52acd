"""Named sets: `$NAME` in a list stands for the set's entries, and `!$NAME` excludes each of them."""

import re
from typing import Any

from checklist.document import Map, Place, Seq, as_text, entries, entries_at, unknown
from checklist.limits import MAX_DEPTH, MAX_SET_ENTRIES

SET_NAME = "[A-Za-z_][A-Za-z0-9_-]*"
_REFERENCE = re.compile(rf"(!?)\$({SET_NAME})")

Entries = list[tuple[Any, Place]]


class Sets:
    def __init__(self, definitions: Map) -> None:
        self._definitions = definitions
        self._expanded: dict[str, Entries] = {}
        self._open: list[str] = []
        self._spent = 0
        for name, place in definitions.places.items():
            if not re.fullmatch(SET_NAME, name):
                raise place.error("a set's name is letters, digits and `_`. Write the `$` only where the set is used.")
            self._members(name, place)

    def is_reference(self, value: Any) -> bool:
        """Whether a value names a set that exists."""
        found = _REFERENCE.fullmatch(value) if isinstance(value, str) else None
        return found is not None and found[2] in self._definitions

    def expand(self, value: Any, place: Place) -> Entries:
        """The entries of a list, or of a single value, with each set replaced by its own."""
        result: Entries = []
        for entry, at in entries(value, place):
            if not (isinstance(entry, str) and (found := _REFERENCE.fullmatch(entry))):
                result.append((entry, at))
                continue
            members = self._members(found[2], at)
            self._spent += len(members)
            if self._spent > MAX_SET_ENTRIES:
                raise at.error(f"sets stand for more than {MAX_SET_ENTRIES:,} entries in all, which is the limit.")
            if found[1] and any(member.startswith("!") for member, _ in members):
                raise at.error(f"`{entry}` cannot exclude a set that has exclusions of its own. List the globs.")
            result += [(found[1] + member, defined) for member, defined in members]
        return result

    def _members(self, name: str, used: Place) -> Entries:
        if name in self._expanded:
            return self._expanded[name]
        if name not in self._definitions:
            raise used.error(unknown("set", f"${name}", (f"${known}" for known in self._definitions)))
        if name in self._open:
            raise used.error(f"sets contain each other: {' -> '.join([*self._open, name])}.")
        if len(self._open) > MAX_DEPTH:
            raise used.error(f"sets are nested more than {MAX_DEPTH} deep, which is the limit.")
        self._open.append(name)
        written = Seq(entries_at(self._definitions, name))
        members = {as_text(entry, at): at for entry, at in self.expand(written, used)}
        self._open.pop()
        if not members:
            raise self._definitions.places[name].error("this set is empty. Give it an entry, or remove it.")
        self._expanded[name] = list(members.items())
        return self._expanded[name]
