"""One verdict for an item that has more than one grader."""

from collections.abc import Sequence

from graders.verdicts import Judgement, Verdict, failed

CLAIMED = "Claimed in the description, not measured: "


def as_claimed(route: Judgement, model: Judgement) -> list[Judgement]:
    """With no runner for a route that needs no device, the model's reading of quoted results takes its place."""
    if model.verdict is Verdict.PASS:
        return [model.but(evidence=CLAIMED + model.evidence, jobs=route.jobs)]
    return [route, model]


def combine(judgements: Sequence[Judgement]) -> Judgement:
    """Any FAIL stands, and a PASS needs every grader."""
    leading = min(judgements, key=_rank)
    if len(judgements) == 1:
        return leading
    if leading.verdict is Verdict.FAIL:
        defects = (defect for judgement in judgements for defect in judgement.defects)
        leading = failed(leading.by, *defects).but(carried=leading.carried)
    others = [one.evidence for one in judgements if one.by != leading.by and one.by != "model" and not one.defects]
    return leading.but(
        evidence=" ".join([leading.evidence, *others]).strip(),
        lacks_device=any(judgement.lacks_device for judgement in judgements),
        jobs=tuple(job for judgement in judgements for job in judgement.jobs),
    )


def without_repeats(model: Judgement, others: Sequence[Judgement]) -> Judgement | None:
    """The model's judgement less the defects that a rule has already placed on the same line."""
    taken = {defect.citation.place for judgement in others for defect in judgement.defects}
    defects = [defect for defect in model.defects if defect.citation.place not in taken]
    if len(defects) == len(model.defects):
        return model
    return failed("model", *defects).but(carried=model.carried) if defects else None


def _rank(judgement: Judgement) -> int:
    if judgement.verdict is Verdict.FAIL:
        return 0
    if judgement.verdict is Verdict.UNGRADED:
        # What a route says is missing tells more than the lack of a model.
        return 4 if judgement.cause == "no-model" else 1
    if judgement.verdict is Verdict.NEEDS_INFO:
        return 2 if judgement.cause == "question" else 3 if judgement.by == "gpu" else 5
    return 7 if judgement.verdict is Verdict.NA else 6
