"""Run a rule by its registered name, on a change in memory."""

import random
import string
from dataclasses import replace

from graders.change import FileChange
from graders.rules.run import run_rule
from tests.builders import make_checklist, make_item, make_task

ONE_FILE = {"a.py": "value = 1\n"}


def judge(name, change, /, item=None, checklist=None, **params):
    """`item` and `checklist` hold further fields of each."""
    made = make_item(rule=name, params=params, **(item or {}))
    return run_rule(make_task(change, made, make_checklist(made, **(checklist or {}))), name, {})


def places(judgement):
    return [(defect.citation.path, defect.citation.line) for defect in judgement.defects]


def lines(judgement):
    return [line for _, line in places(judgement)]


def as_patch(change):
    return replace(change, base=None, head=None, base_tree=None, head_tree=None)


def with_unread(change, path):
    return replace(change, files=(*change.files, FileChange(path, "modified", unread="larger than 8 MiB")))


def noise(length, alphabet=string.ascii_letters + string.digits, seed=1):
    """Made as the tests run, so that the repository holds nothing that looks like a credential."""
    return "".join(random.Random(seed).choices(alphabet, k=length))
