"""Grade one past change for a measurement. Nothing is posted, stored or run on a GPU."""

from collections.abc import Callable
from dataclasses import dataclass

from checklist.errors import InputError
from checklist.model import Checklist, Item, Section, Severity
from graders.change import Change
from graders.engine import estimate, grade
from graders.model.setup import ModelSetup
from graders.review import Finding, Review, Usage
from graders.value import Value
from graders.verdicts import LineCitation, Related

Progress = Callable[[str], None]


class Skipped(Value):
    """A change that could not be read. It is in no figure, and is always listed."""

    change: str
    reason: str


class Reported(Value):
    """A finding, with what a reader needs to judge it."""

    item: str
    rule: str | None
    severity: Severity
    place: str
    quote: str
    message: str
    related: tuple[Related, ...]

    @classmethod
    def of(cls, finding: Finding) -> "Reported":
        cited = finding.citation
        place = f"{cited.path}:{cited.line or ''}".rstrip(":") if isinstance(cited, LineCitation) else cited.field
        shared = finding.model_dump(include={"item", "rule", "severity", "message", "related"})
        return cls(place=place, quote=cited.quote, **shared)


@dataclass(frozen=True)
class Trial:
    model: ModelSetup | None = None
    only: tuple[str, ...] = ()
    """Ids of items, or names of rules, to measure. Empty for all."""

    def measured(self, checklist: Checklist) -> list[Item]:
        known = {name for item in checklist.items() for name in (item.id, item.rule)}
        if unknown := [name for name in self.only if name not in known]:
            raise InputError(
                f"--only {unknown[0]}: the checklist {checklist.name} has no such item or rule. "
                "List its items with gradeline checklist show."
            )
        return [item for item in checklist.items() if not self.only or {item.id, item.rule} & set(self.only)]

    def review(self, change: Change, checklist: Checklist) -> Review:
        """The measured items and their findings. Shadow items count: they are the ones on trial."""
        ids = {item.id for item in self.measured(checklist)}
        review = grade(change, self._narrowed(checklist), model=self.model)
        return review.model_copy(
            update={
                "items": tuple(item for item in review.items if item.id in ids),
                "findings": tuple(finding for finding in review.findings if finding.item in ids),
            }
        )

    def cost(self, change: Change, checklist: Checklist, review: Review) -> Usage:
        """What the model used or, with none, what its first round would."""
        return review.usage if self.model else estimate(change, self._narrowed(checklist))

    def _narrowed(self, checklist: Checklist) -> Checklist:
        """The measured items, switched on. The others' rules run in shadow, since a measured one may depend on them."""
        ids = {item.id for item in self.measured(checklist)}

        def narrowed(section: Section) -> Section:
            kept = (item for item in section.items if item.id in ids or not item.needs_model)
            items = tuple(item.model_copy(update={"shadow": item.id not in ids}) for item in kept)
            return section.model_copy(update={"items": items})

        return checklist.model_copy(update={"sections": tuple(map(narrowed, checklist.sections)), "shadow": False})
