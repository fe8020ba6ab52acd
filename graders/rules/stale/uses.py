"""What finders report: a cause in the diff, and the places that still depend on it."""

import difflib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Protocol

from graders.change import FileChange
from graders.rules.stale.search import Hits
from graders.rules.stale.snapshot import Comparison, ancestors

_RENAME_LIKENESS = 0.6
_MOST_RENAME_CANDIDATES = 50


class Harm(IntEnum):
    DOUBTFUL = 0
    """Only a lead."""
    MISLEADS = 1
    """Docs, a comment, or a setting that now has no effect."""
    BREAKS = 2


@dataclass(frozen=True)
class Cause:
    subject: str
    """Uses with one subject make one finding."""
    what: str
    """A clause that says what the change did."""
    file: FileChange
    line: int | None = None
    """At the base."""
    replacement: str | None = None
    whole: "Cause | None" = None
    """The loss of the folder around a file, which speaks for it when several files are missed."""


class Use(NamedTuple):
    cause: Cause
    path: str
    line: int
    harm: Harm


class Finder(Protocol):
    @property
    def words(self) -> Collection[str]:
        """What to search the head for."""

    def uses(self, hits: Hits) -> Iterable[Use]: ...


def path_cause(comparison: Comparison, path: str) -> Cause:
    """`path` is one of `comparison.gone`."""
    top = [path, *(folder for folder in ancestors(path) if folder in comparison.gone)][-1]
    new = comparison.moved_to.get(path)
    name = f"`{path}`" if path in comparison.base.files else f"The folder `{path}`"
    what = f"{name} is renamed to `{new}`" if new else f"{name} is removed"
    if new and new.lower() == path.lower():
        what += " (Linux and GitHub tell the two apart)"
    whole = path_cause(comparison, top) if top != path else None
    return Cause(f"path:{top}", what, comparison.gone[path][0], replacement=new, whole=whole)


def name_cause(name: str, file: FileChange, line: int, new: str | None = None, kind: str = "") -> Cause:
    named = f"The {kind} `{name}`" if kind else f"`{name}`"
    what = f"{named} in `{file.base_path}` is now `{new}`" if new else f"{named} is removed from `{file.base_path}`"
    return Cause(f"name:{name}", what, file, line, new)


def likely_rename(name: str, new_names: Collection[str]) -> str | None:
    """The name that took the place of `name`, among those that its file gains."""
    if len(new_names) > _MOST_RENAME_CANDIDATES:
        return None
    return next(iter(difflib.get_close_matches(name, sorted(new_names), 1, _RENAME_LIKENESS)), None)
