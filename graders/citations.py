"""The one place where citations are made, and where a model's claims are checked against the change."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from pydantic import BaseModel

from checklist.model import PullField
from graders.change import Change, FileChange, Line, Side
from graders.redact import MASK, Redactor
from graders.verdicts import Citation, FieldCitation, LineCitation

MAX_QUOTE = 200
_LEAST_CHARACTERS = 3
_FILLER = frozenset({"else", "try", "pass", "end", "endif", "done", "then", "return", "break", "continue", "the"})


class Claim(BaseModel):
    """A diff line (path, side, line, quote), or a field of the pull request (field, quote)."""

    path: str | None = None
    side: str | None = None
    line: int | None = None
    field: str | None = None
    quote: str | None = None


class Unverified(Exception):
    """A claim does not hold. The message tells its maker why."""


def squeeze(text: str) -> str:
    return "".join(text.split())


def is_trivial(quote: str) -> bool:
    """Whether so many lines hold the quote that it proves nothing."""
    letters = "".join(filter(str.isalnum, quote))
    return not letters or len(squeeze(quote)) < _LEAST_CHARACTERS or letters.lower() in _FILLER


@dataclass(frozen=True)
class Citer:
    change: Change
    redactor: Redactor = Redactor()

    def line(self, file: FileChange, line: Line) -> LineCitation:
        return LineCitation(path=file.path, side=line.side, line=line.number, quote=self._quote(line.text))

    def file(self, file: FileChange) -> LineCitation:
        """The file as a whole where that is allowed, else its first telling line."""
        if file.citable_whole:
            return LineCitation(path=file.path, side=_whole_side(file), line=None, quote="")
        return self.line(file, self._telling(file) or file.changed[0])

    def examined(self, files: Iterable[FileChange]) -> LineCitation:
        """A line that shows what was searched, for a PASS that found nothing. There must be a file."""
        files = list(files)
        for file in files:
            if line := self._telling(file):
                return self.line(file, line)
        return self.file(files[0])

    def field(self, name: PullField, quote: str | None = None) -> FieldCitation:
        """`quote` must be in the field; by default it is the field's first line."""
        text = (self.change.pull.field(name) or "").strip()
        quote = text.partition("\n")[0] if quote is None else quote
        if squeeze(quote) not in squeeze(text):
            raise Unverified(f"the {name} does not hold the quote")
        return FieldCitation(field=name, quote=self._quote(text, quote))

    def verify(self, claim: Claim, *, reads: Collection[PullField], failing: bool) -> Citation:
        """Turn a claim into a citation, moving a miscounted line to the nearest that holds the quote."""
        quote = (claim.quote or "").partition(MASK)[0]
        if claim.field and not claim.path:
            return self._verify_field(claim.field.lower(), quote, reads)
        file = self._find_file(claim.path or "")
        if claim.line is None and file.citable_whole:
            return self.file(file)
        if is_trivial(quote):
            raise Unverified(f"the quote for {file.path} is blank or trivial; copy a telling part of the line")
        side = (claim.side or "RIGHT").upper()
        if side not in ("LEFT", "RIGHT"):
            raise Unverified("the side must be RIGHT (the new file) or LEFT (the old one)")
        return self._verify_line(file, "LEFT" if side == "LEFT" else "RIGHT", claim.line or 0, quote, failing)

    def _verify_line(self, file: FileChange, side: Side, number: int, quote: str, failing: bool) -> LineCitation:
        wanted = squeeze(quote)
        exact = file.line_at(side, number)
        if exact and wanted in squeeze(exact.text) and not (failing and exact.kind == " "):
            holders = [exact]
        else:
            holders = [line for line in file.lines if line.number_on(side) and wanted in squeeze(line.text)]
        if not holders:
            raise Unverified(f"no diff line on the {side} side of {file.path} holds the quote")
        if failing and not (holders := [line for line in holders if line.kind != " "]):
            raise Unverified(f"the quoted line of {file.path} is unchanged; a FAIL sits on an added or removed line")
        line = min(holders, key=lambda one: abs((one.number_on(side) or 0) - number))
        return LineCitation(path=file.path, side=side, line=line.number_on(side), quote=self._quote(line.text, quote))

    def _verify_field(self, field: str, quote: str, reads: Collection[PullField]) -> FieldCitation:
        name = next((one for one in reads if one == field), None)
        if name is None:
            raise Unverified("the item does not read that field; cite a diff line")
        text = self.change.pull.field(name)
        if text is None:
            raise Unverified(f"this review was not given the {name}")
        if squeeze(quote) != squeeze(text) and is_trivial(quote):
            raise Unverified(f"the quote from the {name} is blank or trivial")
        return self.field(name, quote)

    def _find_file(self, path: str) -> FileChange:
        if file := self.change.file(path):
            return file
        renamed = next((file for file in self.change.files if file.old_path == path), None)
        if renamed is None:
            raise Unverified("the path is not one of the changed files; copy it from the file's heading")
        return renamed

    def _telling(self, file: FileChange) -> Line | None:
        lines = (line for group in (file.added, file.removed) for line in group)
        return next((line for line in lines if not is_trivial(self._quote(line.text))), None)

    def _quote(self, source: str, wanted: str | None = None) -> str:
        """The source's own spelling of `wanted` (all of it by default), cut short of hidden text."""
        start, end = len(source) - len(source.lstrip()), len(source)
        if wanted is not None:
            places = [index for index, character in enumerate(source) if not character.isspace()]
            first, length = squeeze(source).find(squeeze(wanted)), len(squeeze(wanted))
            start, end = (places[first], places[first + length - 1] + 1) if length else (0, 0)
        return self.redactor.cut(source, start, min(end, start + MAX_QUOTE))[:MAX_QUOTE]


def _whole_side(file: FileChange) -> Side:
    return "LEFT" if file.status == "deleted" else "RIGHT"
