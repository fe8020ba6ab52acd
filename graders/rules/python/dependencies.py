"""`forbid-dependencies`: a package does not become a required dependency in pyproject.toml."""

import re
import tomllib
from dataclasses import replace

from pydantic import Field

from graders.rules.params import FileParams, SomeWords
from graders.rules.rule import Rule, RuleTask
from graders.rules.search import Search, whole_text
from graders.rules.wording import listing
from graders.verdicts import Defect, Judgement

_NAME = re.compile(r"[A-Za-z0-9][\w.-]*")


class Params(FileParams):
    packages: SomeWords = Field(description="Distributions that may be optional dependencies only.")


def check(task: RuleTask, params: Params) -> Judgement:
    search = Search.of(task, params.paths, suffixes=(".toml",))
    search = replace(search, files=tuple(file for file in search.files if file.path.endswith("pyproject.toml")))
    defects, undecided = [], []
    for file in search.files:
        before, after = (_required(whole_text(task.change, file, side)) for side in ("LEFT", "RIGHT"))
        for package in map(_normal, params.packages):
            lines = [line for line in file.added if package in map(_normal, _NAME.findall(line.text.partition("#")[0]))]
            if after is None and lines:
                undecided.append(f"`{file.path}` is not whole, valid TOML here, so `{package}` may be required.")
            elif after and package in after and package not in (before or ()):
                defect = Defect(
                    message=f"`{package}` becomes a required dependency.",
                    citation=task.cite.line(file, lines[0]) if lines else task.cite.file(file),
                    fix="List it under `[project.optional-dependencies]`.",
                    subject=package,
                )
                defects.append(defect)
    return search.conclude(defects, f"No new requirement of {listing(params.packages)}", undecided)


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _required(text: str | None) -> set[str] | None:
    try:
        document = None if text is None else tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        return None
    if document is None:
        return None
    requirements: list[object] = []
    match document:
        case {"project": {"dependencies": list(listed)}}:
            requirements = listed
        case {"tool": {"poetry": {"dependencies": dict(table)}}}:
            requirements = [name for name, spec in table.items() if not (type(spec) is dict and spec.get("optional"))]
    return {_normal(name[0]) for requirement in requirements if (name := _NAME.search(str(requirement)))}


RULE = Rule(Params, check)
