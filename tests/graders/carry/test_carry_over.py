import pytest

from graders.change import Comment
from graders.engine import grade
from graders.model.setup import ModelSetup
from graders.review import Review
from graders.waivers import unwaive, waive
from tests.builders import make_change, make_checklist, make_item
from tests.fakes.model import fails, needs_info_for_all, passes_all, verdict

BASE = "".join(f"base_{n} = {n}\n" for n in range(30))
FORBID = make_item("R.1", rule="forbid", params={"pattern": "debug"}, severity="BLOCKER")


class Pull:
    """A pull request that adds lines to one file, reviewed push by push."""

    def __init__(self, model, *items):
        self.model, self.items, self.review = model, items or (make_item(),), None

    def push(self, *lines, answer=None, above="", path="a.py", setup=None, full=False, **pull):
        self.model.answer = answer or self.model.answer
        self.model.requests.clear()
        after = {path: above + BASE + "".join(f"{line}\n" for line in lines)}
        change = make_change({"a.py": above + BASE}, after, {"a.py": path} if path != "a.py" else {}, **pull)
        previous = self.review and Review.model_validate_json(self.review.model_dump_json())
        setup = setup or ModelSetup(self.model.name)
        self.review = grade(change, make_checklist(*self.items), previous=previous, model=setup, full=full)
        return self.review

    @property
    def verdict(self):
        return self.review.items[0].verdict

    @property
    def findings(self):
        return [(finding.status, finding.citation.quote) for finding in self.review.findings]

    @property
    def asked(self):
        return [item for request in self.model.requests for item in request.items]


@pytest.fixture
def pull(model):
    return Pull(model)


def test_a_rebase_costs_no_call_and_moves_citations(pull):
    """Pitfall: two open findings, then a rebase that changes nothing."""
    before = pull.push("bad(1)", "fine()", "bad(1)", answer=fails("A.1", "bad"))
    after = pull.push("bad(1)", "fine()", "bad(1)", above="licence = 1\n" * 2)
    assert (pull.asked, after.items[0].carried) == ([], True)
    assert [(one.key, one.citation.line + 2) for one in before.findings] == [
        (one.key, one.citation.line) for one in after.findings
    ]
    assert pull.findings == [("open", "bad(1)")] * 2


def test_a_pass_on_context_that_the_base_changed_is_still_carried(model):
    model.answer = lambda _: [verdict("A.1", "PASS", {"path": "a.py", "side": "RIGHT", "line": 1, "quote": "old = 1"})]
    checklist, setup = make_checklist(make_item()), ModelSetup(model.name)
    first = grade(make_change({"a.py": "old = 1\n"}, {"a.py": "old = 1\nadded = 2\n"}), checklist, model=setup)
    rebased = make_change({"a.py": "new = 1\n"}, {"a.py": "new = 1\nadded = 2\n"})
    (item,) = grade(rebased, checklist, model=setup, previous=first).items
    assert (item.verdict, item.citations[0].quote, len(model.requests)) == ("PASS", "added = 2", 1)


def test_a_new_title_asks_only_the_items_that_read_it(model):
    pull = Pull(model, make_item("A.1"), make_item("A.2", reads=["title"]))
    pull.push("fine()", title="One")
    pull.push("fine()", title="Two")
    assert pull.asked == ["A.2"]


@pytest.mark.parametrize("answer", [needs_info_for_all, fails("A.1", "first")])
def test_an_answer_that_cites_nothing_new_does_not_flip_a_verdict(pull, answer):
    pull.push("first()")
    pull.push("first()", "second()", answer=answer)
    assert (pull.verdict, pull.asked) == ("PASS", ["A.1"])


def test_an_upheld_blocker_gets_through_on_an_old_line(model):
    pull = Pull(model, make_item(severity="BLOCKER"))
    pull.push("first()")
    assert pull.push("first()", "second()", answer=fails("A.1", "first")).outcome == "FAIL"


def test_a_fail_on_a_new_line_gets_through_and_an_unrepeated_finding_stays(pull):
    pull.push("bad(1)", answer=fails("A.1", "bad(1)"))
    pull.push("bad(1)", "bad(2)", answer=fails("A.1", "bad(2)"))
    assert pull.findings == [("open", "bad(1)"), ("new", "bad(2)")]


def test_deleting_a_line_that_the_pull_request_had_added_can_cause_a_fail(pull):
    pull.push("first()", "guard()", "use()")
    pull.push("first()", "use()", answer=fails("A.1", "use"))
    assert pull.findings == [("new", "use()")]


def test_the_new_verdict_counts_when_the_old_citation_is_gone(pull):
    pull.push("bad(1)", answer=fails("A.1", "bad"))
    pull.push("other()", answer=needs_info_for_all)
    assert (pull.verdict, pull.findings) == ("NEEDS-INFO", [("resolved", "bad(1)")])


def test_a_question_does_not_resolve_a_finding_whose_line_stands(pull):
    pull.push("bad(1)", answer=fails("A.1", "bad"))
    pull.push("bad(1)", answer=needs_info_for_all, full=True)
    assert (pull.verdict, pull.findings) == ("NEEDS-INFO", [("open", "bad(1)")])


