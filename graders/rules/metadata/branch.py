"""`branch-name`: the head branch has an accepted form."""

from typing import Self

from pydantic import Field, model_validator

from checklist.base import Strict
from checklist.matching import any_pattern
from graders.rules.params import Patterns, Words
from graders.rules.rule import Rule, RuleTask
from graders.rules.wording import listing
from graders.verdicts import Defect, Judgement, failed, passed


class Params(Strict):
    pattern: Patterns = Field((), description="The name must match one of these.")
    segments: Words = Field((), description="Each must be a whole part of the name, between slashes.")
    not_segments: Words = Field((), description="None may be a whole part of the name.")
    form: str = Field("", description="The usual form, as shown to an author.")

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        if not (self.pattern or self.segments or self.not_segments):
            raise ValueError("give pattern, segments or not_segments")
        return self


def check(task: RuleTask, params: Params) -> Judgement:
    branch, citation = task.change.pull.branch or "", task.cite.field("branch")
    faults = _faults(branch, params)
    if not faults:
        return passed("rule", f"The branch `{branch}` has an accepted form.", citation)
    expected = f" The expected form is `{params.form}`." if params.form else ""
    name = _proposal(branch, params)
    if task.change.pull.number is None:
        fix = f"Before you open a pull request, rename the branch to {name}."
    else:
        fix = f"Keep this branch, since renaming it closes the pull request. Next time, use {name}."
    message = f"The branch `{branch}` {' and '.join(faults)}.{expected}"
    return failed("rule", Defect(message=message, citation=citation, fix=fix, subject="branch name"))


def _faults(branch: str, params: Params) -> list[str]:
    parts = branch.split("/")
    faults = [f"has no `{segment}` segment" for segment in params.segments if segment not in parts]
    faults += [f"has a `{segment}` segment" for segment in params.not_segments if segment in parts]
    if params.pattern and not any_pattern(params.pattern).search(branch):
        faults.append("has none of the accepted forms" if params.form else f"does not match {listing(params.pattern)}")
    return faults


def _proposal(branch: str, params: Params) -> str:
    """The author's own name put right where that is enough, else the general form."""
    parts = [part for part in branch.split("/") if part not in params.not_segments]
    missing = [segment for segment in params.segments if segment not in parts]
    mended = "/".join([*parts[:-1], *missing, *parts[-1:]])
    fits_form = not params.form or mended.partition("/")[0] == params.form.partition("/")[0]
    if mended and fits_form and not _faults(mended, params):
        return f"a name such as `{mended}`"
    return f"a name of the form `{params.form}`" if params.form else "a name of an accepted form"


RULE = Rule(Params, check, needs=("branch",))
