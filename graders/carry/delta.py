"""What changed between the last review and this one, and where the old citations are now."""

import base64
import re
import zlib
from collections import defaultdict
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from typing import get_args

from checklist.model import PullField
from graders.change import Change, FileChange, Line, Side
from graders.citations import squeeze
from graders.memory import FileMemory, Memory, digest
from graders.verdicts import Citation, FieldCitation, LineCitation

Place = tuple[Side, int]
_EXACT_ALIGNMENT = 1_000_000  # pairs of lines; beyond it difflib may skip very common lines, to stay fast
_SAME_FILE = 0.5  # the share of its lines that an added file keeps when it is renamed


@dataclass(frozen=True)
class _Alignment:
    moved: dict[Place, Line]
    fresh: frozenset[Line]
    """New or edited lines, and the neighbours of lines that have left the diff."""


class Delta:
    def __init__(self, memory: Memory, change: Change) -> None:
        self._memory, self.change = memory, change
        self.files = {file: remember_file(file) for file in change.files}
        self.fields: dict[PullField, str] = {
            name: digest(text.strip().replace("\r\n", "\n"))
            for name in get_args(PullField)
            if (text := change.pull.field(name)) is not None
        }
        self._before = self._pair_files()
        self._after = {old.path: file for file, old in self._before.items()}
        self._alignments: dict[FileChange, _Alignment] = {}

    def file_now(self, old_path: str) -> FileChange | None:
        return self._after.get(old_path) or self.change.file(old_path)

    def file_changed(self, file: FileChange) -> bool:
        return file not in self._before or self._before[file].identity != self.files[file].identity

    def field_changed(self, name: PullField) -> bool:
        return self._memory.fields.get(name) != self.fields.get(name)

    def fresh_lines(self, file: FileChange) -> frozenset[Line]:
        return self._align(file).fresh if self.file_changed(file) else frozenset()

    def touches(self, citation: Citation) -> bool:
        """Whether a citation of this change points at something that the last review did not see."""
        if isinstance(citation, FieldCitation):
            return self.field_changed(citation.field)
        file = self.change.file(citation.path)
        if file is None or not self.file_changed(file):
            return False
        return citation.line is None or file.line_at(citation.side, citation.line) in self.fresh_lines(file)

    def move(self, citation: Citation, *, failing: bool) -> Citation | None:
        """An old citation with its present path and line, or None if what it quoted is gone."""
        if isinstance(citation, FieldCitation):
            text = self.change.pull.field(citation.field)
            holds = text is not None and (squeeze(citation.quote) in squeeze(text))
            return citation if holds and (citation.quote or not self.field_changed(citation.field)) else None
        file = self.file_now(citation.path)
        if file is None:
            return None
        if citation.line is None:
            return citation.but(path=file.path) if file.citable_whole else None
        line = self._follow(file, citation, citation.line, failing)
        return citation.but(path=file.path, line=line.number_on(citation.side)) if line else None

    def _follow(self, file: FileChange, citation: LineCitation, number: int, failing: bool) -> Line | None:
        quote, alignment = squeeze(citation.quote), self._align(file)
        same = alignment.moved.get((citation.side, number))
        if same and quote in squeeze(same.text):
            return same
        if not quote:
            return None
        # A line that another old line became is a different occurrence of the quote.
        taken = set(alignment.moved.values()) if same is None else set()
        holders = [
            line
            for line in (file.changed if failing else file.lines)
            if line.number_on(citation.side) and line not in taken and quote in squeeze(line.text)
        ]
        return min(holders, key=lambda line: abs((line.number_on(citation.side) or 0) - number), default=None)

    def _pair_files(self) -> dict[FileChange, FileMemory]:
        """Know a file by its path, else by its path at the base, else by its lines."""
        left = {old.path: old for old in self._memory.files}
        pairs = {file: left.pop(file.path) for file in self.files if file.path in left}
        by_base = {old.base_path: old.path for old in left.values()}
        for file in self.files:
            if file not in pairs and by_base.get(file.base_path) in left:
                pairs[file] = left.pop(by_base[file.base_path])
        owners: dict[bytes, list[str]] = defaultdict(list)
        for old in left.values():
            for line in set(_digests(old)):
                owners[line].append(old.path)
        for file in (file for file in self.files if file not in pairs and left):
            lines = set(_digests(self.files[file]))
            votes = [path for line in lines for path in owners.get(line, [])[:20] if path in left]
            best = max(sorted(set(votes)), key=votes.count, default=None)
            if best and votes.count(best) >= _SAME_FILE * len(set(_digests(left[best]))):
                pairs[file] = left.pop(best)
        return pairs

    def _align(self, file: FileChange) -> _Alignment:
        if file not in self._alignments:
            self._alignments[file] = _alignment(self._before.get(file), self.files[file], file)
        return self._alignments[file]


