"""Checklist health: which items earn their keep, and what reviews take in time and tokens."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from app.store import now
from app.store.health import DayHealth, ItemHealth, daily_health, item_health
from app.web import formats, queries
from app.web.charts import chart
from app.web.rendering import render
from app.web.site import Repositories, TheSite, narrowed

MOST_ITEMS = 100
router = APIRouter()


@dataclass(frozen=True)
class Health:
    since: date
    days: list[DayHealth]
    items: dict[str, list[ItemHealth]]
    """By repository."""


@dataclass(frozen=True)
class ItemRow:
    repo: str
    counts: ItemHealth

    @property
    def total(self) -> int:
        return self.counts.fixed + self.counts.waived + self.counts.ignored + self.counts.open

    @property
    def fixed_share(self) -> float | None:
        """Of the findings whose fate is known."""
        settled = self.total - self.counts.open
        return self.counts.fixed / settled if settled else None


def _health(
    site: TheSite, repositories: Repositories, repo: str = "", days: Annotated[int, Query(ge=1, le=366)] = 30
) -> Health:
    chosen = narrowed(repositories, repo)
    since = datetime.combine(now().date() - timedelta(days=days - 1), time(), UTC)
    with site.context.database.read() as session:
        items = {name: found for name in chosen if (found := item_health(session, name, since))}
        return Health(since.date(), daily_health(session, chosen, since), items)


TheHealth = Annotated[Health, Depends(_health)]


@router.get("/health")
def checklist_health(
    request: Request, site: TheSite, repositories: Repositories, health: TheHealth, repo: str = ""
) -> Response:
    rows = [ItemRow(name, counts) for name, found in health.items.items() for counts in found]
    shown = sorted(rows, key=lambda row: -row.total)[:MOST_ITEMS]
    with site.context.database.read() as session:
        texts = {name: queries.item_texts(session, name) for name in {row.repo for row in shown}}
    calendar = [health.since + timedelta(days=step) for step in range((now().date() - health.since).days + 1)]
    latency = {
        "95th percentile": {day.day: day.p95_seconds for day in health.days},
        "Median": {day.day: day.median_seconds for day in health.days},
        "First feedback": {day.day: day.median_first_feedback_seconds for day in health.days},
    }
    return render(
        request,
        "health",
        repo=repo,
        repositories=sorted(repositories, key=str.lower),
        period=len(calendar),
        days=health.days,
        rows=rows,
        shown=shown,
        texts=texts,
        latency=chart(calendar, latency, formats.duration),
        tokens=chart(calendar, {"Tokens": {day.day: day.tokens for day in health.days}}, formats.compact),
        cost=chart(calendar, {"Cost": {day.day: day.cost for day in health.days}}, formats.dollars),
    )
