"""The model's bounded, read-only view of the head tree. Docstrings here are what the model is told."""

from collections.abc import Callable

from graders.change import Change, Tree
from graders.model import listing

MAX_USES = 8
_MAX_LINES = 200
_MAX_MATCHES = 40
_MAX_CHARACTERS = 12_000
_SPENT = "No more look-ups are allowed. Give your verdicts."


class Tools:
    """For one call."""

    def __init__(self, change: Change, tree: Tree) -> None:
        self._change, self._tree = change, tree
        self._left = MAX_USES

    def functions(self) -> list[Callable[..., str]]:
        return [self.read_file, self.read_diff, self.search]

    def read_file(self, path: str, first_line: int = 1) -> str:
        """Read 200 lines of any file as it is after the change."""
        if not self._spend():
            return _SPENT
        text = self._tree.read(path)
        if text is None:
            return "There is no such text file. Paths are relative to the repository."
        lines, first = listing.inert(text).removesuffix("\n").split("\n"), max(first_line, 1)
        shown = dict(enumerate(lines[first - 1 : first - 1 + _MAX_LINES], first))
        return f"{listing.file_listing(shown)[:_MAX_CHARACTERS]}\n(the file has {len(lines)} lines)"

    def read_diff(self, path: str, first_line: int = 1) -> str:
        """Read 200 lines of the diff of a changed file that you were not shown in full."""
        if not self._spend():
            return _SPENT
        file = self._change.file(path)
        if file is None:
            return "That file is not changed."
        lines = [line for line in file.lines if line.number >= first_line][:_MAX_LINES]
        return listing.diff_listing(file, lines)[:_MAX_CHARACTERS] or "(no lines)"

    def search(self, text: str) -> str:
        """Find literal, case-sensitive text in all files as they are after the change."""
        if not self._spend():
            return _SPENT
        matches = self._tree.search([text.encode(errors="replace").decode()[:200]], limit=_MAX_MATCHES + 1)
        rows = [
            f"in {listing.shown_path(match.path)} ~{match.line}|{listing.one_line(match.text)[:200]}"
            for match in matches[:_MAX_MATCHES]
        ]
        return "\n".join(rows + ["(there are more)"] * (len(matches) > _MAX_MATCHES)) or "No match."

    def _spend(self) -> bool:
        self._left -= 1
        return self._left >= 0
