"""A browser holds one random cookie. Its session id, form token and OAuth state are all derived from that,
so machines need no common signing key."""

import base64
import hmac
import re
import secrets
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import parse_qsl

from fastapi import HTTPException, Request, Response

MAX_FORM_BYTES = 16_384
_SECRET = re.compile(r"[\w-]{43}", re.ASCII)


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))


@dataclass(frozen=True)
class Browser:
    secret: str = field(default_factory=lambda: secrets.token_urlsafe(32), repr=False)

    @classmethod
    def presenting(cls, cookie: str | None) -> Self:
        """A browser without a well-formed cookie is a new one."""
        return cls(cookie) if cookie and _SECRET.fullmatch(cookie) else cls()

    def derive(self, purpose: str) -> str:
        digest = hmac.digest(self.secret.encode(), purpose.encode(errors="replace"), "sha256")
        return base64.urlsafe_b64encode(digest).decode().rstrip("=")

    @property
    def form_token(self) -> str:
        return self.derive("form")


@dataclass(frozen=True)
class Cookie:
    stem: str
    secure: bool = False

    @property
    def name(self) -> str:
        """With the prefix, a neighbouring subdomain cannot plant it."""
        return f"__Host-{self.stem}" if self.secure else self.stem

    def read(self, request: Request) -> Browser:
        return Browser.presenting(request.cookies.get(self.name))

    def give(self, response: Response, browser: Browser) -> Response:
        response.set_cookie(self.name, browser.secret, secure=self.secure, httponly=True, samesite="lax")
        return response


async def guarded_form(request: Request, browser: Browser) -> dict[str, str]:
    """The fields of a form that one of our own pages sent from this browser."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_FORM_BYTES:
            raise HTTPException(413, f"A form may have at most {MAX_FORM_BYTES} bytes.")
    fields = dict(parse_qsl(body.decode(errors="replace")))
    from_elsewhere = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if from_elsewhere or not same(fields.get("form_token", ""), browser.form_token):
        raise HTTPException(403, "This form has expired, or came from another site. Go back, reload and try again.")
    return fields
