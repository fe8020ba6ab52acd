"""The kinds of parameter that rules share. Wherever a list is taken, one bare string will do."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from checklist.base import Strict
from checklist.matching import Globs, PatternText


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


Word = Annotated[str, Field(min_length=1)]
Words = Annotated[tuple[Word, ...], BeforeValidator(_listed)]
SomeWords = Annotated[tuple[Word, ...], Field(min_length=1), BeforeValidator(_listed)]
Paths = Annotated[Globs, BeforeValidator(_listed)]
SomePaths = Annotated[Globs, Field(min_length=1), BeforeValidator(_listed)]
Patterns = Annotated[tuple[PatternText, ...], BeforeValidator(_listed)]
SomePatterns = Annotated[tuple[PatternText, ...], Field(min_length=1), BeforeValidator(_listed)]


class NoParams(Strict):
    """For a rule that takes none."""


class FileParams(Strict):
    paths: Paths = Field((), description="Globs that narrow the files in scope, relative to `root`.")
