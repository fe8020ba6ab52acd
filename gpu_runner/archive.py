"""A commit's exact tree as a tar file, and back.

`git archive` obeys the commit's own .gitattributes, with which a pull request could drop a test (export-ignore) or
rewrite a file (export-subst). So the archive is written from the objects themselves.
"""

import os
import shutil
import subprocess
import tarfile
from pathlib import Path

from gpu_runner.errors import MachineFault, RunnerError, Unrunnable

GITLINK_HEADER = "GRADELINE.gitlink"
MAX_FILES = 1_000_000
MAX_LINK_BYTES = 4096
_REDIRECTING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


def write_archive(repo: Path, commit: str, destination: Path) -> None:
    """A submodule that is checked out in `repo` is included; any other is recorded, for the runner to fetch."""
    with tarfile.open(destination, "w", format=tarfile.PAX_FORMAT) as archive:
        _add_tree(archive, repo, commit, "")


def extract_archive(file: Path, destination: Path, max_bytes: int) -> dict[str, str]:
    """Unpacks into an empty folder, and returns the commits of the submodules that it lacks, by path.

    Git can be made to store paths such as `..`, or a link and a folder of one name. Links are made last, so
    nothing is ever written through one.
    """
    gitlinks: dict[str, str] = {}
    links: list[tuple[Path, str]] = []
    total = 0
    try:
        with tarfile.open(file, "r:*") as archive:
            for count, member in enumerate(archive):
                total += member.size
                if total > max_bytes or count >= MAX_FILES:
                    raise Unrunnable(f"the tree has more than {max_bytes >> 20} MiB or {MAX_FILES} files")
                path = _safe_path(destination, member.name)
                (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
                if member.issym():
                    links.append((path, member.linkname))
                elif member.isfile():
                    _write_file(archive, member, path)
                elif not member.isdir():
                    raise Unrunnable(f"the tree holds {member.name!r}, which is no file, folder or link")
                elif GITLINK_HEADER in member.pax_headers:
                    gitlinks[member.name] = member.pax_headers[GITLINK_HEADER]
        for path, target in links:
            path.symlink_to(target)
    except (FileExistsError, FileNotFoundError, NotADirectoryError, ValueError, RecursionError) as error:
        raise Unrunnable(
            f"the tree cannot be checked out: its paths or links are invalid ({type(error).__name__})"
        ) from None
    except (tarfile.TarError, EOFError) as error:
        raise MachineFault(f"the source archive arrived damaged: {error}") from None
    return gitlinks


def _safe_path(root: Path, name: str) -> Path:
    parts = name.split("/")
    if any(part.lower() in ("", ".", "..", ".git") or len(os.fsencode(part)) > 255 for part in parts):
        raise Unrunnable(f"the tree holds the path {name!r}, which git itself would not check out")
    return root.joinpath(*parts)


def _write_file(archive: tarfile.TarFile, member: tarfile.TarInfo, path: Path) -> None:
    content = archive.extractfile(member)
    assert content is not None
    with path.open("xb") as file:
        shutil.copyfileobj(content, file)
    path.chmod(0o755 if member.mode & 0o100 else 0o644)


def _git(repo: Path, *arguments: str) -> subprocess.Popen[bytes]:
    env = {key: value for key, value in os.environ.items() if key not in _REDIRECTING_VARIABLES}
    command = ["git", "--no-replace-objects", "-C", str(repo), *arguments]
    try:
        return subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    except FileNotFoundError:
        raise RunnerError("git is not installed.") from None


def _list_tree(repo: Path, commit: str) -> list[tuple[str, str, str]]:
    """Mode, object and path of every entry."""
    process = _git(repo, "ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit)
    listing, errors = process.communicate()
    if process.returncode:
        raise RunnerError(f"Cannot read the tree of {commit}: {errors.decode(errors='replace').strip()}")
    entries = []
    for line in filter(None, listing.split(b"\0")):
        details, _, path = line.partition(b"\t")
        mode, _, name = details.decode().split()
        entries.append((mode, name, path.decode(errors="surrogateescape")))
    return entries


def _add_tree(archive: tarfile.TarFile, repo: Path, commit: str, prefix: str) -> None:
    entries = _list_tree(repo, commit)
    with _git(repo, "cat-file", "--batch") as objects:
        assert objects.stdin and objects.stdout
        for mode, name, path in entries:
            member = tarfile.TarInfo(prefix + path)
            if mode == "160000":
                _add_submodule(archive, member, repo / path, name)
                continue
            objects.stdin.write(f"{name}\n".encode())
            objects.stdin.flush()
            header = objects.stdout.readline().split()
            if len(header) != 3:
                raise RunnerError(f"The content of {path!r} at {commit} is missing from the repository: fetch it.")
            size = int(header[2])
            if mode == "120000" and size <= MAX_LINK_BYTES:
                member.type, member.linkname = (
                    tarfile.SYMTYPE,
                    objects.stdout.read(size).decode(errors="surrogateescape"),
                )
                archive.addfile(member)
            else:
                member.size, member.mode = size, 0o755 if mode == "100755" else 0o644
                archive.addfile(member, objects.stdout)
            objects.stdout.read(1)


def _add_submodule(archive: tarfile.TarFile, member: tarfile.TarInfo, checkout: Path, commit: str) -> None:
    member.type, member.mode = tarfile.DIRTYPE, 0o755
    present = ".." not in member.name.split("/") and not member.name.startswith("/") and _holds(checkout, commit)
    if not present:
        member.pax_headers = {GITLINK_HEADER: commit}
    archive.addfile(member)
    if present:
        _add_tree(archive, checkout, commit, f"{member.name}/")


def _holds(checkout: Path, commit: str) -> bool:
    if not os.path.exists(checkout / ".git"):
        return False
    process = _git(checkout, "cat-file", "-e", f"{commit}^{{commit}}")
    process.communicate()
    return process.returncode == 0
