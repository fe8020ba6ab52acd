"""Rules for items that bind the reviewer and not the change."""

from pydantic import Field

from checklist.base import Strict
from graders.rules.params import NoParams
from graders.rules.rule import Rule, RuleTask
from graders.verdicts import Judgement, needs_info, not_applicable


class Reason(Strict):
    reason: str = Field(min_length=1, description="Why no change can fail the item.")


def never_applies(_task: RuleTask, params: Reason) -> Judgement:
    return not_applicable("rule", params.reason)


def read_at_head(task: RuleTask, _params: NoParams) -> Judgement:
    if task.change.head and task.change.head_tree:
        return not_applicable("rule", f"Every file was read from the head commit, {task.change.head[:12]}.")
    return needs_info("rule", "no-evidence", "Only a patch was given, so no file was read from a commit.")


NOT_APPLICABLE = Rule(Reason, never_applies)
READ_AT_HEAD = Rule(NoParams, read_at_head)
