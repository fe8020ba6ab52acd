"""`dropped-warning-flag`: the build warns about less than it did, and nobody says so."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from checklist.matching import glob_matcher
from graders.change import FileChange, Line
from graders.rules.leads.lead import Lead, conclude, mentions, sentences
from graders.rules.lexing import without_comments
from graders.rules.params import FileParams
from graders.rules.rule import Rule, RuleTask
from graders.rules.search import Search
from graders.verdicts import Judgement

_BUILD_FILES = (
    "**/{CMakeLists.txt,CMakePresets.json,Makefile*,meson.build,BUILD*,.bazelrc,configure.ac,Dockerfile*}",
    "**/*.{cmake,mk,bzl,gn,gni,gyp,toml,cfg,py,sh,yml,yaml}",
)
_FLAG = re.compile(r"(?<![\w/-])(?:-W(?![lap],)[a-z][\w=+-]+|-pedantic(?:-errors)?|/W[34X])(?![\w/])")
_SAYS_SO = re.compile(r"(?is)(?=.*\bwarnings?\b).*\b(remov|drop|disabl|silenc|suppress|relax|ignor|quiet|turn)")


def check(task: RuleTask, params: FileParams) -> Judgement:
    search, is_build_file = Search.of(task, params.paths), glob_matcher(_BUILD_FILES)
    search = replace(search, unread=tuple(file for file in search.unread if is_build_file(file.path)))
    build_files = [file for file in task.change.files if is_build_file(file.path)]
    added, removed = list(_flags(build_files, "+")), list(_flags(build_files, "-"))
    gain = Counter(flag for flag, _, _ in added)
    gain.subtract(flag for flag, _, _ in removed)  # a flag that moves, even to another file, is not dropped
    weakened = [use for use in removed if gain[use[0]] < 0 and not use[0].startswith("-Wno-")]
    weakened += [use for use in added if gain[use[0]] > 0 and use[0].startswith("-Wno-")]
    said = sentences(task.change.pull)
    leads = [
        Lead(file, line, f"`{flag}` is {'added' if line.kind == '+' else 'dropped'}, so the build warns about less.")
        for flag, file, line in weakened
        if file.status != "added"
        and file in search.files
        and not any(mentions(sentence, flag.lstrip("-")) or _SAYS_SO.match(sentence) for sentence in said)
    ]
    return conclude(search, leads, "No warning flag is dropped or switched off unannounced.")


def _flags(files: Iterable[FileChange], kind: str) -> Iterator[tuple[str, FileChange, Line]]:
    for file in files:
        for line in file.changed:
            if line.kind == kind and _FLAG.search(line.text):
                yield from ((flag, file, line) for flag in _FLAG.findall(without_comments(line.text, file.path)))


RULE = Rule(FileParams, check)
