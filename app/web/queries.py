"""What the dashboard reads. Whoever calls passes only repositories that the viewer may see."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, String, cast, exists, func, or_, select
from sqlalchemy.orm import Session, undefer

from app.dispatch.tables import JobRow
from app.store.tables import PullRow, ReviewRow

State = Literal["open", "merged", "closed", "all"]
OutcomeFilter = Literal["", "PASS", "FAIL", "INCOMPLETE"]
MOST_PUSHES = 100


@dataclass(frozen=True)
class PullFilter:
    repos: Collection[str]
    state: State = "open"
    outcome: OutcomeFilter = ""
    search: str = ""

    def conditions(self) -> list[ColumnElement[bool]]:
        """All but the state."""
        conditions: list[ColumnElement[bool]] = [PullRow.repo.in_(self.repos)]
        if self.outcome:
            conditions.append(PullRow.outcome == self.outcome)
        for word in self.search.split():
            texts = (column.icontains(word, autoescape=True) for column in (PullRow.title, PullRow.author))
            is_number = word.removeprefix("#").isdecimal()
            conditions.append(or_(*texts, *[cast(PullRow.number, String) == word.removeprefix("#")] * is_number))
        return conditions


@dataclass(frozen=True)
class PullEntry:
    pull: PullRow
    reviewed_head: str | None
    open_findings: int | None
    has_jobs: bool
    """One is queued or running."""


def active_repositories(session: Session) -> Sequence[str]:
    latest_first = func.max(PullRow.updated_at).desc()
    return session.scalars(select(PullRow.repo).group_by(PullRow.repo).order_by(latest_first)).all()


def pull_named(session: Session, repo: str, number: int) -> PullRow | None:
    """In any letter case, as on GitHub."""
    pull = session.scalar(select(PullRow).filter_by(repo=repo, number=number))
    if pull or not repo.isprintable():
        return pull
    return session.scalar(select(PullRow).where(func.lower(PullRow.repo) == repo.lower(), PullRow.number == number))


def count_by_state(session: Session, wanted: PullFilter) -> dict[str, int]:
    query = select(PullRow.state, func.count()).where(*wanted.conditions()).group_by(PullRow.state)
    counts = {"open": 0, "merged": 0, "closed": 0} | dict(session.execute(query).all())
    return counts | {"all": sum(counts.values())}


def pull_entries(session: Session, wanted: PullFilter, *, page: int, size: int) -> list[PullEntry]:
    head, findings = (
        select(column).where(ReviewRow.pull_id == PullRow.id).order_by(ReviewRow.id.desc()).limit(1).scalar_subquery()
        for column in (ReviewRow.head, ReviewRow.open_findings)
    )
    its_jobs = (JobRow.repo == PullRow.repo, JobRow.number == PullRow.number, JobRow.state.in_(("queued", "running")))
    query = select(PullRow, head, findings, exists().where(*its_jobs)).where(*wanted.conditions())
    if wanted.state != "all":
        query = query.where(PullRow.state == wanted.state)
    query = query.order_by(PullRow.updated_at.desc(), PullRow.id).limit(size).offset((page - 1) * size)
    return [PullEntry(*row) for row in session.execute(query)]


def pushes(session: Session, pull: PullRow) -> Sequence[ReviewRow]:
    """Newest first, without their documents."""
    query = select(ReviewRow).filter_by(pull_id=pull.id).order_by(ReviewRow.id.desc())
    return session.scalars(query.limit(MOST_PUSHES)).all()


def push(session: Session, pull: PullRow, push_id: int | None) -> ReviewRow | None:
    """With its document. The latest, unless one is named."""
    query = select(ReviewRow).filter_by(pull_id=pull.id).options(undefer(ReviewRow.document))
    if push_id is not None:
        query = query.filter_by(id=push_id)
    return session.scalar(query.order_by(ReviewRow.id.desc()).limit(1))


def item_texts(session: Session, repo: str) -> dict[str, str]:
    """As the repository's latest review words them."""
    query = select(ReviewRow).join(PullRow).where(PullRow.repo == repo).options(undefer(ReviewRow.document))
    row = session.scalar(query.order_by(ReviewRow.id.desc()).limit(1))
    return {item.id: item.text for item in row.review.items} if row else {}
