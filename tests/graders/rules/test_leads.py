import pytest

from graders.change import Commit
from graders.engine import estimate
from tests.builders import make_change, make_checklist, make_item
from tests.graders.rules.helpers import as_patch, judge

ASKED = {"ask": True}
OPTION = 'lib_option(LIB_ENABLE_HIP "Enable the HIP backend" {})\n'
FLAGS = 'set(WARNINGS\n  "-Wall"\n  "-Wextra"\n)\n'
SCALE = "def scale(x, factor):\n    return x * factor\n"


def leads(name, path, before, after, **pull):
    judgement = judge(name, make_change({path: before}, {path: after}, **pull), item=ASKED)
    assert judgement.verdict == ("PASS" if judgement.leads else "N/A")
    return judgement.leads


@pytest.mark.parametrize(
    ("path", "form", "old", "new", "name"),
    [
        ("cmake/Options.cmake", OPTION, "OFF", "ON", "LIB_ENABLE_HIP"),
        ("CMakeLists.txt", 'option(FAST\n  "Go fast"\n  {})\n', "ON", "OFF", "FAST"),
        ("a.py", "def f(x, causal={}):\n    pass\n", "False", "True", "causal"),
        ("a.py", "def f(\n    x,\n    causal={},\n):\n    pass\n", "False", "True", "causal"),
        ("a.py", "class Options:\n    fused: bool = {}\n", "False", "True", "fused"),
        ("a.py", "on = os.environ.get('USE_JIT', '{}')\n", "0", "1", "USE_JIT"),
        ("a.py", "parser.add_argument(\n    '--dry-run',\n    default={},\n)\n", "True", "False", "dry-run"),
        ("a.cuh", "template <bool kCausal = {}>\nvoid f();\n", "true", "false", "kCausal"),
        ("build.sh", "AOT=${{AOT:-{}}}\n", "0", "1", "AOT"),
        ("a.py", "def f():\n    run(x, causal={})\n", "False", "True", None),
        ("a.py", "def f():\n    run(\n        causal={},\n    )\n", "False", "True", None),
        ("a.py", "def f():\n    done = {}\n", "False", "True", None),
        ("a.py", "# fused: bool = {}\n", "False", "True", None),
        ("a.cu", "void f() {{\n  bool done = {};\n}}\n", "false", "true", None),
        ("CMakeLists.txt", OPTION, "ON", "TRUE", None),
        ("tests/test_a.py", "def f(causal={}): ...\n", "False", "True", None),
    ],
)
def test_a_flipped_default(path, form, old, new, name):
    found = leads("flipped-default", path, form.format(old), form.format(new))
    assert [f"`{name}` goes from {old} to {new}" in lead for lead in found] == [True] * bool(name)


@pytest.mark.parametrize(
    ("pull", "announced"),
    [
        ({"body": "Other work.\r\nThis also makes `LIB_ENABLE_HIP` the\r\ndefault."}, True),
        ({"title": "Enable HIP by default"}, True),
        ({"commits": (Commit("1", "Turn LIB_ENABLE_HIP on"),)}, True),
        ({"title": "Run the HIP tests"}, False),
        ({"body": "Usage:\n```\ncmake LIB_ENABLE_HIP=ON\n```"}, False),
        ({"body": "Mend the HIP tests. The default tile is smaller."}, False),
    ],
)
def test_an_announced_flip_is_no_lead(pull, announced):
    assert bool(leads("flipped-default", "a.cmake", OPTION.format("OFF"), OPTION.format("ON"), **pull)) != announced


@pytest.mark.parametrize(
    ("after", "pull", "found"),
    [
        (FLAGS.replace('  "-Wextra"\n', ""), {}, "`-Wextra` is dropped"),
        (FLAGS.replace('  "-Wextra"', '  # "-Wextra"'), {}, "`-Wextra` is dropped"),
        (f"{FLAGS}add_compile_options(-Wno-error)\n", {}, "`-Wno-error` is added"),
        ("set(WARNINGS -Wall -Wextra -Wl,-z)\n", {}, None),
        ("set(WARNINGS -Wall)\n", {"commits": (Commit("1", "Remove -Wextra"),)}, None),
        ("set(WARNINGS -Wall)\n", {"title": "Silence noisy warnings"}, None),
    ],
)
def test_a_dropped_warning_flag(after, pull, found):
    result = leads("dropped-warning-flag", "CMakeLists.txt", FLAGS, after, **pull)
    assert [found in lead for lead in result] == [True] * bool(found)


def test_a_flag_that_moves_to_another_file_is_kept():
    change = make_change({"CMakeLists.txt": FLAGS}, {"CMakeLists.txt": "include(flags)\n", "flags.cmake": FLAGS})
    assert judge("dropped-warning-flag", change, item=ASKED).verdict == "N/A"


@pytest.mark.parametrize(
    ("path", "before", "after", "found"),
    [
        (
            "a.py",
            SCALE,
            SCALE.replace("factor):", 'factor, bias: int = 0):\n    """bias adds."""'),
            "new parameter `bias`",
        ),
        ("a.py", SCALE, SCALE.replace("x * factor", "x * 2"), "a.py:2 (LEFT): `scale` no longer uses"),
        ("a.cu", "", "__global__ void k(float* __restrict__ out, const int& n) { out[0] = 1; }\n", "parameter `n`"),
        ("a.py", "def f(x, old):\n    return x + 1\n", "def f(x, old):\n    return x + 2\n", None),
        ("a.py", "", "def f(x, _y, *rest, **more):\n    return f'{x}!'\n", None),
        ("a.py", "", "def f(x):\n    raise NotImplementedError('later')\n", None),
        ("a.py", "", "@register_fake\ndef f(x, y):\n    return empty(x)\n", None),
        ("a.py", "", "class A(B):\n    def visit(self, node):\n        self.count += 1\n", None),
        ("a.cc", "", "struct A { A(int n, [[maybe_unused]] int m, int) : n_(n) { go(); } };\n", None),
    ],
)
def test_an_unused_parameter(path, before, after, found):
    assert [found in lead for lead in leads("unused-parameters", path, before, after)] == [True] * bool(found)


def test_an_announced_unused_parameter_is_no_lead():
    assert not leads(
        "unused-parameters", "a.py", SCALE, SCALE.replace("* factor", "* 2"), body="`factor` is now ignored."
    )


def test_a_patch_does_not_show_whether_a_parameter_is_used():
    change = as_patch(make_change({"a.py": SCALE}, {"a.py": SCALE.replace("* factor", "* 2")}))
    assert judge("unused-parameters", change, item=ASKED).cause == "no-evidence"


def test_a_model_is_asked_only_about_a_lead_and_a_lead_alone_never_passes():
    checklist = make_checklist(make_item(rule="flipped-default", ask=True))
    flipped, quiet = (
        make_change({"a.cmake": OPTION.format("OFF")}, {"a.cmake": OPTION.format(to)}) for to in ("ON", "NO")
    )
    assert [estimate(change, checklist).model_calls for change in (flipped, quiet)] == [1, 0]
    assert judge("flipped-default", flipped).verdict == "NEEDS-INFO"
