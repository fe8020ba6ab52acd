"""Named values that all processes share."""

from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from app.store.base import now
from app.store.database import insert, lock
from app.store.tables import MarkRow


def get_mark(session: Session, name: str) -> str | None:
    row = session.get(MarkRow, name)
    return row.value if row else None


def set_mark(session: Session, name: str, value: str) -> None:
    statement = insert(session, MarkRow).values(name=name, value=value)
    session.execute(statement.on_conflict_do_update(index_elements=["name"], set_={"value": value}))


def claim_turn(session: Session, job: str, interval: float) -> bool:
    """True for one caller in each interval, however many processes ask."""
    name = f"last-run:{job}"
    lock(session, name)
    last = get_mark(session, name)
    if last and abs(now() - datetime.fromisoformat(last)) < timedelta(seconds=interval):
        return False
    set_mark(session, name, now().isoformat())
    return True
