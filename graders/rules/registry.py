"""Every rule, by the name that a checklist gives under `rule`."""

from typing import Any

from graders.rules.rule import Rule

RULES: dict[str, Rule[Any]] = {}
