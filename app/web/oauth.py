"""Sign in with GitHub, and ask GitHub what the user may read."""

import base64
import hashlib
import secrets
from contextlib import closing
from typing import Literal
from urllib.parse import urlencode

import httpx

from app.github.client import GitHub
from app.github.errors import Refused, Unavailable
from app.github.values import Json
from app.settings import Settings
from app.web.browser import Browser, same

Level = Literal["none", "read", "write"]
CALLBACK_PATH = "/auth/callback"


def is_offered(settings: Settings) -> bool:
    return bool(settings.client_id and settings.client_secret)


def authorize_url(settings: Settings, browser: Browser, origin: str, destination: str) -> str:
    payload = f"{secrets.token_hex(8)}.{destination.encode().hex()}"
    state = f"{payload}.{browser.derive(f'state {payload}')}"
    challenge = base64.urlsafe_b64encode(hashlib.sha256(_verifier(browser, state).encode()).digest())
    query = {
        "client_id": settings.client_id,
        "redirect_uri": origin + CALLBACK_PATH,
        "state": state,
        "code_challenge": challenge.decode().rstrip("="),
        "code_challenge_method": "S256",
    }
    if not settings.app_id:
        query["scope"] = "repo"  # an OAuth app has no narrower scope that shows private repositories
    return f"{settings.github_web_url}/login/oauth/authorize?{urlencode(query)}"


def destination_of(browser: Browser, state: str) -> str | None:
    """Where the user was going; None unless this browser began the sign-in."""
    payload, _, proof = state.rpartition(".")
    if not same(proof, browser.derive(f"state {payload}")):
        return None
    try:
        return bytes.fromhex(payload.partition(".")[2]).decode()
    except ValueError:
        return None


def exchange(settings: Settings, browser: Browser, origin: str, code: str, state: str) -> str:
    """The user's token. GitHub reports a refusal with status 200."""
    form = {
        "client_id": settings.client_id,
        "client_secret": settings.client_secret,
        "code": code,
        "redirect_uri": origin + CALLBACK_PATH,
        "code_verifier": _verifier(browser, state),
    }
    url = f"{settings.github_web_url}/login/oauth/access_token"
    try:
        response = httpx.post(url, data=form, headers={"Accept": "application/json"}, timeout=15)
        answer = response.raise_for_status().json()
    except (httpx.HTTPError, ValueError) as error:
        raise Unavailable(f"GitHub did not complete the sign-in ({type(error).__name__}). Try again.") from None
    if not answer.get("access_token"):
        raise Refused(
            f"GitHub refused the sign-in: {answer.get('error_description') or answer.get('error')}. Try again; "
            "if it persists, check GRADELINE_CLIENT_SECRET and the App's callback URL."
        )
    return str(answer["access_token"])


class User:
    """GitHub as one user sees it. A revoked token raises `Refused` with status 401."""

    def __init__(self, settings: Settings, token: str) -> None:
        self._api_url, self._token = settings.github_api_url, token

    def login(self) -> str:
        with self._github() as github:
            return str(github.session.get("/user")["login"])

    def access(self) -> dict[str, Level]:
        """Only the repositories on which the user has a role: any other public one has to be asked for by name."""
        with self._github() as github:
            return {repo["full_name"].lower(): _level(repo) for repo in github.session.pages("/user/repos")}

    def access_to(self, repo: str) -> Level:
        with self._github() as github:
            try:
                return _level(github.session.get(github.repository(repo).path))
            except Refused as refusal:
                if refusal.status == 401:
                    raise
                return "none"

    def _github(self) -> closing[GitHub]:
        return closing(GitHub(self._api_url, token=self._token, patience=0))


def _level(repo: Json) -> Level:
    return "write" if (repo.get("permissions") or {}).get("push") else "read"


def _verifier(browser: Browser, state: str) -> str:
    return browser.derive(f"verifier {state}")
