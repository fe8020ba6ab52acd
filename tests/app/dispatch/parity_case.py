"""What each head of the GPU parity case must come to, wherever it is run."""

from graders.review import Outcome
from graders.verdicts import Verdict

FAILS, OPEN = (Verdict.FAIL, Outcome.FAIL), (Verdict.NEEDS_INFO, Outcome.INCOMPLETE)
HEADS = {
    "harmless": (Verdict.PASS, Outcome.PASS, ()),
    "regressed": (*FAILS, ("scale::tail_tile",)),
    "skipped": (*OPEN, ()),
    "drifted": (*FAILS, ("array:scale",)),
    "rewired": (*FAILS, ("scale::tail_tile",)),
    "untested": (*OPEN, ()),
    "reblessed": (*OPEN, ()),
    "docs": (Verdict.NA, Outcome.PASS, ()),
}


def check(head, review):
    regressed = tuple(name for job in review.jobs for name in job.regressed)
    assert (review.item("G.1").verdict, review.outcome, regressed) == HEADS[head], review.jobs
    assert len(review.jobs) == (head != "docs")
    if head not in ("docs", "skipped"):
        assert review.jobs[0].preexisting == ("scale::broken_before",)
