"""Lists and reads result files without following the job's links out of its sandbox."""

import os
from pathlib import Path

from gpu_runner.errors import BadResults

MAX_ENTRIES = 20_000
MAX_TEXT_BYTES = 32 << 20
MAX_TOTAL_TEXT_BYTES = 128 << 20


class ResultFolder:
    """Made once the job's processes have ended, so nothing can swap a file between the check and the read."""

    def __init__(self, root: Path) -> None:
        self._regular: dict[str, bool] = {}
        self._root = root
        self._bytes_read = 0
        if root.is_symlink():
            raise BadResults("$GRADELINE_RESULTS was replaced by a link")
        try:
            self._list()
        except OSError as error:
            raise BadResults(f"$GRADELINE_RESULTS cannot be listed: {error.strerror}") from None

    def ending_in(self, suffix: str) -> list[str]:
        return sorted(name for name in self._regular if name.lower().endswith(suffix))

    def path(self, name: str) -> Path | None:
        if name not in self._regular:
            return None
        path = self._root / name
        if not self._regular[name] or not os.access(path, os.R_OK):
            raise BadResults(f"{name} is a link, a special file or unreadable; results must be plain files")
        return path

    def read(self, name: str) -> bytes | None:
        path = self.path(name)
        if path is None:
            return None
        size = path.stat().st_size
        self._bytes_read += size
        if size > MAX_TEXT_BYTES:
            raise BadResults(f"{name} is larger than {MAX_TEXT_BYTES >> 20} MiB")
        if self._bytes_read > MAX_TOTAL_TEXT_BYTES:
            raise BadResults(f"the reports are larger than {MAX_TOTAL_TEXT_BYTES >> 20} MiB in all")
        return path.read_bytes()

    def _list(self) -> None:
        folders = [self._root]
        for folder in folders:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(Path(entry.path))
                    else:
                        self._regular[os.path.relpath(entry.path, self._root)] = entry.is_file(follow_symlinks=False)
                    if len(folders) + len(self._regular) > MAX_ENTRIES:
                        raise BadResults(f"$GRADELINE_RESULTS holds more than {MAX_ENTRIES} files")
