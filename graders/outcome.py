"""What a review's verdicts add up to."""

from graders.review import ItemResult, Outcome, Review
from graders.verdicts import Verdict


def gaps(review: Review) -> list[ItemResult]:
    """The items that keep the review from passing, though they did not fail."""
    return [
        item
        for item in review.items
        if not (item.shadow or item.waived) and (item.lacks_device or is_undecided(item, review))
    ]


def is_undecided(item: ItemResult, review: Review) -> bool:
    """Whether its verdict alone holds the review up."""
    blocks = item.severity.at_least(review.fail_on)
    return item.verdict is Verdict.UNGRADED or (item.verdict is Verdict.NEEDS_INFO and blocks)


def outcome_of(review: Review) -> Outcome:
    if any(finding.regression or finding.severity.at_least(review.fail_on) for finding in review.open_findings()):
        return Outcome.FAIL
    return Outcome.INCOMPLETE if gaps(review) else Outcome.PASS


def lacks_only_a_model(review: Review) -> bool:
    """Whether all that is missing is a model that the operator chose not to set."""
    return review.outcome is Outcome.INCOMPLETE and all(
        item.cause == "no-model" and not item.lacks_device for item in gaps(review)
    )


def in_progress(review: Review) -> bool:
    """Whether a model or a runner is still at work on it."""
    waiting = any(item.cause == "running" and item.by == "model" and not item.shadow for item in review.items)
    return waiting or any(job.holds_check for job in review.jobs)
