"""The service's own posts: failures and merge groups, and where all posts link to."""

from sqlalchemy.orm import Session

from app import pull_review
from app.github.repository import RepositoryApi
from app.service.batch import Batch
from app.service.context import Context
from app.settings import Settings
from app.store.pulls import find_pull
from app.store.reviews import latest_review
from app.store.tables import RepositoryRow
from graders.review import Review


def repository_of(context: Context, batch: Batch) -> RepositoryApi:
    """A stored installation may have been removed since, so only a first attempt relies on one."""
    installation = batch.latest("installation") if batch.attempt == 1 else None
    return context.github.repository(batch.repo, installation, batch.latest("clone_url"))


def details_url(settings: Settings, repo: str, number: int) -> str | None:
    return settings.public_url and f"{settings.public_url}/{repo}/pull/{number}"


def in_shadow(context: Context, repo: str, last: Review | None) -> bool:
    """As far as is known without reading the checklist: from the pull request's last review, or else from another's."""
    if context.settings.shadow or last:
        return context.settings.shadow or (last is not None and last.shadow)
    with context.database.read() as session:
        known = session.get(RepositoryRow, repo)
    return known is not None and known.shadow


def report_merge_group(context: Context, api: RepositoryApi, batch: Batch) -> None:
    with context.database.read() as session:
        review = _stored_review(session, batch.repo, batch.latest("number"))
    if not in_shadow(context, batch.repo, review):
        pull_review.publish_merge_group(api, batch.subject, review)


def announce_failure(context: Context, batch: Batch, reason: str) -> None:
    """A merge group's report is a single write, so if that failed there is nothing else to try."""
    if batch.is_merge_group or not context.owners.allow(batch.repo):
        return
    number = int(batch.subject)
    with context.database.read() as session:
        previous = _stored_review(session, batch.repo, number)
    if not in_shadow(context, batch.repo, previous):
        api = repository_of(context, batch)
        pull_review.publish_failure(api, number, api.pull(number).head, reason, previous)


def _stored_review(session: Session, repo: str, number: int | None) -> Review | None:
    pull = find_pull(session, repo, number) if number else None
    return latest_review(session, pull) if pull else None
