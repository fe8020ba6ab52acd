"""Which finding is which, and what counts as changed, where lines repeat, leave the diff or move between names."""

import pytest

from graders.engine import grade
from graders.model.setup import ModelSetup
from graders.waivers import waive
from tests.builders import make_change, make_checklist, make_item
from tests.fakes.model import fails, needs_info_for_all, passes_all, verdict

BASE = [f"base_{n} = {n}\n" for n in range(40)]
FORBID = make_checklist(make_item(rule="forbid", params={"pattern": "debug"}, severity="BLOCKER"))


def adding(lines, path="a.py", base_path="a.py", above=(), more=None):
    """A change that puts each of `lines` before the base's line of that index."""
    after = [f"{lines[index]}\n{line}" if index in lines else line for index, line in enumerate(BASE)]
    renames = {base_path: path} if path != base_path else {}
    files = {path: "".join([*above, *after])} | (more or {})
    return make_change({base_path: "".join([*above, *BASE])}, files, renames)


def cite(line, quote):
    return {"path": "a.py", "side": "RIGHT", "line": line, "quote": quote}


@pytest.fixture
def ask(model):
    def ask(change, answer, previous=None, **options):
        model.answer = answer
        checklist = make_checklist(make_item())
        return grade(change, checklist, previous=previous, model=ModelSetup(model.name), **options)

    return ask


@pytest.mark.parametrize("above", [(), ["licence = 1\n"] * 25])
def test_of_two_equal_lines_the_one_that_went_is_resolved(above):
    first = grade(adding({5: "debug()", 30: "debug()"}), FORBID)
    upper, lower = (finding.key for finding in first.findings)
    second = grade(adding({30: "debug()"}, above=above), FORBID, previous=first)
    assert {finding.key: finding.status for finding in second.findings} == {upper: "resolved", lower: "open"}


def test_a_waiver_stays_with_its_line_when_an_equal_one_is_added_above():
    waived = waive(grade(adding({30: "debug()"}), FORBID), "A.1", by="maintainer", reason="Needed.")
    second = grade(adding({5: "debug()", 30: "debug()"}), FORBID, previous=waived)
    assert [(one.citation.line, one.status) for one in second.findings] == [(6, "new"), (32, "waived")]


def test_a_fail_is_not_resolved_because_its_twin_line_went(ask):
    first = ask(adding({5: "load(p)", 30: "load(p)"}), lambda _: [verdict("A.1", "FAIL", cite(32, "load(p)"))])
    second = ask(adding({30: "load(p)"}), needs_info_for_all, first)
    assert [(one.citation.line, one.status) for one in second.findings] == [(31, "open")]


@pytest.mark.parametrize("other", ["worse(2)", "bad(1)"])
def test_a_waiver_does_not_spread_to_a_neighbouring_line(ask, other):
    waived = waive(ask(adding({5: "bad(1)"}), fails("A.1", "bad")), "A.1", by="maintainer", reason="Known.")
    second = ask(adding({5: "bad(1)", 6: other}), lambda _: [verdict("A.1", "FAIL", cite(8, other))], waived, full=True)
    assert [one.citation.line for one in second.open_findings()] == [8]


def test_a_line_that_leaves_the_diff_is_no_cause_to_fail_a_distant_one(ask):
    first = ask(adding({5: "first()", 30: "second()"}), passes_all)
    assert ask(adding({5: "first()"}), fails("A.1", "first"), first).items[0].verdict == "PASS"


def test_a_fail_counts_if_any_of_its_citations_is_new(ask):
    first = ask(adding({5: "use(size)"}), passes_all)
    failing = [verdict("A.1", "FAIL", cite(6, "use(size)"), cite(32, "size = None"))]
    second = ask(adding({5: "use(size)", 30: "size = None"}), lambda _: failing, first)
    assert [one.citation.line for one in second.findings] == [6]
    rebased = ask(adding({5: "use(size)", 30: "size = None"}, above=["top = 1\n"]), passes_all, second)
    assert [one.line for one in rebased.items[0].citations] == [7, 33]


def test_a_pass_does_not_outlive_a_push_that_cannot_be_read(ask):
    first = ask(adding({5: "first()"}), passes_all)
    second = ask(adding({5: "first()"}, more={"b.py": "x" * 30_000}), passes_all, first)
    assert (second.items[0].verdict, second.items[0].cause) == ("NEEDS-INFO", "no-evidence")
    assert ask(adding({5: "first()"}), passes_all, second).items[0].verdict == "PASS"


def test_a_finding_that_returns_after_a_rename_has_its_old_key():
    review = grade(make_change({}, {"a.py": "one = 1\ntwo = 2\ndebug()\n"}), FORBID)
    key = review.findings[0].key
    for path, last in (("a.py", ""), ("b.py", ""), ("b.py", "three = 3\n"), ("b.py", "debug()\n")):
        review = grade(make_change({}, {path: f"one = 1\ntwo = 2\n{last}"}), FORBID, previous=review)
    assert [(one.key, one.status) for one in review.findings] == [(key, "new")]


def test_a_rebase_over_a_rename_in_the_base_costs_no_call(ask):
    first = ask(adding({5: "bad(1)"}), fails("A.1", "bad"))
    moved = adding({5: "bad(1)"}, path="b.py", base_path="b.py")
    second = ask(moved, needs_info_for_all, first)
    assert [(one.key, one.citation.path) for one in second.findings] == [(first.findings[0].key, "b.py")]
    assert second.usage.model_calls == ask(moved, needs_info_for_all, second).usage.model_calls == 0


def test_the_same_edit_made_in_another_file_is_asked_about(ask):
    before = {"a.py": "one = 1\n", "b.py": "two = 2\n"}
    first = ask(make_change(before, {"a.py": "one = 1\nreset()\n"}), passes_all)
    assert ask(make_change(before, {"b.py": "two = 2\nreset()\n"}), passes_all, first).usage.model_calls == 1


def test_a_disputed_fail_does_not_ride_on_another_part_of_a_split_change(model):
    checklist, setup = make_checklist(make_item()), ModelSetup(model.name, prompt_characters=150)
    first = grade(adding({5: "first()"}), checklist, model=setup)

    def answer(request):
        if "|bad()" in request.text:
            return fails("A.1", "bad")(request)
        old_line = "|first()" in request.text and not request.is_second_opinion
        return [verdict("A.1", "FAIL", cite(6, "first()"))] if old_line else [verdict("A.1", "N/A")]

    model.answer = answer
    second = grade(adding({5: "first()"}, more={"b.py": "bad()\n"}), checklist, model=setup, previous=first)
    assert [one.citation.quote for one in second.findings] == ["bad()"]


def test_a_key_stays_with_its_line_when_one_equal_line_goes_and_another_comes():
    first = grade(adding({5: "debug()", 20: "debug()"}), FORBID)
    second = grade(adding({20: "debug()", 35: "debug()"}), FORBID, previous=first)
    assert second.findings[0].key == first.findings[1].key
