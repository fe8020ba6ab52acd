"""Load a checklist from text, a file or a bundled pack, following `extends` and `include`."""

import posixpath
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from checklist.assembly import assemble
from checklist.document import UNPRINTABLE, Map, Place, as_text, check_keys, entries_at, unknown
from checklist.errors import ChecklistError
from checklist.layers import FILE_KEYS, Layers
from checklist.limits import MAX_BYTES, MAX_FILES
from checklist.model import Checklist
from checklist.shaping import RuleParameters
from checklist.text import decode
from checklist.yaml_reader import read_yaml

__all__ = [
    "ChecklistError",
    "checklist_text",
    "is_markdown",
    "load",
    "load_file",
    "load_pack",
    "pack_names",
    "read_file",
]

Read = Callable[[str], bytes | None]
_PACKS = Path(__file__).parent / "packs"


class _Source(NamedTuple):
    content: str | bytes
    origin: str
    read: Read


def load(
    text_or_bytes: str | bytes, *, name: str, origin: str, read: Read, rules: RuleParameters | None = None
) -> Checklist:
    """`origin` names the file in errors and picks YAML or Markdown. `read` fetches a file that it names, or None.

    With `rules`, each item's rule and parameters are checked.
    """
    layers = Layers(Place(origin, 1))
    _add(_Source(text_or_bytes, origin, read), layers, chain=(), loaded=[])
    return assemble(layers, name, rules)


def load_pack(name: str, *, rules: RuleParameters | None = None) -> Checklist:
    source = _pack(name)
    if source is None:
        raise ChecklistError(unknown("pack", name, pack_names()))
    return load(source.content, name=name.lower(), origin=source.origin, read=source.read, rules=rules)


def load_file(path: Path | str, *, rules: RuleParameters | None = None) -> Checklist:
    """Files that it names are sought from the root of its repository, as a review does, and then beside it."""
    path = Path(path)
    folder = path.absolute().parent
    root = next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), folder)
    return load(read_file(path), name=path.name, origin=str(path), read=partial(_read_in, (root, folder)), rules=rules)


def read_file(path: Path) -> bytes:
    """No more than it takes to tell that the file is too large."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ChecklistError(f"{path}: cannot read the checklist: {error.strerror}.") from None


@cache
def pack_names() -> tuple[str, ...]:
    files = [*(path.stem for path in _PACKS.glob("*.yml")), *(path.parent.name for path in _PACKS.glob("*/pack.yml"))]
    return tuple(sorted(files))


def is_markdown(origin: str) -> bool:
    return origin.lower().endswith((".md", ".markdown"))


def checklist_text(content: str | bytes, origin: str) -> str:
    """The text of a YAML or Markdown checklist, however it was saved."""
    if len(content) > MAX_BYTES:
        raise ChecklistError(f"{origin}: too large: the limit for a checklist is {MAX_BYTES >> 20} MiB.")
    text = decode(content if isinstance(content, bytes) else content.encode(errors="replace"))
    if found := UNPRINTABLE.search(text):
        problem = f"the control character U+{ord(found[0]):04X} is not allowed. Is this a text file?"
    elif found := re.search("(?m)^<{7} ", text):
        problem = "the file holds a merge conflict. Resolve it."
    else:
        return text
    raise Place(origin, text.count("\n", 0, found.start()) + 1).error(problem)


def _add(source: _Source, layers: Layers, chain: tuple[str, ...], loaded: list[str]) -> None:
    file = _parse(source)
    check_keys(file, FILE_KEYS)
    chain = (*chain, source.origin)
    loaded.append(source.origin)
    for key in ("extends", "include"):
        for value, place in entries_at(file, key):
            target = _find(as_text(value, place).strip(), place, source.read)
            if target.origin in chain:
                raise place.error(f"these files form a cycle: {' -> '.join((*chain, target.origin))}.")
            if len(loaded) >= MAX_FILES:
                raise place.error(f"the checklist is made of more than {MAX_FILES} files, which is the limit.")
            if target.origin not in loaded:  # a second time would undo what was laid over it since
                _add(target, layers, chain, loaded)
    layers.add(file)


def _parse(source: _Source) -> Map:
    text = checklist_text(source.content, source.origin)
    if is_markdown(source.origin):
        from checklist.markdown import read_markdown  # most checklists need no Markdown parser

        return read_markdown(text, source.origin)
    return read_yaml(text, source.origin)


def _find(written: str, place: Place, read: Read) -> _Source:
    if pack := _pack(written):
        return pack
    if "://" in written:
        raise place.error(f"`{written}` is a URL. Name a pack, or a file in the repository or on the service.")
    path = posixpath.normpath(written.replace("\\", "/"))
    if re.match(r"/|~|[A-Za-z]:|\.\.(/|$)", path) or not path.isprintable():
        raise place.error(f"`{written}` leads outside the repository. Give the path from its root, without `..`.")
    if (content := read(path)) is not None:
        origin = f"{place.origin.rpartition('/')[0]}/{path}" if place.origin.startswith("pack:") else path
        return _Source(content, origin, read)
    if "." in path or "/" in path:
        raise place.error(f"`{written}` was not found. Give its path from the repository's root.")
    raise place.error(unknown("pack", written, pack_names()))


def _pack(name: str) -> _Source | None:
    name = name.lower()
    if name not in pack_names():
        return None
    path = _PACKS / name / "pack.yml" if (_PACKS / name).is_dir() else _PACKS / f"{name}.yml"
    return _Source(read_file(path), f"pack:{path.relative_to(_PACKS).as_posix()}", partial(_read_in, (path.parent,)))


def _read_in(folders: tuple[Path, ...], name: str) -> bytes | None:
    for folder in folders:
        path = folder / name
        try:
            found = path.is_file()
        except OSError:  # a name too long for the file system
            continue
        if found and not path.resolve().is_relative_to(folders[0].resolve()):
            raise ChecklistError(f"{path} is a link that leads outside {folders[0]}. Copy the file in instead.")
        if found:
            return read_file(path)
    return None
