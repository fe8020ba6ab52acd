"""Apply and withdraw waivers. Who may give one is decided where the request arrives."""

from collections.abc import Iterable

from graders.outcome import outcome_of
from graders.review import Finding, ItemResult, Review, Waiver
from graders.verdicts import Verdict


def waive(review: Review, item_id: str, *, by: str, reason: str, issue: str | None = None, source: str = "") -> Review:
    """Waive what stands against an item now: its open findings, and its lack of a verdict or of evidence."""
    item = review.item(item_id)
    undecided = item is not None and (item.verdict in (Verdict.NEEDS_INFO, Verdict.UNGRADED) or item.lacks_device)
    keys = tuple(one.key for one in review.findings if one.item == item_id and one.status != "resolved")
    waiver = Waiver(item=item_id, by=by, reason=reason, issue=issue, keys=keys, lifts_gap=undecided, source=source)
    return add_waiver(review, waiver)


def add_waiver(review: Review, waiver: Waiver) -> Review:
    if waiver.source and any((one.source, one.item) == (waiver.source, waiver.item) for one in review.waivers):
        return review
    return with_waivers(review, (*review.waivers, waiver))


def unwaive(review: Review, item_id: str) -> Review:
    return with_waivers(review, (waiver for waiver in review.waivers if waiver.item != item_id))


def with_waivers(review: Review, waivers: Iterable[Waiver]) -> Review:
    """The review under exactly these waivers, with its statuses and outcome worked out again."""
    waivers = tuple(waivers)
    keys = {key for waiver in waivers for key in waiver.keys}
    lifted = {waiver.item for waiver in waivers if waiver.lifts_gap}
    findings = tuple(_mark(finding, finding.key in keys) for finding in review.findings)
    items = tuple(item.but(waived=_is_waived(item, findings, lifted)) for item in review.items)
    review = review.but(waivers=waivers, findings=findings, items=items)
    return review.but(outcome=outcome_of(review))


def _mark(finding: Finding, covered: bool) -> Finding:
    if covered and finding.is_open:
        return finding.but(status="waived")
    return finding.but(status="open") if finding.status == "waived" and not covered else finding


def _is_waived(item: ItemResult, findings: tuple[Finding, ...], lifted: set[str]) -> bool:
    if item.verdict is Verdict.FAIL:
        covered = not any(finding.is_open for finding in findings if finding.item == item.id)
        return covered and (item.id in lifted or not item.lacks_device)
    return item.id in lifted and (item.verdict in (Verdict.NEEDS_INFO, Verdict.UNGRADED) or item.lacks_device)
