"""The first start: one browser, admitted by a one-time link, creates the GitHub App from a manifest."""

import json
import secrets
import socket
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import closing
from typing import Annotated
from urllib.parse import quote, urlsplit

import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.background import BackgroundTask

from app.github.client import GitHub
from app.github.errors import GitHubError
from app.github.values import Json
from app.settings import CREDENTIALS_FILE, Settings, save_credentials
from app.web.browser import Browser, Cookie, guarded_form, same
from app.web.formats import link
from app.web.manifest import PERMISSIONS, manifest
from app.web.rendering import new_site, render
from app.web.setup_form import Choices
from checklist.errors import InputError

_COOKIE = Cookie("gradeline-setup")
_NOT_ADMITTED = (
    "gradeline is not set up yet. Open the link that `gradeline serve` printed. "
    "It works once: start the service again for a new one."
)


def run_setup(settings: Settings, listener: socket.socket) -> None:
    """Serve the page until the credentials are saved. The listener stays open for the service that follows."""
    _require_writable(settings)
    setup = Setup(settings, on_done=lambda: setattr(server, "should_exit", True))
    server = uvicorn.Server(uvicorn.Config(setup.app(), log_level="warning", access_log=False))
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    print(
        "gradeline has no GitHub credentials yet. To create its GitHub App, open this link, which works once:\n\n"
        f"    http://{f'[{host}]' if ':' in host else host}:{port}{setup.path}\n\n"
        f"From another machine, forward the port first: ssh -L {port}:127.0.0.1:{port} HOST\n"
        "Or set GRADELINE_APP_ID and GRADELINE_PRIVATE_KEY_FILE, or GRADELINE_GITHUB_TOKEN.",
        file=sys.stderr,
        flush=True,
    )
    server.run([listener.dup()])


class Setup:
    def __init__(self, settings: Settings, on_done: Callable[[], None]) -> None:
        self._settings, self._on_done = settings, on_done
        self._code = secrets.token_urlsafe(32)
        self._lock = threading.Lock()
        self._admitted: Browser | None = None
        self._choices: Choices | None = None
        self.path = link("/setup", code=self._code)

    def app(self) -> FastAPI:
        github = urlsplit(self._settings.github_web_url)
        app = new_site(f"'self' {github.scheme}://{github.netloc}")

        async def form(request: Request) -> dict[str, str]:
            return await guarded_form(request, self._browser(request))

        @app.post("/setup")
        def choose(request: Request, fields: Annotated[dict[str, str], Depends(form)]) -> Response:
            return self._confirm(request, Choices.read(fields, self._settings))

        app.get("/healthz")(lambda: {"status": "awaiting set-up"})
        app.get("/setup")(self._begin)
        app.get("/setup/callback")(self._finish)
        app.api_route("/{path:path}", methods=["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"])(_refuse)
        return app

    def _begin(self, request: Request, code: str = "") -> Response:
        with self._lock:
            if self._admitted is None and same(code, self._code):
                self._admitted = Browser()
                return _COOKIE.give(RedirectResponse("/setup", 303), self._admitted)
        return self._ask(request, self._choices or Choices(address=self._settings.public_url or ""), {})

    def _ask(self, request: Request, choices: Choices, faults: dict[str, str]) -> Response:
        return render(
            request,
            "setup",
            400 if faults else 200,
            choices=choices,
            faults=faults,
            form_token=self._browser(request).form_token,
            github=urlsplit(self._settings.github_web_url).netloc,
            fixed_address=self._settings.public_url is not None,
        )

    def _confirm(self, request: Request, choices: Choices) -> Response:
        if faults := choices.faults():
            return self._ask(request, choices, faults)
        self._choices = choices
        here = str(request.base_url).rstrip("/")
        described = manifest(choices.app_name, choices.address if choices.is_public else here, webhook=choices.webhook)
        return render(
            request,
            "setup_confirm",
            choices=choices,
            permissions=PERMISSIONS,
            target=link(choices.registration_url(self._settings), state=self._browser(request).derive("state")),
            manifest=json.dumps(described | {"redirect_url": f"{here}/setup/callback"}),
        )

    def _finish(self, request: Request, code: str = "", state: str = "") -> Response:
        settings, choices = self._settings, self._choices
        if not (same(state, self._browser(request).derive("state")) and choices and code):
            raise HTTPException(403, "GitHub's answer does not belong to this set-up. Go back and try again.")
        created = self._convert(code)
        admin_token = secrets.token_urlsafe(32)
        save_credentials(settings.data_dir, choices.variables(settings, created, admin_token))
        page = render(
            request,
            "setup_done",
            name=created.get("name") or choices.app_name,
            install=f"{created.get('html_url') or settings.github_web_url}/installations/new",
            admin_token=None if settings.admin_token else admin_token,
            saved_in=settings.data_dir / CREDENTIALS_FILE,
            model=settings.model,
        )
        page.background = BackgroundTask(self._on_done)
        return page

    def _convert(self, code: str) -> Json:
        try:
            with closing(GitHub(self._settings.github_api_url, patience=0)) as github:
                created: Json = github.session.create(f"/app-manifests/{quote(code, safe='')}/conversions", {})
        except GitHubError as error:
            advice = "Reload this page within the hour. If that fails too, delete the App on GitHub and start again."
            raise HTTPException(502, f"The App's credentials could not be collected. {error} {advice}") from None
        return created

    def _browser(self, request: Request) -> Browser:
        if self._admitted is None or not same(_COOKIE.read(request).secret, self._admitted.secret):
            raise HTTPException(403, _NOT_ADMITTED)
        return self._admitted


def _refuse() -> None:
    raise HTTPException(403, _NOT_ADMITTED)


def _require_writable(settings: Settings) -> None:
    """GitHub hands the key over once, so this has to be known beforehand."""
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=settings.data_dir).close()
    except OSError as error:
        raise InputError(f"Cannot write in {settings.data_dir}: {error.strerror}. Check GRADELINE_DATA_DIR.") from None
