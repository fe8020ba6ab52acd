"""`title`: the title has the agreed length and form."""

from typing import Self

from pydantic import Field, model_validator

from checklist.base import Strict
from checklist.matching import any_pattern
from graders.rules.params import Patterns
from graders.rules.rule import Rule, RuleTask
from graders.rules.wording import count, listing
from graders.verdicts import Defect, Judgement, failed, passed


class Params(Strict):
    min_length: int = Field(1, ge=0, description="In characters.")
    max_length: int | None = Field(None, ge=1, description="In characters.")
    pattern: Patterns = Field((), description="The title must match one of these.")
    form: str = Field("", description="The usual form, as shown to an author.")

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.max_length and self.max_length < self.min_length:
            raise ValueError("max_length is below min_length")
        return self


def check(task: RuleTask, params: Params) -> Judgement:
    title, citation = (task.change.pull.title or "").strip(), task.cite.field("title")
    length = count(len(title), "character")
    faults: dict[str, str] = {}
    if len(title) < params.min_length:
        faults[f"has {length}, under the minimum of {params.min_length}"] = "say more of what the change does"
    if params.max_length and len(title) > params.max_length:
        excess = count(len(title) - params.max_length, "character")
        faults[f"has {length}, over the limit of {params.max_length}"] = f"shorten it by at least {excess}"
    if params.pattern and not any_pattern(params.pattern).search(title):
        form = f"`{params.form}`" if params.form else "the agreed form"
        faults[f"does not have {'the form ' * bool(params.form)}{form}"] = f"make it match {listing(params.pattern)}"
    if not faults:
        return passed("rule", f"The title has {length} and an accepted form.", citation)
    message, fix = f"The title {' and '.join(faults)}.", f"Edit the title: {', and '.join(faults.values())}."
    return failed("rule", Defect(message=message, citation=citation, fix=fix, subject="title"))


RULE = Rule(Params, check, needs=("title",))
