"""A turn on one pull request: read it afresh, obey its commands, grade it, store the review, and post it."""

from dataclasses import replace

from sqlalchemy.exc import OperationalError
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from app import pull_review
from app.github.repository import RepositoryApi
from app.github.values import Pull
from app.service.allowance import Allowance, allowance_for
from app.service.batch import Batch, Overtaken
from app.service.context import Context
from app.service.conversation import Wishes, obey, queue_unanswered
from app.service.events import Event, Kind
from app.service.grading import Grading
from app.service.inheritance import inherited_review
from app.service.publishing import details_url, in_shadow
from app.store import now
from app.store.pulls import ensure_pull, note_repository, note_shadow
from app.store.reviews import latest_review, record_latency, save_review
from app.store.tables import PullRow
from checklist.model import Checklist
from graders.review import Review, Usage
from graders.rules.registry import RULES

_SECOND_LOOK_SECONDS = 3
_REGRADING = (Kind.CHANGED, Kind.POLLED, Kind.REGRADE, Kind.CHECK, Kind.RERUN)


def review_pull(context: Context, api: RepositoryApi, batch: Batch) -> None:
    pull = api.pull(int(batch.subject))
    _note(context, batch, pull)
    shadow = in_shadow(context, batch.repo)
    wishes = Wishes() if shadow else obey(context, api, batch, pull)
    with context.database.read() as session:
        row = ensure_pull(session, batch.repo, pull.number)
        previous = latest_review(session, row)

    held_back = row.paused and row.asked_head != pull.head
    if not pull.open:
        context.dispatch.cancel(batch.repo, pull.number)
    if pull.open and not held_back and (wishes.regrade or batch.has(*_REGRADING)):
        _review(context, api, batch, pull, row, previous, full=wishes.full)
    elif not shadow:
        if wishes.republish and previous:
            pull_review.publish(api, previous, details_url=details_url(context.settings, batch.repo, pull.number))
        if previous is None or wishes.paused or not pull.open:
            pull_review.withdraw(api, pull.number)
    if batch.has(Kind.POLLED) and pull.open and not in_shadow(context, batch.repo):
        queue_unanswered(context, api, batch, pull)


def _note(context: Context, batch: Batch, pull: Pull) -> None:
    with context.database.transaction() as session:
        batch.confirm(session)
        note_repository(session, batch.repo, batch.latest("installation"))
        row = ensure_pull(session, batch.repo, pull.number)
        row.title, row.author, row.head, row.base, row.draft = pull.title, pull.author, pull.head, pull.base, pull.draft
        row.state = "open" if pull.open else "merged" if pull.merged else "closed"
        row.status, row.updated_at = "reviewing", now()
        if batch.has(Kind.RERUN):
            row.asked_head = pull.head
        if batch.has(Kind.CHANGED):
            row.reads_checks = True  # until the checklist has been read again
        if batch.latest("moved_from") == pull.head:  # GitHub's API can lag behind its own webhook
            context.inbox.add(session, Event(batch.repo, batch.subject, Kind.REGRADE), delay=_SECOND_LOOK_SECONDS)


def _review(
    context: Context, api: RepositoryApi, batch: Batch, pull: Pull, row: PullRow, last: Review | None, *, full: bool
) -> None:
    settings = context.settings
    gathered = pull_review.gather(
        api, context.mirrors, pull, default=settings.checklist, service_dir=settings.checklists_dir
    )
    with context.database.transaction() as session:
        note_shadow(session, batch.repo, gathered.checklist.shadow)
        ensure_pull(session, batch.repo, pull.number).reads_checks = _reads_checks(gathered.checklist)
    if settings.shadow:
        gathered = replace(gathered, checklist=gathered.checklist.model_copy(update={"shadow": True}))

    asked = row.asked_head == pull.head
    allowance = allowance_for(context, api, row, gathered, asked=asked)
    previous = last or inherited_review(context, api, row, gathered.change)
    grading = Grading(context, api, batch, gathered)
    review = grading.run(previous=previous, model=allowance.model, full=full, asked=asked)
    review = _store(context, batch, last, review)
    context.metrics.reviews.labels(review.outcome.value).inc()

    posted = pull_review.publish(api, review, details_url=details_url(settings, batch.repo, pull.number))
    if not posted and not review.shadow:
        context.inbox.ask(batch.repo, pull.number)  # it has moved on, and that delivery may never come
        raise Overtaken
    _conclude(context, batch, review, allowance, grading.first_feedback)


@retry(retry=retry_if_exception_type(OperationalError), stop=stop_after_delay(60), wait=wait_fixed(1), reraise=True)
def _store(context: Context, batch: Batch, last: Review | None, review: Review) -> Review:
    """Before it is posted, so that a turn that is repeated posts the same findings, and pays for none again."""
    with context.database.transaction() as session:
        batch.confirm(session)
        if last and _says_the_same(last, review):
            return last
        spent = review.usage
        if last and last.head == review.head:
            review = review.but(usage=_sum(last.usage, spent))
        save_review(session, ensure_pull(session, batch.repo, int(batch.subject)), review, spent)
    return review


def _conclude(context: Context, batch: Batch, review: Review, allowance: Allowance, early: float | None) -> None:
    finished = batch.age()
    first_feedback = finished if early is None else early
    if batch.has(Kind.CHANGED):
        context.metrics.first_feedback.observe(first_feedback)
        context.metrics.review_seconds.observe(finished)
    retries = 0 if batch.has(Kind.CHANGED, Kind.RERUN) else batch.latest("retries") or 0
    delay = allowance.retry_delay(review, retries)
    with context.database.transaction() as session:
        row = ensure_pull(session, batch.repo, int(batch.subject))
        record_latency(session, row, first_feedback=first_feedback, finished=finished)
        if delay is not None:
            again = Event(batch.repo, batch.subject, Kind.REGRADE, {"retries": retries + 1})
            context.inbox.add(session, again, delay=delay)


def _reads_checks(checklist: Checklist) -> bool:
    return any(
        "checks" in item.reads or (item.rule in RULES and "checks" in RULES[item.rule].needs)
        for item in checklist.items()
    )


def _says_the_same(last: Review, review: Review) -> bool:
    """If so the last one stays, since a summary that only tells of more verdicts carried is not worth an edit."""

    def substance(one: Review) -> object:
        return one.model_dump(exclude={"usage": True, "items": {"__all__": {"carried"}}})

    return last.head == review.head and not review.usage.model_calls and substance(last) == substance(review)


def _sum(first: Usage, second: Usage) -> Usage:
    costs = [usage.cost for usage in (first, second) if usage.cost is not None]
    return Usage(
        model_calls=first.model_calls + second.model_calls,
        input_tokens=first.input_tokens + second.input_tokens,
        output_tokens=first.output_tokens + second.output_tokens,
        cost=sum(costs) if costs else None,
    )
