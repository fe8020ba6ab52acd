"""A review's items, filtered, and their verdicts across pushes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from graders.review import ItemResult, Review
from graders.verdicts import Verdict

VERDICT_ORDER = (Verdict.FAIL, Verdict.NEEDS_INFO, Verdict.UNGRADED, Verdict.PASS, Verdict.NA)
GridRows = Literal["applied", "changed", "all"]


@dataclass(frozen=True)
class ItemFilter:
    verdict: str = ""
    severity: str = ""
    by: str = ""
    section: str = ""
    q: str = ""

    def admits(self, item: ItemResult) -> bool:
        exact = ((self.verdict, item.verdict), (self.severity, item.severity), (self.by, item.by))
        searched = f"{item.id} {item.text} {item.evidence}".lower()
        return all(
            wanted.lower() in ("", value.lower()) for wanted, value in (*exact, (self.section, item.section))
        ) and all(word in searched for word in self.q.lower().split())

    def counts(self, review: Review) -> dict[Verdict, int]:
        """What choosing each verdict would show."""
        found = Counter(item.verdict for item in filter(replace(self, verdict="").admits, review.items))
        return {verdict: found[verdict] for verdict in VERDICT_ORDER}


@dataclass(frozen=True)
class Cell:
    item: ItemResult | None
    """None where the checklist did not have the item."""
    changed: bool


@dataclass(frozen=True)
class GridRow:
    item: ItemResult
    cells: list[Cell]


def grid(reviews: Sequence[Review], rows: GridRows) -> list[GridRow]:
    """`reviews` are oldest first. Rows are in the latest checklist's order, followed by items that it dropped."""
    columns = [{item.id: item for item in review.items} for review in reviews]
    items: dict[str, ItemResult] = {}
    for column in reversed(columns):
        items |= {name: item for name, item in column.items() if name not in items}
    every = [GridRow(item, _cells([column.get(name) for column in columns])) for name, item in items.items()]
    if rows == "changed":
        return [row for row in every if any(cell.changed for cell in row.cells)]
    return [row for row in every if rows == "all" or any(_applied(cell.item) for cell in row.cells)]


def _cells(results: list[ItemResult | None]) -> list[Cell]:
    said = [result and (result.verdict, result.waived) for result in results]
    return [Cell(result, at > 0 and said[at] != said[at - 1]) for at, result in enumerate(results)]


def _applied(item: ItemResult | None) -> bool:
    return item is not None and item.verdict is not Verdict.NA
