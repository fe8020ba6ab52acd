import pytest

from graders.rules.stale import RULE
from tests.builders import run_rule
from tests.cases import partial_tile


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    return partial_tile.build(tmp_path_factory.mktemp("partial_tile"))


def test_the_first_push_breaks_the_test_that_provokes_the_reworded_message(repo):
    [defect] = run_rule(RULE, repo.change("base", "push1")).defects
    assert [(place.path, place.line) for place in defect.related] == [
        (f"{partial_tile.ROOT}/{partial_tile.BROKEN}", 10)
    ]
    assert (defect.citation.side, defect.severity) == ("LEFT", None)
    assert "ragged is not supported with sliding_window" in defect.citation.quote
    assert defect.related[0].note == "now sliding_window takes whole tiles only: …"


@pytest.mark.parametrize(("base", "head"), [("base", "push2"), ("base2", "rebased"), ("base2", "merged")])
def test_the_repair_leaves_nothing(repo, base, head):
    assert run_rule(RULE, repo.change(base, head)).verdict == "PASS"
