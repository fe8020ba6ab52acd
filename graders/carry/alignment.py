"""Remember a file's changed lines as digests, and later tell which line each has become."""

import base64
import re
import zlib
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from graders.change import FileChange, Line, Side
from graders.memory import RUN, FileMemory, digest

Place = tuple[Side, int]
_Pairs = list[tuple[int, int]]
_EXACT_ALIGNMENT = 1_000_000  # pairs of lines; beyond it difflib may skip very common lines, to stay fast
_ANCHOR_LINES = 3


@dataclass(frozen=True)
class Alignment:
    moved: dict[Place, Line]
    fresh: frozenset[Line]
    """New or edited lines, and the neighbours of lines that have left the diff."""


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
        digests=_pack(texts),
        anchors=_pack(_base_lines_above(file, [lines[start] for start, _ in runs])),
    )


def line_digests(memory: FileMemory) -> list[bytes]:
    return _unpack(memory.digests)


def align(before: FileMemory | None, now: FileMemory, file: FileChange) -> Alignment:
    lines = _in_order(file)
    if before is None:
        return Alignment({}, frozenset(lines))
    pairs, old_count = _pair_lines(before, now), len(line_digests(before))
    places = {index: place for index, (place, _) in enumerate(_whereabouts(before))}
    fresh = set(lines) - {lines[j] for _, j in pairs}
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *pairs, (old_count, len(lines))]):
        if next_i - i > 1 and next_j - j == 1:  # lines left the diff here, and nothing took their place
            if _touch(places.get(i), places.get(i + 1)):
                fresh.add(lines[j])
            if _touch(places.get(next_i - 1), places.get(next_i)):
                fresh.add(lines[next_j])
    return Alignment({places[i]: lines[j] for i, j in pairs if i in places}, frozenset(fresh))


def _in_order(file: FileChange) -> tuple[Line, ...]:
    """Removed lines, then added ones: how the two interleave depends on the base, which must not matter."""
    return file.removed + file.added


def _base_lines_above(file: FileChange, starts: list[Line]) -> list[str]:
    above = dict.fromkeys(starts, "")
    for hunk in file.hunks if file.status not in ("added", "deleted") else ():
        recent: deque[str] = deque(maxlen=_ANCHOR_LINES)
        for line in hunk.lines:
            if line in above:
                above[line] = "\n".join(recent)
            if line.kind != "+":
                recent.append(line.text)
    return [above[line] for line in starts]


def _pack(texts: Iterable[str]) -> str:
    return base64.b64encode(b"".join(zlib.crc32(text.encode()).to_bytes(4) for text in texts)).decode()


def _unpack(packed: str) -> list[bytes]:
    data = base64.b64decode(packed)
    return [data[at : at + 4] for at in range(0, len(data), 4)]


def _whereabouts(memory: FileMemory) -> list[tuple[Place, bytes]]:
    """Each line's place, and the anchor of its run."""
    anchors, most = iter(_unpack(memory.anchors)), len(line_digests(memory))
    found: list[tuple[Place, bytes]] = []
    for letter, start, count in re.findall(RUN, memory.runs):
        side: Side = "LEFT" if letter == "L" else "RIGHT"
        anchor = next(anchors, b"")
        found += [((side, int(start) + offset), anchor) for offset in range(min(int(count), most - len(found)))]
    return found


def _touch(upper: Place | None, lower: Place | None) -> bool:
    return upper is not None and lower == (upper[0], upper[1] + 1)


def _pair_lines(before: FileMemory, now: FileMemory) -> _Pairs:
    """Equal lines are told apart by where in the base they sit. What that leaves is paired by its text alone."""
    old, new = line_digests(before), line_digests(now)
    anchored = _common(_anchored(before), _anchored(now))
    between = [
        (i + 1 + old_offset, j + 1 + new_offset)
        for (i, j), (next_i, next_j) in pairwise([(-1, -1), *anchored, (len(old), len(new))])
        if next_i - i > 1 and next_j - j > 1
        for old_offset, new_offset in _common(old[i + 1 : next_i], new[j + 1 : next_j])
    ]
    return sorted(anchored + between)


def _anchored(memory: FileMemory) -> list[bytes]:
    return [text + anchor for text, (_, anchor) in zip(line_digests(memory), _whereabouts(memory), strict=False)]


def _common(old: Sequence[bytes], new: Sequence[bytes]) -> _Pairs:
    """The indices of the lines that two sequences share, in order."""
    most = min(len(old), len(new))
    start = next((at for at in range(most) if old[at] != new[at]), most)
    end = next((at for at in range(most - start) if old[-1 - at] != new[-1 - at]), most - start)
    old_middle, new_middle = old[start : len(old) - end], new[start : len(new) - end]
    matcher = SequenceMatcher(None, old_middle, new_middle, len(old_middle) * len(new_middle) > _EXACT_ALIGNMENT)
    middle = [(start + i + k, start + j + k) for i, j, size in matcher.get_matching_blocks() for k in range(size)]
    return [*((k, k) for k in range(start)), *middle, *((len(old) - k, len(new) - k) for k in range(end, 0, -1))]
