import pytest

from checklist.errors import InputError
from checklist.importer import import_checklist
from checklist.loader import load_pack
from checklist.model import Severity
from checklist.pairing import pair_up
from tests.checklist.loading import by_id, loaded

MASKS = "Every global load in a tail tile is masked."
OFFSETS = "Offsets into the page pool: computed in 64 bits # always"
STREAMS = "Kernels launch on the caller's current stream."
TESTS = "A bug fix comes with a regression test."


@pytest.fixture(scope="module")
def rocke():
    return load_pack("rocke")


def markdown(sections):
    return "".join(f"## {title}\n" + "".join(f"- [ ] {text}\n" for text in texts) for title, texts in sections.items())


def imported(sections, **options):
    return import_checklist(markdown(sections), "list.md", **options)


def texts(result):
    return {item.id: item.text for item in loaded(result.yaml).items()}


def test_the_yaml_is_the_same_checklist():
    text = markdown({"A. Kernels": [f"★ {MASKS}", OFFSETS, "no"], "C. Tests": [f"{TESTS}\n  > Not for docs."]})
    assert loaded(import_checklist(text, "list.md").yaml) == loaded(text, origin="list.md")


def test_ids_last_through_insertion_rewording_moving_and_removal():
    first = imported({"Kernels": [MASKS, OFFSETS, STREAMS], "Tests": [TESTS]})
    reworded = "Every global load or store in a tail tile must be masked."
    edited = {"Docs": ["The manual is current."], "Kernels": ["No printf.", reworded], "Tests": [OFFSETS, TESTS]}
    second = imported(edited, previous=first.yaml)
    assert texts(second) == {
        "C.1": "The manual is current.",
        "A.4": "No printf.",
        "A.1": reworded,
        "A.2": OFFSETS,
        "B.1": TESTS,
    }
    assert second.switched_off == ["A.3"]
    assert imported(edited, previous=second.yaml).yaml == second.yaml


def test_a_removed_items_id_is_never_reused():
    yaml = ""
    for items in ([MASKS, STREAMS], [MASKS], [MASKS, TESTS]):
        result = imported({"A. All": items}, previous=yaml)
        yaml = result.yaml
    assert texts(result) == {"A.1": MASKS, "A.3": TESTS}


def test_a_written_id_survives_a_complete_rewrite():
    first = imported({"A. All": [f"A.5 {MASKS}"]})
    assert texts(imported({"A. All": [TESTS, f"A.5 {STREAMS}"]}, previous=first.yaml)) == {"A.6": TESTS, "A.5": STREAMS}


def test_what_was_added_by_hand_is_kept():
    yaml = imported({"A. All": [MASKS]}).yaml + "        when: {paths: '**/*.hip'}  # kernels only\nfail_on: HIGH\n"
    again = imported({"A. All": [TESTS, MASKS]}, previous=yaml)
    checklist = loaded(again.yaml)
    assert by_id(checklist)["A.1"].when[0].paths == ("**/*.hip",)
    assert checklist.fail_on is Severity.HIGH and "# kernels only" in again.yaml


def test_a_whole_pack_in_another_order_matches_item_for_item(rocke):
    sections = {f"{one.id}. {one.title}": [f"Ours: {item.text}" for item in one.items[::-1]] for one in rocke.sections}
    result = imported(sections, pack=rocke)
    assert texts(result) == {item.id: f"Ours: {item.text}" for item in rocke.items()}
    assert not result.new and not result.pack_only


def test_over_a_pack_the_wording_is_ours_and_the_grading_is_the_packs(rocke):
    title, own = "★ PR title is `type(scope): summary`, 10-80 chars.", "Every commit is signed off."
    gpu = "Kernel changes were run on a real GPU of each affected arch against the fp32 reference."
    sections = {"F. Merging": [own, title], "G. Verification honesty": [gpu]}
    result = imported(sections, pack=rocke)
    items, theirs = by_id(loaded(result.yaml)), by_id(rocke)
    assert (items["F.3"].text, items["F.3"].rule, items["F.3"].severity) == (title[2:], "title", Severity.HIGH)
    assert (items["G.2"].text, items["G.2"].route, items["G.2"].when) == (gpu, theirs["G.2"].route, theirs["G.2"].when)
    assert (items["F.13"].text, items["F.13"].rule) == (own, None)
    assert list(result.new) == ["F.13"] and len(result.pack_only) == 218 and "F.3" in result.loose
    assert imported(sections, previous=result.yaml).yaml == result.yaml


def test_an_unrelated_section_does_not_take_over_the_packs_of_the_same_letter(rocke):
    checklist = loaded(imported({"A. Licensing": ["Legal has approved it."]}, pack=rocke).yaml)
    assert checklist.sections[0] == rocke.sections[0]
    assert (checklist.sections[-1].id, checklist.sections[-1].title) == ("R", "Licensing")


def test_a_different_demand_on_the_same_subject_matches_nothing_even_in_the_same_place(rocke):
    ours = {
        "E.1": "Nothing under platform/ prints to stdout.",
        "E.3": "Product code imports are sorted.",
        "E.4": "Inside library/, every package has a README.",
        "E.8": "Code comments and test names are in English.",
        "F.2": "The branch is rebased on develop, with no merge commits.",
        "F.3": "The title names no customer and no unreleased product.",
        "F.4": "The description has a test plan and a risk section.",
        "F.5": "A PR that changes source code also updates the changelog.",
        "F.6": "No large binary files or model weights are committed.",
        "P.1": "A kernel builder has a docstring that describes the spec.",
    }
    assert pair_up(ours, {item.id: item.text for item in rocke.items()}) == {}


def test_two_equally_good_candidates_match_nothing():
    theirs = {"A.1": "Global loads in tail tiles are masked.", "A.2": "Global stores in tail tiles are masked."}
    assert pair_up({"A.1": "Global accesses in tail tiles are masked."}, theirs) == {}


def test_another_pack_than_before_is_refused(rocke):
    with pytest.raises(InputError, match="extends general, not rocke"):
        imported({"A. All": [MASKS]}, pack=rocke, previous="extends: general\n")
