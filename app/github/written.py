"""The checks that this process wrote lately, for when a server lists them late or not at all."""

import threading
from collections import OrderedDict

from app.github.values import Json

_MOST_KEPT = 1000


class Written:
    def __init__(self) -> None:
        self.unlisted: set[str] = set()
        """The repositories whose check runs could not be listed."""
        self._lock = threading.Lock()
        self._checks: OrderedDict[tuple[str, str, str], Json] = OrderedDict()

    def get(self, repo: str, sha: str, key: str) -> Json | None:
        with self._lock:
            return self._checks.get((repo.lower(), sha, key))

    def put(self, repo: str, sha: str, key: str, check: Json) -> None:
        with self._lock:
            self._checks[repo.lower(), sha, key] = check
            if len(self._checks) > _MOST_KEPT:
                self._checks.popitem(last=False)
