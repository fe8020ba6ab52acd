"""HTTP to one GitHub host, through githubkit with its own retries and cache switched off.

githubkit would repeat a POST after a 502, which can post a review twice, and its cache would serve a stale head.
"""

import ipaddress
import threading
from collections import OrderedDict
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import httpx
from githubkit import GitHubCore, UnauthAuthStrategy
from githubkit.cache import MemCacheStrategy
from githubkit.exception import RequestError, RequestFailed

from app.github.errors import Unavailable

PAGE = 100
_TIMEOUT = httpx.Timeout(30, connect=10)
_MOST_REMEMBERED = 256
_LARGEST_REMEMBERED = 64_000


class Connection(GitHubCore[UnauthAuthStrategy]):
    def __init__(self, api_url: str) -> None:
        super().__init__(
            UnauthAuthStrategy(),
            base_url=api_url,
            user_agent="gradeline",
            timeout=_TIMEOUT,
            http_cache=False,
            auto_retry=False,
            cache_strategy=MemCacheStrategy(),
        )
        self.calls = 0
        self._lock = threading.Lock()
        self._remembered: OrderedDict[str, httpx.Response] = OrderedDict()

    @contextmanager
    def get_sync_client(self) -> Generator[httpx.Client, None, None]:
        """One pool for all threads, where githubkit would connect afresh for every request."""
        yield self._pool

    def close(self) -> None:
        self._pool.close()

    @property
    def is_loopback(self) -> bool:
        host = self.config.base_url.host
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    def send(self, method: str, url: str, params: Mapping[str, Any], body: Any, token: str | None) -> httpx.Response:
        """One exchange, whatever its status. A repeated read is conditional, since a 304 does not count."""
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        key = f"{hash(token)} {method} {url} {params}"
        with self._lock:
            self.calls += 1
            known = self._remembered.get(key)
        if known:
            headers["If-None-Match"] = known.headers["etag"]
        try:
            response = self.request(method, url, params=dict(params) or None, json=body, headers=headers).raw_response
        except RequestFailed as error:
            return error.response.raw_response
        except RequestError as error:
            host = self.config.base_url.host
            raise Unavailable(f"GitHub at {host} did not answer ({type(error.exc).__name__}: {error.exc}).") from None
        if known and response.status_code == 304:
            response = known
        if method == "GET" and _worth_remembering(response):
            self._remember(key, response)
        return response

    def _remember(self, key: str, response: httpx.Response) -> None:
        with self._lock:
            self._remembered[key] = response
            self._remembered.move_to_end(key)
            if len(self._remembered) > _MOST_REMEMBERED:
                self._remembered.popitem(last=False)

    @cached_property
    def _pool(self) -> httpx.Client:
        return self._create_sync_client()


def _worth_remembering(response: httpx.Response) -> bool:
    """Not a full page: its tag stays the same when a next page appears."""
    if "etag" not in response.headers or len(response.content) > _LARGEST_REMEMBERED:
        return False
    try:
        data = response.json()
    except ValueError:
        return False
    return "link" not in response.headers and not (isinstance(data, list) and len(data) >= PAGE)
