"""Run git so that neither the environment nor anyone's configuration alters what it reports."""

import os
import subprocess
import tempfile
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from pathlib import Path

from checklist.errors import InputError

_SETTINGS = (
    "core.attributesFile=" + os.devnull,
    "core.fsmonitor=false",
    "core.quotePath=true",
    "diff.suppressBlankEmpty=false",
    "grep.column=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.showSignature=false",
    "submodule.recurse=false",
)
_KEPT_VARIABLES = ("GIT_CONFIG", "GIT_EXEC_PATH", "GIT_SSH", "GIT_SSL", "GIT_CEILING")


class GitError(InputError):
    """git refused: no repository, an unknown revision or a missing object."""


@dataclass(frozen=True)
class Repository:
    """A repository on disk, bare or not."""

    path: Path
    variables: tuple[tuple[str, str], ...] = ()
    """More environment for git, such as credentials for a partial clone."""

    def command(self, *args: str) -> list[str]:
        return ["git", "-C", str(self.path), *(word for one in _SETTINGS for word in ("-c", one)), *args]

    def environment(self) -> dict[str, str]:
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
        }
        fixed = {"LC_ALL": "C", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_TERMINAL_PROMPT": "0"}
        return kept | fixed | dict(self.variables)

    def stream(self, *args: str, stdin: bytes = b"", ok: Iterable[int] = (0,)) -> Generator[bytes, None, None]:
        """Yield git's output line by line. Closing the iterator stops git."""
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
            given.write(stdin)
            given.seek(0)
            with self._start(args, given.fileno(), errors.fileno()) as process:
                assert process.stdout
                try:
                    yield from process.stdout
                except GeneratorExit:
                    process.kill()
                    raise
            if process.returncode not in ok:
                errors.seek(0)
                raise self._failure(args[0], errors.read(2000).decode(errors="replace"))

    def run(self, *args: str, stdin: bytes = b"", ok: Iterable[int] = (0,)) -> bytes:
        return b"".join(self.stream(*args, stdin=stdin, ok=ok))

    def text(self, *args: str, ok: Iterable[int] = (0,)) -> str:
        return self.run(*args, ok=ok).decode(errors="replace").strip()

    def find_commit(self, ref: str) -> str | None:
        return self.text("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}", ok=(0, 1)) or None

    def commit(self, ref: str) -> str:
        if sha := self.find_commit(ref):
            return sha
        if not self.text("rev-list", "--all", "--max-count=1"):
            raise GitError(f"{self.path} has no commits yet. Commit first, or pass a patch with --diff.")
        fetch = "git fetch --unshallow: the clone is shallow" if self._is_shallow() else "git fetch"
        raise GitError(f"{ref!r} names no commit in {self.path}. Check the spelling, or fetch it with {fetch}.")

    def merge_base(self, base: str, head: str) -> str:
        if sha := self.text("merge-base", base, head, ok=(0, 1)):
            return sha
        shallow = self._is_shallow()
        fix = "The clone is shallow: run git fetch --unshallow." if shallow else "Name the branch it was made from."
        raise GitError(f"{base[:12]} and {head[:12]} have no merge base. {fix}")

    def _is_shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    def _start(self, args: tuple[str, ...], stdin: int, stderr: int) -> "subprocess.Popen[bytes]":
        try:
            return subprocess.Popen(
                self.command(*args), stdin=stdin, stdout=subprocess.PIPE, stderr=stderr, env=self.environment()
            )
        except FileNotFoundError:
            raise GitError("git was not found. Install it, and put it on PATH.") from None

    def _failure(self, verb: str, output: str) -> GitError:
        said = " ".join(output.split())
        if "not a git repository" in said or "cannot change to" in said:
            return GitError(f"{self.path} is not a git repository. Run gradeline inside one, or pass --repo or --diff.")
        if any(sign in said for sign in ("unable to read", "bad object", "corrupt", "Could not read", "bad tree")):
            return GitError(f"{self.path} has a missing or damaged object ({said}). Fetch it, or clone again.")
        return GitError(f"git {verb} failed in {self.path}: {said}")
