"""File locks, which hold between threads as between processes and end with a process that is killed."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def share(path: Path) -> BinaryIO:
    """Held until the file is closed."""
    file = path.open("ab")
    fcntl.flock(file, fcntl.LOCK_SH)
    return file


@contextmanager
def exclusive(path: Path, *, wait: bool = True) -> Iterator[int]:
    """Yields the descriptor, for a child process to inherit. Without `wait`, a lock in use raises BlockingIOError."""
    with path.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield file.fileno()