def _in_order(file: FileChange) -> tuple[Line, ...]:
    """Removed lines, then added ones: how the two interleave depends on the base, which must not matter."""
    return file.removed + file.added


def remember_file(file: FileChange) -> FileMemory:
    lines = _in_order(file)
    texts = [f"{line.kind}{line.text}" for line in lines]
    runs: list[list[int]] = []
    for index, line in enumerate(lines):
        if runs and index != len(file.removed) and line.number == lines[index - 1].number + 1:
            runs[-1][1] += 1
        else:
            runs.append([index, 1])
    content = "\n".join(texts) if lines else file.content_id if file.kind != "text" or file.unread else ""
    return FileMemory(
        path=file.path,
        base_path=file.base_path,
        identity=digest(file.path, file.status, file.old_path, file.mode, content),
        runs=",".join(f"{lines[start].side[0]}{lines[start].number}+{count}" for start, count in runs),
        digests=base64.b64encode(b"".join(zlib.crc32(text.encode()).to_bytes(4) for text in texts)).decode(),
    )


def _digests(memory: FileMemory) -> list[bytes]:
    packed = base64.b64decode(memory.digests)
    return [packed[at : at + 4] for at in range(0, len(packed), 4)]


def _places(memory: FileMemory, most: int) -> list[Place]:
    return [
        ("LEFT" if side == "L" else "RIGHT", int(start) + offset)
        for side, start, count in re.findall(r"([LR])(\d+)\+(\d+)", memory.runs)
        for offset in range(min(int(count), most))
    ]


def _alignment(before: FileMemory | None, now: FileMemory, file: FileChange) -> _Alignment:
    lines = _in_order(file)
    if before is None:
        return _Alignment({}, frozenset(lines))
    old, new = _digests(before), _digests(now)
    pairs = _common(old, new)
    places = dict(enumerate(_places(before, len(old))))
    fresh = set(lines) - {lines[j] for _, j in pairs}
    bounds = [(-1, -1), *pairs, (len(old), len(new))]
    for (i, j), (next_i, next_j) in pairwise(bounds):
        if next_i - i > 1 and next_j - j == 1:  # lines left the diff here, and nothing took their place
            fresh.update(lines[max(j, 0) : next_j + 1])
    return _Alignment({places[i]: lines[j] for i, j in pairs if i in places}, frozenset(fresh))


def _common(old: list[bytes], new: list[bytes]) -> list[tuple[int, int]]:
    """The indices of the lines that two sequences share, in order."""
    most = min(len(old), len(new))
    start = next((at for at in range(most) if old[at] != new[at]), most)
    end = next((at for at in range(most - start) if old[-1 - at] != new[-1 - at]), most - start)
    old_middle, new_middle = old[start : len(old) - end], new[start : len(new) - end]
    matcher = SequenceMatcher(None, old_middle, new_middle, len(old_middle) * len(new_middle) > _EXACT_ALIGNMENT)
    middle = [(start + i + k, start + j + k) for i, j, size in matcher.get_matching_blocks() for k in range(size)]
    return [*((k, k) for k in range(start)), *middle, *((len(old) - k, len(new) - k) for k in range(end, 0, -1))]
