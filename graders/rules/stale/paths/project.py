"""What the repository calls itself, to know a link to it or a checkout of it."""

import re
from functools import cached_property

from graders.change import PullRequest
from graders.rules.stale.snapshot import Snapshot

_NAMED_IN = {
    "README.md": r"\A(?:.*\n){0,12}?#\s+`?([\w-]+)",
    "README.rst": r"\A\W*([\w-]+)",
    "pyproject.toml": r"""(?m)^name\s*=\s*["']([\w.-]+)""",
    "setup.py": r"""(?mi)^\s*(?:package_)?name\s*=\s*["']([\w.-]+)""",
    "CMakeLists.txt": r"(?mi)^project\s*\(\s*([\w-]+)",
}
_MOVING_BRANCHES = ("main", "master", "develop", "dev", "trunk", "HEAD")
_USUAL_CHECKOUTS = ("workspace", "app", "repo", "code", "project")


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


class Project:
    def __init__(self, snapshot: Snapshot, pull: PullRequest) -> None:
        self._snapshot, self._pull = snapshot, pull

    def is_linked_by(self, address: str) -> bool:
        """Whether `owner/name@ref` follows this change. A link to a tag or a commit keeps working."""
        repository, _, ref = address.partition("@")
        if ref not in ((self._pull.base, "HEAD") if self._pull.repo and self._pull.base else _MOVING_BRANCHES):
            return False
        if self._pull.repo:
            return repository.lower() == self._pull.repo.lower()
        return _plain(repository.partition("/")[2]) in self._names

    def is_checkout(self, folder: str) -> bool:
        """Whether a folder of this name is likely to be a clone of the repository."""
        return _plain(folder) in self._names or folder in _USUAL_CHECKOUTS

    @cached_property
    def _names(self) -> set[str]:
        stated = (re.search(pattern, self._snapshot.source(path).text) for path, pattern in _NAMED_IN.items())
        packages = (path.split("/") for path in self._snapshot.ending_with("__init__.py"))
        names = {found[1] for found in stated if found} | {(self._pull.repo or "").partition("/")[2]}
        names |= {
            parts[-2] for parts in packages if len(parts) == 2 or (len(parts) == 3 and parts[0] in ("src", "python"))
        }
        return {_plain(name) for name in names} - {"", "tests", "test", "tools", "scripts", "examples", "benchmarks"}