def test_a_fix_on_another_line_resolves_a_finding(pull):
    pull.push("bad(1)", answer=fails("A.1", "bad"))
    pull.push("guard()", "bad(1)", answer=passes_all)
    assert pull.findings == [("resolved", "bad(1)")]


def test_in_an_outage_findings_stay_open_and_the_item_is_graded_afresh_later(pull):
    key = pull.push("bad(1)", answer=fails("A.1", "bad")).findings[0].key
    pull.model.fail_with = 401
    pull.push("more()", "bad(1)")
    assert (pull.verdict, pull.findings) == ("UNGRADED", [("open", "bad(1)")])
    pull.model.fail_with = None
    assert [(one.key, one.status) for one in pull.push("more()", "bad(1)").findings] == [(key, "open")]


def test_a_key_survives_a_rename_and_new_wording(pull):
    key = pull.push("bad(1)", answer=fails("A.1", "bad")).findings[0].key
    review = pull.push("new()", "bad(1)", path="b.py", answer=fails("A.1", "bad", evidence="Other words."), full=True)
    assert [(one.key, one.status, one.citation.path) for one in review.findings] == [(key, "open", "b.py")]


def test_a_key_survives_the_rename_of_a_file_that_the_pull_request_added():
    checklist, text = make_checklist(FORBID), "one = 1\ntwo = 2\ndebug()\n"
    first = grade(make_change({}, {"a.py": text}), checklist)
    (finding,) = grade(make_change({}, {"b.py": f"zero = 0\n{text}"}), checklist, previous=first).findings
    assert (finding.key, finding.status) == (first.findings[0].key, "open")


def test_a_finding_that_returns_has_its_old_key(model):
    pull = Pull(model, FORBID)
    key = pull.push("debug()").findings[0].key
    assert pull.push("fine()").since.resolved == (key,)
    assert pull.push("finer()").findings == ()
    assert [(one.key, one.status) for one in pull.push("finer()", "debug()").findings] == [(key, "new")]


def test_grading_one_commit_again_keeps_its_story(model):
    pull = Pull(model, FORBID)
    pull.push("debug(1)")
    since = pull.push("debug(2)").since
    assert pull.push("debug(2)", title="Edited").since == since


@pytest.mark.parametrize("how", [{"full": True}, {"setup": ModelSetup("openai-chat:other")}])
def test_a_full_review_or_another_model_grades_afresh(pull, how):
    pull.push("first()")
    pull.push("first()", answer=needs_info_for_all, **how)
    assert pull.verdict == "NEEDS-INFO"


def test_an_answer_regrades_its_item_alone_and_can_be_cited(model):
    pull = Pull(model, make_item("A.1"), make_item("A.2"))
    pull.push("first()", answer=needs_info_for_all, comments=())
    comments = (Comment("1", "author", "It warms the cache.", answers=("A.1",)),)
    cites_it = [verdict("A.1", "PASS", {"field": "comments", "quote": "warms the cache"})]
    pull.push("first()", answer=lambda _: cites_it, comments=comments)
    assert (pull.verdict, pull.asked) == ("PASS", ["A.1"])
    pull.push("first()", comments=comments)
    assert (pull.verdict, pull.asked) == ("PASS", [])


def test_a_withheld_model_still_carries(pull):
    draft = ModelSetup(pull.model.name, withheld="This is a draft.")
    pull.push("first()")
    assert pull.push("first()", setup=draft).outcome == "PASS"
    assert pull.push("second()", setup=draft).items[0].evidence == "This is a draft."
    assert pull.asked == []


def test_a_small_push_to_a_large_pull_request_costs_under_a_fifth(pull):
    lines = [f"value_{n} = compute({n}, 'with some arguments')" for n in range(1500)]
    first = pull.push(*lines).usage.input_tokens
    lines[700] = "value_700 = None"
    assert pull.push(*lines).usage.input_tokens < first / 5
    assert "*|value_700 = None" in pull.model.requests[0].text


def test_a_waiver_survives_pushes_and_covers_only_what_existed(model):
    pull = Pull(model, FORBID)
    pull.review = waive(pull.push("debug(1)"), "R.1", by="maintainer", reason="Needed.")
    assert pull.push("fine()", "debug(1)").outcome == "PASS"
    assert pull.push("fine()", "debug(1)", "debug(2)").outcome == "FAIL"
    assert pull.findings == [("waived", "debug(1)"), ("new", "debug(2)")]
    assert len(unwaive(pull.review, "R.1").open_findings()) == 2


def test_a_waiver_lifts_a_blocking_question_but_no_later_finding(model):
    pull = Pull(model, make_item(severity="BLOCKER"))
    assert pull.push("first()", answer=needs_info_for_all).outcome == "INCOMPLETE"
    pull.review = waive(pull.review, "A.1", by="maintainer", reason="Known.")
    assert pull.review.outcome == "PASS"
    assert pull.push("first()", "bad()", answer=fails("A.1", "bad")).outcome == "FAIL"
