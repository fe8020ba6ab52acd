"""Rules about which files a change holds, whatever is in them."""

from pydantic import Field

from checklist.base import Strict
from checklist.matching import glob_matcher
from checklist.model import FileStatus
from graders.change import FileChange
from graders.rules.params import SomePaths
from graders.rules.rule import Rule, RuleTask
from graders.rules.search import files_in_scope
from graders.rules.wording import count, listing
from graders.verdicts import Defect, Judgement, failed, passed


class Forbidden(Strict):
    paths: SomePaths = Field(description="Globs of files that may not be committed, in any letter case.")
    status: tuple[FileStatus, ...] = Field(
        ("added", "modified", "renamed"), min_length=1, description="What may not happen to one."
    )
    fix: str | None = Field(None, description="What to tell the author. Default: the item's `fix`.")


def forbid_files(task: RuleTask, params: Forbidden) -> Judgement:
    matches = glob_matcher(tuple(glob.lower() for glob in params.paths))

    def is_forbidden(path: str) -> bool:
        name = task.checklist.relative(path)
        return name is not None and matches(name.lower())

    def offends(file: FileChange) -> bool:
        renamed_into = file.status == "renamed" and not is_forbidden(file.base_path)
        return is_forbidden(file.path) and (file.status in params.status or (renamed_into and "added" in params.status))

    defects = [
        Defect(
            message=f"`{file.path}` is {file.status}, and files of its kind are not allowed here.",
            citation=task.cite.file(file),
            fix=params.fix or task.item.fix or "Take it out of the change. If it holds a credential, revoke that.",
            subject="forbidden file",
        )
        for file in task.scope.files
        if offends(file)
    ]
    return task.conclude(defects, f"No forbidden kind among {count(len(task.scope.files), 'changed file')}.")


class Together(Strict):
    paths: SomePaths = Field(description="Globs of the files that may not change alone.")
    needs: SomePaths = Field(description="Globs of the files of which one must be added or edited with them.")
    what: str = Field("", description="What to call such a file, such as `a test`.")


def changed_together(task: RuleTask, params: Together) -> Judgement:
    is_companion = glob_matcher(params.needs)
    # A companion may lie outside the checklist's root, where `**/` globs can still name it.
    candidates = [file for file in task.change.files if is_companion(task.checklist.relative(file.path) or file.path)]
    companions = [file for file in candidates if file.status != "deleted"]
    sources = sorted(set(files_in_scope(task, params.paths)) - set(candidates), key=lambda file: file.path)
    what = params.what or f"a file that matches {listing(params.needs)}"
    if companions:
        evidence = f"The change adds or edits {what}: {listing(file.path for file in companions)}."
        return passed("rule", evidence, task.cite.examined(companions))
    if not sources:
        return task.conclude([], f"None of {count(len(task.scope.files), 'changed file')} calls for {what}.")
    defect = Defect(
        message=f"The change touches {listing(file.path for file in sources)}, but does not add or edit {what}.",
        citation=task.cite.examined(sources),
        fix=task.item.fix or f"Add or update {what} in this pull request.",
        subject=f"needs {what}",
    )
    return failed("rule", defect)


FORBID_FILES = Rule(Forbidden, forbid_files)
CHANGED_TOGETHER = Rule(Together, changed_together)
