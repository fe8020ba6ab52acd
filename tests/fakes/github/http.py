"""Requests, answers, the table of routes and paging."""

import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import urlencode

ROUTES = []


def timestamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass
class Caller:
    kind: str
    """`anonymous`, `app` (a JWT), `installation` or `user`."""
    login: str | None = None
    owner: str | None = None
    """The account that an installation belongs to."""
    expires: float = float("inf")


@dataclass
class Request:
    method: str
    path: str
    """Without the API's prefix."""
    query: dict
    headers: object
    raw: bytes
    url: str
    body: object = None
    caller: Caller = None
    status: int = 0


@dataclass
class Answer:
    status: int
    data: object = None
    headers: dict = field(default_factory=dict)

    @property
    def content(self):
        if self.data is None or isinstance(self.data, bytes):
            return self.data or b""
        return json.dumps(self.data).encode()


class Refusal(Exception):
    def __init__(self, status, message, errors=None, headers=None):
        self.answer = Answer(status, {"message": message} | ({"errors": errors} if errors else {}), headers or {})


def require(condition, error):
    if not condition:
        raise Refusal(422, "Validation Failed", [error])


def found(value):
    if value is None:
        raise Refusal(404, "Not Found")
    return value


def route(method, template, needs=None, web=False):
    """`needs` is `jwt`, or an App permission such as `checks:write`. A handler gets the hub, the request and the
    template's fields, with `{repo}` and `{pull}` as objects."""
    patterns = {"repo": r"[^/]+/[^/]+?", "pull": r"\d+", "id": r"\d+"}
    pattern = re.sub(r"\{(\w+)\}", lambda name: f"(?P<{name[1]}>{patterns.get(name[1], '[^/]+')})", template)

    def register(handler):
        ROUTES.append((method, re.compile(pattern), needs, web, handler))
        return handler

    return register


def paged(request, entries, within=None, key="page", **more):
    size, page = min(int(request.query.get("per_page", 30)), 100), int(request.query.get(key, 1))
    part = entries[(page - 1) * size : page * size]
    following = f'<{request.url}?{urlencode(request.query | {key: page + 1})}>; rel="next"'
    headers = {"Link": following} if page * size < len(entries) else {}
    return Answer(200, {"total_count": len(entries), within: part, **more} if within else part, headers)
