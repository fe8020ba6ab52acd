"""What a grader is handed for one item in scope."""

from dataclasses import dataclass

from checklist.model import Checklist, Item
from graders.change import Change
from graders.citations import Citer
from graders.scope import Scope
from graders.verdicts import LineCitation


@dataclass(frozen=True, eq=False)
class Task:
    item: Item
    scope: Scope
    change: Change
    checklist: Checklist
    cite: Citer

    def scope_citation(self) -> LineCitation:
        """The line that put the item in scope."""
        return self.cite.line(*self.scope.trigger) if self.scope.trigger else self.cite.examined(self.scope.files)
