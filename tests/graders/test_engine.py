import pytest

from app.checklists import named_checklist
from checklist.base import Strict
from graders.change import PullRequest
from graders.engine import grade
from graders.model.setup import ModelSetup
from graders.outcome import in_progress, lacks_only_a_model
from graders.rules.registry import RULES
from graders.rules.rule import Rule
from tests.builders import make_change, make_checklist, make_item
from tests.cases import partial_tile
from tests.fakes.model import fails, needs_info_for_all

CHANGE = make_change({}, {"a.py": "debug(1)  # took 12 ms\nother(2)\n"})
PULL = PullRequest(partial_tile.TITLE, partial_tile.BODY, partial_tile.BRANCH, "develop")


def forbid(pattern="debug", **fields):
    return make_item(rule="forbid", params={"pattern": pattern}, **fields)


@pytest.fixture(scope="module")
def rocke(tmp_path_factory):
    repo, checklist = partial_tile.build(tmp_path_factory.mktemp("rocke")), named_checklist("rocke")

    def review(base, head, previous=None, model="openai-chat:fake"):
        setup = model and ModelSetup(model)
        return grade(repo.change(base, head, PULL), checklist, previous=previous, model=setup)

    return review


def test_the_rocke_example_takes_few_calls_and_fails_two_rules(rocke, model):
    review = rocke("base", "push2")
    assert (len(review.items), review.outcome) == (220, "PASS")
    assert [(item.id, item.severity) for item in review.items if item.verdict == "FAIL"] == [
        ("F.2", "HIGH"),
        ("F.3", "MEDIUM"),
    ]
    assert len(model.requests) <= 4
    assert review.item("G.3").evidence.startswith("Claimed in the description, not measured")


def test_no_verdict_flips_without_cause_over_a_pull_requests_life(rocke, model):
    first = rocke("base", "push1")
    model.answer = fails("G.4", "seqlen_q 1000 is not a multiple of block_m", otherwise=needs_info_for_all)
    review = rocke("base", "push2", first)
    flipped = {
        new.id: new.verdict for old, new in zip(first.items, review.items, strict=True) if old.verdict != new.verdict
    }
    assert flipped == {"E.13": "PASS", "G.4": "FAIL"}
    assert {one.item: one.status for one in review.findings} == {
        "E.13": "resolved",
        "F.2": "open",
        "F.3": "open",
        "G.4": "new",
    }
    for head in ("rebased", "merged"):
        before, review = review, rocke("base2", head, review)
        assert review.usage.model_calls == 0
        assert [item.verdict for item in review.items] == [item.verdict for item in before.items]


def test_with_no_model_rules_still_find_the_broken_test(rocke):
    review = rocke("base", "push1", model=None)
    (finding,) = (one for one in review.findings if one.item == "E.13")
    assert [place.path for place in finding.related] == [f"{partial_tile.ROOT}/{partial_tile.BROKEN}"]
    assert lacks_only_a_model(review)


@pytest.mark.parametrize(
    ("item", "options", "outcome"),
    [
        (forbid(severity="HIGH"), {}, "PASS"),
        (forbid(severity="HIGH"), {"fail_on": "MEDIUM"}, "FAIL"),
        (forbid(severity="BLOCKER", shadow=True), {}, "PASS"),
        (make_item(severity="LOW"), {}, "INCOMPLETE"),
        (forbid("absent", ask=True), {}, "INCOMPLETE"),
    ],
)
def test_outcomes(item, options, outcome):
    assert grade(CHANGE, make_checklist(item, **options)).outcome == outcome


def test_a_rules_fail_stands_and_the_model_adds_only_what_is_new(model):
    model.answer = fails("A.1", "(")
    review = grade(CHANGE, make_checklist(forbid(ask=True)), model=ModelSetup(model.name))
    assert [(finding.by, finding.citation.line) for finding in review.findings] == [("rule", 1), ("model", 2)]


def test_a_rules_leads_reach_the_model(model, monkeypatch):
    monkeypatch.setitem(
        RULES, "hint", Rule(Strict, lambda task, _: task.conclude([], "Looked.", ["b.py:3 may use it"]))
    )
    grade(CHANGE, make_checklist(make_item(rule="hint", ask=True)), model=ModelSetup(model.name))
    assert "| b.py:3 may use it" in model.requests[0].text


def test_a_rule_that_crashes_leaves_its_item_ungraded(monkeypatch):
    monkeypatch.setitem(RULES, "broken", Rule(Strict, lambda *_: 1 / 0))
    review = grade(CHANGE, make_checklist(make_item("B.1", rule="broken"), forbid()))
    assert [(item.verdict, item.cause) for item in review.items] == [("UNGRADED", "outage"), ("FAIL", None)]


def test_the_early_review_has_the_rules_findings_under_their_final_keys(model):
    early = []
    checklist = make_checklist(forbid(), make_item("B.1"))
    final = grade(CHANGE, checklist, model=ModelSetup(model.name), on_early=early.append)
    assert (in_progress(early[0]), in_progress(final)) == (True, False)
    assert early[0].findings == final.findings


def test_redacted_text_is_in_no_part_of_a_review(model):
    model.answer = fails("A.1", "debug", evidence="It took 12 ms.", fix="Drop 12 ms.", suggestion="# 12 ms")
    review = grade(CHANGE, make_checklist(make_item(), redact=[r"\d+ ms"]), model=ModelSetup(model.name))
    assert review.findings[0].message == "It took [redacted]."
    assert "12 ms" not in review.model_dump_json()


def test_labels_follow_paths():
    checklist = make_checklist(forbid(), labels={"python": ["**/*.py"], "docs": ["docs/"]})
    assert grade(CHANGE, checklist).labels == ("python",)
