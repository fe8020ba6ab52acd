"""Add up the patches of several commits into one change, numbered as the first and last versions are.

A patch shows only parts of a file, so each file is kept as a list of the lines seen so far, with gaps between.
"""

from collections import Counter
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from checklist.errors import InputError
from checklist.model import FileStatus
from graders.change.hunks import check_size
from graders.change.model import FileChange, Hunk, Line

_CONTEXT = 3


@dataclass
class _Slot:
    """A line that is in the first version, the current one, or both. Its text is None until a patch shows it."""

    original: bool
    text: str | None = None
    present: bool = True


def compose(steps: list[list[FileChange]]) -> list[FileChange]:
    histories: dict[str, list[FileChange]] = {}
    for step in steps:
        if len({file.path for file in step}) < len(step):
            raise InputError("The patch has the same file twice. Make one patch of it all: git diff BASE...HEAD.")
        earlier = [histories.pop(file.base_path, []) for file in step]
        for history, file in zip(earlier, step, strict=True):
            if file.path in histories:
                raise _name_reused(file.path)
            histories[file.path] = [*history, file]
    # A line number alone can claim a file of any length, and each patch of it walks that far.
    walked = (max(map(_reach, history)) * len(history) for history in histories.values() if len(history) > 1)
    check_size(lines=sum(walked))
    files = [net for history in histories.values() if (net := _net(history))]
    if reused := [path for path, uses in Counter(file.path for file in files).items() if uses > 1]:
        raise _name_reused(reused[0])
    return files


def _name_reused(path: str) -> InputError:
    """Comparing the two takes lines that no patch shows."""
    return InputError(f"The patches give the name {path} to two different files. Use git diff BASE...HEAD.")


def _reach(file: FileChange) -> int:
    return max((line.old or line.number for line in file.lines), default=0)


def _net(history: list[FileChange]) -> FileChange | None:
    first, last = history[0], history[-1]
    if len(history) == 1:
        return first
    if (first.status, last.status) == ("added", "deleted"):
        return None
    status: FileStatus = "renamed" if first.base_path != last.path else "modified"
    if first.status == "added" or last.status == "deleted":
        status = "added" if first.status == "added" else "deleted"
    slots: list[_Slot] = []
    for file in history:
        slots = _apply(slots, file)
    net = replace(
        last,
        path=first.base_path if status == "deleted" else last.path,
        status=status,
        old_path=first.base_path if status == "renamed" else None,
        hunks=_hunks(_number(slots)),
        mode=next((file.mode for file in reversed(history) if file.mode), None),
        unread=next((file.unread for file in history if file.unread), None),
    )
    undone = status == "modified" and net.kind == "text" and not (net.hunks or net.mode or net.unread)
    return None if undone else net


def _apply(slots: list[_Slot], file: FileChange) -> list[_Slot]:
    waiting = iter(slots)
    result: list[_Slot] = []
    old = new = 0

    def advance() -> _Slot:
        while True:
            result.append(slot := next(waiting, None) or _Slot(original=True))
            if slot.present:
                return slot

    for line in file.lines:
        skipped = line.old - old - 1 if line.old else line.number - new - 1
        check_size(lines=len(result) + skipped)
        for _ in range(skipped):
            advance()
        old, new = old + skipped + (line.kind != "+"), new + skipped + (line.kind != "-")
        if line.kind == "+":
            result.append(_Slot(original=False, text=line.text))
            continue
        slot = advance()
        if slot.text not in (None, line.text):
            raise InputError(f"The patches of {file.path} do not follow one another. Use git diff BASE...HEAD.")
        slot.text, slot.present = line.text, line.kind == " "
    return [slot for slot in (*result, *waiting) if slot.original or slot.present]


def _number(slots: list[_Slot]) -> list[Line | None]:
    """None stands for a line that no patch showed. A line taken out and put back is unchanged."""
    lines: list[Line | None] = []
    removed: list[str] = []
    added: list[str] = []
    old = new = 0
    for slot in (*slots, _Slot(original=True)):
        if not (slot.original and slot.present):
            (added if slot.present else removed).append(slot.text or "")
            continue
        if removed or added:
            lines += _replacement(removed, added, old, new)
        old, new = old + len(removed) + 1, new + len(added) + 1
        removed, added = [], []
        lines.append(None if slot.text is None else Line(" ", old, new, slot.text))
    return lines


def _replacement(removed: list[str], added: list[str], old: int, new: int) -> list[Line]:
    lines: list[Line] = []
    for tag, i, i_end, j, j_end in SequenceMatcher(None, removed, added).get_opcodes():
        if tag == "equal":
            lines += [Line(" ", old + i + k + 1, new + j + k + 1, removed[i + k]) for k in range(i_end - i)]
        else:
            lines += [Line("-", old + k + 1, None, removed[k]) for k in range(i, i_end)]
            lines += [Line("+", None, new + k + 1, added[k]) for k in range(j, j_end)]
    return lines


def _hunks(lines: list[Line | None]) -> tuple[Hunk, ...]:
    changed = (index for index, line in enumerate(lines) if line and line.kind != " ")
    near = {index + offset for index in changed for offset in range(-_CONTEXT, _CONTEXT + 1)}
    groups: list[list[Line]] = [[]]
    for index, line in enumerate(lines):
        if line and index in near:
            groups[-1].append(line)
        elif groups[-1]:
            groups.append([])
    return tuple(Hunk(tuple(group)) for group in groups if any(line.kind != " " for line in group))
