"""A job's log: its attempts one after another, so that a reader's offset always stays good."""

from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.dispatch.tables import LIVE, JobRow, LeaseRow, LogRow
from gpu_runner.protocol import MAX_LOG_CHARS, LogChunk

PAGE_CHARACTERS = 200_000
_ROW_CHARACTERS = 50_000


@dataclass(frozen=True)
class LogPage:
    text: str
    """Untrusted, and not redacted: show it as plain text, to people with write access only."""
    next_offset: int
    complete: bool
    """The job has ended, and there is no more."""


def append(session: Session, job: JobRow, text: str) -> None:
    for start in range(0, len(text), _ROW_CHARACTERS):
        session.add(LogRow(job=job.id, start=job.log_length + start, text=text[start : start + _ROW_CHARACTERS]))
    job.log_length += len(text)


def append_chunk(session: Session, job: JobRow, lease: LeaseRow, chunk: LogChunk) -> None:
    """Text that is stored already, or lies past the limit, is dropped. Text that was lost leaves blanks."""
    stored = job.log_length - lease.log_start
    lost = max(min(chunk.offset, MAX_LOG_CHARS) - stored, 0)
    fresh = " " * lost + chunk.text[max(stored - chunk.offset, 0) :]
    append(session, job, fresh[: MAX_LOG_CHARS - stored])


def read(session: Session, job: JobRow, offset: int) -> LogPage:
    offset = min(max(offset, 0), job.log_length)
    first = session.scalar(select(func.max(LogRow.start)).where(LogRow.job == job.id, LogRow.start <= offset)) or 0
    wanted = (LogRow.job == job.id, LogRow.start >= first, LogRow.start < offset + PAGE_CHARACTERS)
    text = "".join(session.scalars(select(LogRow.text).where(*wanted).order_by(LogRow.start)))
    text = text[offset - first :][:PAGE_CHARACTERS]
    end = offset + len(text)
    return LogPage(text, end, complete=job.state not in LIVE and end >= job.log_length)
