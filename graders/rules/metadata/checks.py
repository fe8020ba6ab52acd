"""`check-passed`: someone else's check has succeeded on the head commit."""

import re

from pydantic import Field

from checklist.base import Strict
from graders.rules.rule import Rule, RuleTask
from graders.verdicts import Defect, Judgement, failed, needs_info, passed

_FAILED = ("failure", "error", "timed_out", "startup_failure")


class Params(Strict):
    name: str = Field(min_length=1, description="The name of a check run or commit status.")


def check(task: RuleTask, params: Params) -> Judgement:
    # GitHub shows a job as `workflow / job (matrix values)`.
    named = re.compile(rf"(.* / )?{re.escape(params.name)}( \(.*\))?( / .*)?", re.IGNORECASE)
    runs = [run for run in task.change.pull.checks or () if named.fullmatch(run.name)]
    if not runs:
        return needs_info("rule", "no-evidence", f"The check `{params.name}` has not run on the head commit.")
    if bad := next((run for run in runs if run.state in _FAILED), None):
        defect = Defect(
            message=f"The check `{bad.name}` ended in {bad.state} on the head commit, and must succeed.",
            citation=task.cite.field("checks", str(bad)),
            fix=task.item.fix or "Read the check's log, fix what it reports, and push.",
            subject=params.name,
        )
        return failed("rule", defect)
    if undecided := next((run for run in runs if run.state != "success"), None):
        evidence = f"The check `{undecided.name}` has not succeeded: its state is {undecided.state}."
        return needs_info("rule", "no-evidence", evidence, task.cite.field("checks", str(undecided)))
    evidence = f"The check `{params.name}` succeeded on the head commit."
    return passed("rule", evidence, task.cite.field("checks", str(runs[0])))


RULE = Rule(Params, check, needs=("checks",))
