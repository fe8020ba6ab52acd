"""Build caches. One is emptied whole, since only its compiler knows which files belong together."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gpu_runner.files import remove_tree, try_lock


@contextmanager
def using(cache: Path, max_bytes: int) -> Iterator[Path]:
    """Jobs share a cache. The last to leave it empties it, if it has outgrown its limit."""
    lock = os.open(cache, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_SH)
        os.utime(cache)
        yield cache
    finally:
        os.close(lock)
        if _size(cache) > max_bytes:
            empty_if_idle(cache)


def empty_if_idle(cache: Path) -> None:
    """The folder itself stays, because it is the lock."""
    if (lock := try_lock(cache)) is None:
        return
    try:
        for entry in cache.iterdir():
            remove_tree(entry)
    finally:
        os.close(lock)


def _size(cache: Path) -> int:
    total = 0
    for folder, _, names in os.walk(cache):
        for name in names:
            with suppress(OSError):  # another job's build may be at work in it
                total += os.lstat(os.path.join(folder, name)).st_size
    return total
