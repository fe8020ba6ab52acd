"""Which comments are our own. Anyone can type a marker, so it counts only under our login."""

from app.github.errors import Refused
from app.github.session import Session
from app.github.values import Account, Json


class Identity:
    def __init__(self, session: Session, *, is_app: bool, login: str | None = None) -> None:
        self._session, self._is_app = session, is_app
        self._login = login
        self._profile: Json | None = {} if login else None

    def login(self) -> str | None:
        """None where the credentials may not ask, until our first post shows it."""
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

    def _describe(self) -> Json:
        if self._profile is None:
            anonymous = self._session.credentials.token() is None
            try:
                self._profile = {} if anonymous else self._session.get("/app" if self._is_app else "/user")
            except Refused as refusal:
                if refusal.status == 401:
                    raise
                self._profile = {}
        return self._profile
