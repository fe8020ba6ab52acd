"""Who is signed in. It is in the database, so that any machine can answer any request."""

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from app.store.base import Base


class SessionRow(Base):
    __tablename__ = "web_sessions"

    id: Mapped[str] = mapped_column(primary_key=True)
    """Derived from the browser's cookie, which cannot be worked out from it."""
    login: Mapped[str | None]
    """None for the holder of the admin token."""
    sealed: Mapped[str]
    """The user's GitHub token, or a proof of the admin token, under a key that only the cookie gives."""
    access: Mapped[dict[str, Any]]
    """`read`, `write` or `none`, by repository in lower case."""
    checked_at: Mapped[datetime | None]
    expires_at: Mapped[datetime] = mapped_column(index=True)
