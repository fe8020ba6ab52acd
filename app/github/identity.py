"""Which comments are our own. Anyone can type a marker, so it counts only under our login."""

import hmac
import re

from app.github.errors import Refused
from app.github.markers import read_marker
from app.github.session import Session
from app.github.values import Account, Json

_SEAL = re.compile(r"\n<!-- seal [0-9a-f]{32} -->(?=\r?\n<!-- gradeline:\w+ \S* -->\s*\Z)")


class Identity:
    """A server may have no way to ask for our login, as behind a proxy that passes only some routes.

    Our posts then carry a seal, from which the login is learned again after a restart or a lost answer.
    """

    def __init__(self, session: Session, *, is_app: bool, login: str | None = None, secret: str | None = None) -> None:
        self._session, self._is_app, self._secret = session, is_app, secret
        self._login = login
        self._profile: Json | None = {} if login else None
        self._cannot_ask = False

    def login(self) -> str | None:
        """None where the credentials may not ask, until one of our posts shows it."""
        profile = self._describe()
        return self._login or (f"{profile['slug']}[bot]" if profile.get("slug") else profile.get("login"))

    def owner(self) -> str | None:
        profile = self._describe()
        account: Json = (profile.get("owner") or {}) if self._is_app else profile
        return account.get("login")

    def is_us(self, account: Account) -> bool:
        """A token that may not ask for its login belongs to an App, and no person can post as a bot."""
        login = self.login()
        return account.named(login) if login else account.bot

    def saw_own(self, post: Json) -> None:
        self._login = (post.get("user") or {}).get("login") or self._login

    def sealed(self, body: str, pull: str) -> str:
        """`body` as it is to be posted on `pull`, which is `owner/name#number`."""
        if not (seal := read_marker(body) and self._seal(pull)):
            return body
        text, _, marker = body.rpartition("\n")
        return f"{text}{seal}\n{marker}"

    def unsealed(self, post: Json, pull: str) -> Json:
        """Give a list's posts oldest first: a copy of a seal can only come after its original."""
        body = post.get("body") or ""
        if not (found := _SEAL.search(body)):
            return post
        if self.login() is None and hmac.compare_digest(found[0], self._seal(pull)):
            self.saw_own(post)
        return post | {"body": _SEAL.sub("", body)}

    def _seal(self, pull: str) -> str:
        self._describe()
        if not (self._cannot_ask and self._secret):
            return ""
        return f"\n<!-- seal {hmac.new(self._secret.encode(), pull.lower().encode(), 'sha256').hexdigest()[:32]} -->"

    def _describe(self) -> Json:
        if self._profile is None:
            anonymous = self._session.credentials.token() is None
            try:
                profile = {} if anonymous else self._session.get("/app" if self._is_app else "/user")
            except Refused as refusal:
                if refusal.status == 401:
                    raise
                self._cannot_ask = refusal.status != 403  # which is GitHub's answer to an installation's token
                profile = {}
            else:
                self._cannot_ask = not (profile.get("slug") or profile.get("login"))
            self._profile = profile
        return self._profile
