"""Decide which model items are carried, asked again or graded afresh, and whether a new answer replaces the old."""

from collections.abc import Callable
from dataclasses import replace

from checklist.model import Severity
from graders.carry.delta import Delta
from graders.change import FileChange
from graders.memory import FileMemory, Memory, ModelMemory, digest
from graders.model.question import Earlier, Question
from graders.verdicts import Citation, Defect, Judgement, LineCitation, Verdict, failed


class Carrier:
    def __init__(self, memory: Memory, delta: Delta, model: str, *, full: bool) -> None:
        self._memory, self._delta, self._model, self._full = memory, delta, model, full
        self._bits = {file: 1 << index for index, file in enumerate(delta.files)}

    def carried(self, question: Question) -> Judgement | None:
        """The old verdict, if nothing that it rests on has changed."""
        old = self._usable(question)
        if old is None or old.evidence != self._evidence(question, self._delta.as_last_named):
            return None
        moved = self._moved(old.judgement)
        if moved is None and old.judgement.verdict is Verdict.PASS:  # it cited context that the base has since changed
            moved = old.judgement.but(citations=(question.task.scope_citation(),))
        return moved and moved.but(carried=True)

    def with_history(self, question: Question) -> Question:
        """The question with its old verdict and what changed, unless it has to be graded afresh."""
        old = self._usable(question)
        # Where nothing was established, what changed since is not enough to go on.
        if old is None or (old.judgement.cause == "no-evidence" and not old.judgement.citations):
            return question
        mask, scope = int(old.scope, 16), question.task.scope.files
        before = {
            one.path: self._delta.file_now(one.path) for at, one in enumerate(self._memory.files) if mask >> at & 1
        }
        seen, in_scope = set(before.values()), set(scope)
        failing = old.judgement.verdict is Verdict.FAIL
        earlier = Earlier(
            judgement=self._moved(old.judgement) or old.judgement,
            fresh={
                file: self._delta.fresh_lines(file) if file in seen else frozenset(file.changed)
                for file in scope
                if file not in seen or self._delta.file_changed(file)
            },
            fields=tuple(name for name in question.reads if self._delta.field_changed(name)),
            dropped=tuple(path for path, file in before.items() if file not in in_scope),
            gone=tuple(one.quote for one in old.judgement.citations if not self._delta.move(one, failing=failing)),
        )
        return replace(question, earlier=earlier)

    def would_count(self, question: Question, new: Judgement) -> bool:
        """Whether an answer has a cause to replace the old verdict."""
        if question.earlier is None or new.verdict is Verdict.UNGRADED:
            return True
        old = self._memory.model[question.id].judgement
        standing = self._moved(old)
        if standing is None or not standing.citations:
            return True
        if new.verdict is Verdict.FAIL and question.task.item.severity is Severity.BLOCKER:
            return True
        return any(self._is_fresh(question.earlier, citation) for citation in new.citations)

    def settle(self, question: Question, new: Judgement) -> Judgement:
        if question.earlier is None:
            return new
        standing = self._moved(self._memory.model[question.id].judgement)
        if standing is None:
            return new
        if not self.would_count(question, new) or (standing.defects and new.cause == "disputed"):
            return standing.but(carried=True)
        if new.verdict is not Verdict.FAIL:
            return new
        # A finding that the answer leaves out stays open while its line stands: only a PASS says that it was fixed.
        places = {defect.citation.place for defect in new.defects}
        kept = [one for one in standing.defects if one.citation.place not in places]
        return failed("model", *kept, *new.defects)

    def remember(self, question: Question, judgement: Judgement, *, complete: bool) -> ModelMemory:
        return ModelMemory(
            question=self._wording(question) if complete else "",
            evidence=self._evidence(question, self._delta.files.__getitem__),
            scope=f"{sum(self._bits[file] for file in question.task.scope.files):x}",
            answers=tuple(_answers(question)),
            judgement=judgement.but(carried=False),
        )

    def _usable(self, question: Question) -> ModelMemory | None:
        old = self._memory.model.get(question.id)
        if self._full or old is None or old.question != self._wording(question):
            return None
        return old if set(_answers(question)) <= set(old.answers) else None

    def _wording(self, question: Question) -> str:
        item = question.task.item
        return digest(item.text, item.guidance, question.claimed, self._model)

    def _evidence(self, question: Question, memory_of: Callable[[FileChange], FileMemory]) -> str:
        files = sorted(memory_of(file).identity for file in question.task.scope.files)
        return digest(*files, *((name, self._delta.fields.get(name)) for name in question.reads))

    def _moved(self, old: Judgement) -> Judgement | None:
        """The verdict on what is left of its citations; None if it needs one and none is left."""
        if old.verdict is Verdict.FAIL:
            defects = [defect for one in old.defects if (defect := self._moved_defect(one))]
            return failed("model", *defects) if defects else None
        citations = tuple(moved for one in old.citations if (moved := self._delta.move(one, failing=False)))
        return old.but(citations=citations) if citations or old.verdict is not Verdict.PASS else None

    def _moved_defect(self, old: Defect) -> Defect | None:
        citation, *support = (self._delta.move(one, failing=True) for one in (old.citation, *old.support))
        return old.but(citation=citation, support=tuple(filter(None, support))) if citation else None

    def _is_fresh(self, earlier: Earlier, citation: Citation) -> bool:
        if not isinstance(citation, LineCitation):
            return citation.field in earlier.fields
        file = self._delta.change.file(citation.path)
        newly_in_scope = file is not None and file.line_at(citation.side, citation.line) in earlier.fresh.get(file, ())
        return newly_in_scope or self._delta.touches(citation)


def _answers(question: Question) -> list[str]:
    return [comment.id for comment in question.replies]
