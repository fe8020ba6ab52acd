import pytest

from tests.graders.rules.stale.helpers import found

CHECK = "def check(spec):\n    if spec.head_dim % 8:\n        raise ValueError({})\n"
OLD = 'f"head_dim {spec.head_dim} must be a multiple "\n            "of eight (8)"'
NEW = '"unaligned heads"'


def reword(test, new=NEW, extra=None, after=None):
    before = {"lib.py": CHECK.format(OLD), "tests/test_lib.py": test} | (extra or {})
    return found(before, {"lib.py": CHECK.format(new)} | (after or {}))


@pytest.mark.parametrize(
    "line",
    [
        'assert "must be a multiple of eight" in str(error)',
        'assert "head_dim 12 must be a multiple" in why',
        'assert str(error) == "head_dim 12 must be a multiple of eight (8)"',
        'assert str(error).endswith("multiple of eight (8)")',
        'self.assertIn("a multiple of", why)',
        'self.assertRaisesRegex(ValueError, r"head_dim \\d+ must be .* eight")',
        'pytest.raises(ValueError, match="(multiple|divisor) of eight")',
        'pytest.raises(ValueError, match=re.escape("of eight (8)"))',
        'wanted = "multiple of eight"; pytest.raises(ValueError, match=wanted)',
        'assert re.search("multiple of e[a-z]+", why)',
        'assert "multiple" in run(head_dim=12).message',
    ],
)
def test_a_test_still_expects_it(line):
    assert reword(f"def test_it():\n    {line}\n") == ["tests/test_lib.py:2"]


def test_an_expectation_among_the_parameters_or_the_constants():
    body = "def test_it(size, text):\n    pytest.raises(ValueError, match=text)\n"
    assert reword(f'@pytest.mark.parametrize("size, text", [(12, "multiple of eight")])\n{body}') == [
        "tests/test_lib.py:1"
    ]
    assert reword(f'text = "multiple of eight"\ndef other(): pass\n{body}') == ["tests/test_lib.py:1"]


@pytest.mark.parametrize(
    "line",
    [
        'assert "multiple of eight" not in why',
        'assert "multiple of eight" in why or "unaligned" in why',
        'pytest.raises(ValueError, match="multiple of eight|unaligned")',
        'assert ok, "must be a multiple of eight"',
        'assert "head_dim" in options',
        'fail(ValueError("multiple of eight")); assert "multiple of eight" in why',
    ],
)
def test_a_test_that_does_not_depend_on_it(line):
    assert reword(f"def test_it():\n    {line}\n") == []


EXPECTS = 'def test_it():\n    assert "multiple of eight" in why({})\n'


def test_the_fragment_outlives_the_rewording():
    assert reword(EXPECTS.format("head_dim=12"), '"use a multiple of eight"') == []


def test_the_message_moves_verbatim():
    assert reword(EXPECTS.format("head_dim=12"), "reason()", after={"new.py": CHECK.format(OLD)}) == []


def test_the_function_moves_to_a_library():
    assert reword(EXPECTS.format("head_dim=12"), after={"lib.py": "from dep import check"}) == ["lead"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [("head_dim=12", ["tests/test_lib.py:2"]), ("page_size=12", []), ("head_dim=8, page_size=12", []), ("", [])],
)
def test_the_guards_tell_which_message_is_provoked(arguments, expected):
    survivor = {"pages.py": 'def f(page_size):\n    assert page_size % 8 == 0, "pages come in a multiple of eight"\n'}
    assert reword(EXPECTS.format(arguments), extra=survivor) == expected


def test_a_docstring_is_no_survivor():
    assert reword(EXPECTS.format(""), extra={"a.py": '"""Sizes are a multiple of eight."""'}) == ["tests/test_lib.py:2"]


def test_a_lone_word_with_no_other_sign_is_a_lead():
    assert reword('def test_it():\n    assert "multiple" in why\n') == ["lead"]


@pytest.mark.parametrize(
    ("path", "line", "expected"),
    [
        ("test_a.cpp", 'EXPECT_THAT(e.what(), HasSubstr("rows must be even"));', True),
        ("test_a.cpp", 'EXPECT_DEATH(run(3), "rows must be .*, got 3");', True),
        ("test_a.cpp", 'EXPECT_NE(text.find("must be even"), std::string::npos);', True),
        ("test_a.cpp", 'EXPECT_THAT(e.what(), Not(HasSubstr("rows must be even")));', False),
        ("test_a.cpp", 'EXPECT_EQ(n, 2) << "rows must be even";', False),
        ("test_a.py", 'def test(): pytest.raises(RuntimeError, match="rows must be even")', True),
        ("test_a.sh", './run 3 2>&1 | grep -q "rows must be even"', True),
    ],
)
def test_a_native_message(path, line, expected):
    source = "void run(int rows) {{\n  TORCH_CHECK(rows % 2 == 0, {});\n}}\n"
    before = {"a.cu": source.format('"rows must be "\n "even, got ", rows'), path: line}
    assert found(before, {"a.cu": source.format('"odd height"')}) == ([f"{path}:1"] if expected else [])


def test_a_printed_value_does_not_stand_in_for_lost_words():
    test = 'def test_it():\n    assert "sliding_window must be positive" in why\n'
    before = {"lib.py": CHECK.format('"sliding_window must be positive"'), "tests/test_lib.py": test}
    assert found(before, {"lib.py": CHECK.format('f"sliding_window {spec.window} is too small"')}) == [
        "tests/test_lib.py:2"
    ]
    assert found(before, {"lib.py": CHECK.format('f"{name} must be positive"')}) == []
