"""What the service remembers, in SQLite or PostgreSQL."""

from app.store.base import Base, UtcDateTime, now
from app.store.database import Database, DatabaseError

__all__ = ["Base", "Database", "DatabaseError", "UtcDateTime", "now"]
