"""Submodules and declared data: fetched without credentials, from where the owner allows, before a sandbox closes."""

import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote, urljoin

import httpx
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from gpu_runner.archive import extract_archive, write_archive
from gpu_runner.errors import Cancelled, MachineFault, Unrunnable
from gpu_runner.files import sha256_of, short_digest
from gpu_runner.host import Host
from gpu_runner.protocol import DataFile

MAX_SUBMODULES = 200
FETCH_SECONDS = 1800
_GIT_VARIABLES = ("PATH", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "GIT_SSL_CAINFO")


def save_stream(chunks: Iterable[bytes], destination: Path, max_bytes: int, cancel: threading.Event) -> None:
    with destination.open("wb") as file:
        for chunk in chunks:
            if cancel.is_set():
                raise Cancelled("the job was cancelled")
            if file.tell() + len(chunk) > max_bytes:
                raise Unrunnable(f"a download is larger than this host's limit of {max_bytes >> 20} MiB")
            file.write(chunk)


def submodule_url(declared: str, parent_url: str) -> str:
    """Resolves a relative URL as git does, and turns an SSH one into HTTPS, since the host holds no key."""
    if declared.startswith(("./", "../")):
        return urljoin(parent_url.rstrip("/") + "/", declared)
    return re.sub(r"^(?:ssh://)?git@([\w.-]+)[:/]", r"https://\1/", declared)


class Downloads:
    """One job's downloads, kept in a cache that all jobs share."""

    def __init__(self, host: Host, cancel: threading.Event) -> None:
        self._host = host
        self._cancel = cancel
        self._submodules = 0

    def data(self, file: DataFile) -> Path:
        """Checked at every use, as an unconfined job could have written to it."""
        self._require_allowed(file.url, f"the data file {file.name}")
        cached = self._host.state.folder("downloads") / file.sha256
        if not cached.is_file() or sha256_of(cached) != file.sha256:
            with tempfile.TemporaryDirectory(dir=cached.parent) as folder:
                fetched = Path(folder, "data")
                try:
                    self._download(file.url, fetched)
                except (httpx.HTTPError, httpx.InvalidURL) as error:
                    raise MachineFault(f"cannot download {file.name}: {type(error).__name__}") from None
                if (digest := sha256_of(fetched)) != file.sha256:
                    raise Unrunnable(f"{file.name} has the SHA-256 {digest}, and its route declares {file.sha256}")
                fetched.chmod(0o444)
                fetched.replace(cached)
        os.utime(cached)
        return cached

    def fill_submodules(self, tree: Path, gitlinks: dict[str, str], url: str, wanted: tuple[str, ...]) -> None:
        """Checks out those of `gitlinks` that `wanted` matches, and all of theirs."""
        chosen = {path: commit for path, commit in gitlinks.items() if any(fnmatchcase(path, one) for one in wanted)}
        declared = self._declared_urls(tree) if chosen else {}
        for path, commit in chosen.items():
            if path not in declared:
                continue  # git leaves such a folder empty too
            self._submodules += 1
            if self._submodules > MAX_SUBMODULES:
                raise Unrunnable(f"there are more than {MAX_SUBMODULES} submodules: list those needed in `submodules`")
            if any((tree / path).iterdir()) or not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", commit):
                raise Unrunnable(f"the submodule {path} is not a valid entry of the tree")
            own_url = submodule_url(declared[path], url)
            self._require_allowed(own_url, f"the submodule {path}")
            nested = extract_archive(self._archive(own_url, commit), tree / path, self._host.config.limits.source)
            self.fill_submodules(tree / path, nested, own_url, ("*",))

    def _require_allowed(self, url: str, what: str) -> None:
        climbs = ".." in re.split(r"[/\\]", unquote(url))
        prefixes = (prefix.rstrip("/") + "/" for prefix in self._host.config.download_from)
        if climbs or not any(url.lower().startswith(prefix.lower()) for prefix in prefixes):
            raise Unrunnable(f"{what} comes from {url}, which the host's `download_from` does not allow")

    @retry(
        retry=retry_if_exception_type(httpx.TransportError),
        stop=stop_after_attempt(3),
        wait=wait_exponential(0.5),
        reraise=True,
    )
    def _download(self, url: str, destination: Path) -> None:
        def refuse_downgrade(request: httpx.Request) -> None:
            """Hosts hand large files to their CDNs, so any HTTPS redirect is followed; the digest guards the rest."""
            if request.url.scheme != "https":
                self._require_allowed(str(request.url), "a redirect")

        # An explicit `auth` keeps httpx from reading the owner's .netrc.
        client = httpx.Client(auth=httpx.Auth(), timeout=60, event_hooks={"request": [refuse_downgrade]})
        with client, client.stream("GET", url, follow_redirects=True) as response:
            if response.is_client_error and response.status_code != httpx.codes.TOO_MANY_REQUESTS:
                raise Unrunnable(f"{url} answers {response.status_code}")
            response.raise_for_status()
            save_stream(response.iter_bytes(), destination, self._host.config.limits.download, self._cancel)

    def _declared_urls(self, tree: Path) -> dict[str, str]:
        file = tree / ".gitmodules"
        if file.is_symlink() or not file.is_file():
            return {}
        listing = self._git(Path("/"), "config", "--no-includes", "--null", "--list", "--file", str(file))
        values = dict(entry.partition("\n")[::2] for entry in listing.split("\0"))
        paths = {key.removesuffix(".path"): path for key, path in values.items() if key.endswith(".path")}
        return {path: values[f"{name}.url"] for name, path in paths.items() if f"{name}.url" in values}

    def _archive(self, url: str, commit: str) -> Path:
        cached = self._host.state.folder("downloads") / f"{short_digest(url)}-{commit}.tar"
        if not cached.is_file():
            with tempfile.TemporaryDirectory(dir=cached.parent) as folder:
                repo = Path(folder)
                self._git(repo, "init", "--bare", f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}")
                self._git(repo, "fetch", "--depth=1", "--no-tags", "--", url, commit)
                write_archive(repo, commit, repo / "tree.tar")
                (repo / "tree.tar").replace(cached)
        os.utime(cached)
        return cached

    def _git(self, folder: Path, *arguments: str) -> str:
        """With no HOME and no configuration, git has no credential to offer."""
        if self._cancel.is_set():
            raise Cancelled("the job was cancelled")
        env = {key: value for key, value in self._host.environ.items() if key.upper() in _GIT_VARIABLES}
        env |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "https:http:file"}
        env |= {"GIT_HTTP_LOW_SPEED_LIMIT": "1000", "GIT_HTTP_LOW_SPEED_TIME": "60"}
        try:
            done = subprocess.run(["git", *arguments], cwd=folder, env=env, capture_output=True, timeout=FETCH_SECONDS)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise MachineFault(f"git could not fetch a submodule: {type(error).__name__}") from None
        if done.returncode:
            raise Unrunnable(
                f"a submodule cannot be fetched without credentials ({done.stderr.decode(errors='replace').strip()}). "
                "If the route does not need it, list those that it needs in `submodules`."
            )
        return done.stdout.decode(errors="surrogateescape")
