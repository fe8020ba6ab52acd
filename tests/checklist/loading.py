"""Load checklists from text, with the real rules."""

import textwrap

import pytest

from app.checklists import RULE_PARAMETERS
from checklist.loader import ChecklistError, load


def loaded(text, files=None, origin="team.yml"):
    files = {name: textwrap.dedent(content).encode() for name, content in (files or {}).items()}
    content = textwrap.dedent(text).lstrip("\n") if isinstance(text, str) else text
    return load(content, name="team", origin=origin, read=files.get, rules=RULE_PARAMETERS)


def refusal(text, files=None, origin="team.yml"):
    with pytest.raises(ChecklistError) as raised:
        loaded(text, files, origin)
    return str(raised.value)


def with_item(*lines, top=""):
    """A checklist of one item, K.1. The first of `lines` is line 6."""
    keys = "".join(f"        {line}\n" for line in lines)
    return f"sections:\n  - id: K\n    items:\n      - id: K.1\n        text: It holds.\n{keys}{top}"


def by_id(checklist):
    return {item.id: item for item in checklist.items()}
