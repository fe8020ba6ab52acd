import pytest

from graders.change import Comment
from tests.builders import make_change
from tests.graders.rules.helpers import ONE_FILE, as_patch, judge, lines

CONFLICT = f"{'<' * 7} HEAD\nours = 1\n{'=' * 7}\ntheirs = 2\n{'>' * 7} topic\n"


@pytest.mark.parametrize(
    ("path", "before", "after", "expected"),
    [
        ("a.py", None, CONFLICT * 2, [1, 6]),
        ("a.md", "ours = 1\n", CONFLICT.replace("\n", "\r\n"), [1]),
        ("a.c", "a;\n", "a;\n=======\nb;\n", [2]),
        ("a.txt", "a\n", f"a\n{'>' * 7} topic\n", [2]),
        ("a.py", '"""\nours = 1\n"""\n', f'"""\n{CONFLICT}"""\n', [2]),
        ("a.md", "```\nours = 1\n```\n", f"```\n{CONFLICT}```\n", [2]),
        ("a.md", None, "Heading\n=======\n", []),
        ("a.rst", None, f"=======\nHeading\n=======\nSubpart\n{'<' * 7}\n", []),
        ("a.py", '"""\nReturns\n"""\n', '"""\nReturns\n=======\n"""\n', []),
        ("a.md", None, f"A conflict:\n```\n{CONFLICT}```\n", []),
        ("test_merge.py", None, f'TEXT = """\n{CONFLICT}"""\n', []),
    ],
)
@pytest.mark.parametrize("form", [lambda change: change, as_patch])
def test_one_finding_for_each_conflict_and_none_for_underlines_or_examples(path, before, after, expected, form):
    change = make_change({path: before} if before else {}, {path: after})
    assert lines(judge("conflict-markers", form(change))) == expected


def test_a_bidirectional_control_is_named():
    (defect,) = judge("bidi-characters", make_change(after={"a.c": "ok();\n/* \u202e } \u2066 */ run();\n"})).defects
    assert defect.citation.line == 2 and "`U+202E`, `U+2066`" in defect.message


@pytest.mark.parametrize(
    ("path", "text", "verdict"),
    [
        ("he.md", "\u202bשם\u202c", "PASS"),
        ("ar.po", "\u2068%s\u2069", "PASS"),
        ("a.py", "name = 'שם\u200f'", "PASS"),
        ("a.py", "name = '\u202bשם'", "FAIL"),
        ("a.md", "run \u202egnp.sh", "FAIL"),
    ],
)
def test_right_to_left_prose_may_use_them(path, text, verdict):
    assert judge("bidi-characters", make_change(after={path: f"{text}\n"})).verdict == verdict


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("name = 'kernel ABC-1234'", True),
        ("# as in PR #1368", True),
        ("# https://github.com/org/repo/pull/12", True),
        ("# https://corp.atlassian.net/wiki/x", True),
        ("# https://jira.corp.net/browse/X-1", True),
        ("# asked by @Reviewer.", True),
        ("# ABC-12, XABC-1234, SHA-256", False),
        ("# https://github.com/org/repo/issues/1234", False),
        ("@reviewer", False),
        ("# mail dev@reviewer.net, or @reviewers", False),
    ],
)
def test_ticket_ids_in_code(line, found):
    change = make_change(after={"a.py": f"{line}\n"}, author="author", comments=(Comment("1", "reviewer", "Why?"),))
    assert lines(judge("ticket-ids", change, prefixes="ABC")) == [1] * found


def test_a_description_may_give_a_ticket_id_but_no_link():
    assert judge("ticket-ids", make_change(after=ONE_FILE, body="ABC-1234, PR #100"), prefixes="ABC").verdict == "PASS"
    (defect,) = judge("ticket-ids", make_change(after=ONE_FILE, body="See https://corp.atlassian.net/b/A-1")).defects
    assert defect.citation.field == "body"
