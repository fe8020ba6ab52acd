import pytest

from graders.change.set_aside import MAX_LINE_LENGTH
from tests.builders import make_change
from tests.graders.rules.helpers import as_patch, judge, lines, places

BOTH_FORMS = pytest.mark.parametrize("form", [lambda change: change, as_patch])
PADDING = "pad = 0\n" * 9
GUARD = 'LAYERS = ("low", "mid", "top")\nKNOWN = {\n    ("low/old.py", "top"),\n}\n'
LAYERING = {
    "folder": "lib",
    "layers": ["low", "top", "mid"],
    "defined_in": {"file": "guard.py", "layers": "LAYERS", "exceptions": "KNOWN"},
}
SPEC = "@dataclass(frozen=True)\nclass TileSpec:\n    rows: int\n    wide: bool = False\n"


def appending(path, text, start=PADDING):
    return make_change({path: start}, {path: start + text})


@BOTH_FORMS
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("import os, kernels.gemm as gemm\n", [10]),
        ("def f():\n    from kernels import a, b\n", [11]),
        ("from kernels.x import (\n    a,\n)\n", [10]),
        ("import kernels\ndef broken(:\n", [10]),
        ("from . import kernels\nfrom .kernels import a\nimport lib.kernels, kernels_extra\n", []),
        ('# import kernels\ndef f():\n    """Do not\n    import kernels\n    """\n', []),
    ],
)
def test_an_added_import_at_any_depth(form, text, expected):
    assert lines(judge("forbid-imports", form(appending("a.py", text)), modules="kernels")) == expected


def test_a_name_added_to_a_wrapped_import_and_a_lone_carriage_return():
    change = make_change(
        {"a.py": "#\r\r\nfrom . import (\n    a,\n)\n"}, {"a.py": "#\r\r\nfrom . import (\n    a,\n    b_policy,\n)\n"}
    )
    assert lines(judge("forbid-imports", change, pattern="_policy$")) == [4]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("from torch import nn\n", "FAIL"),
        ("import torch\npytest.importorskip('torch')\n", "FAIL"),
        ("pytest.importorskip('torchvision')\nimport torch\n", "FAIL"),
        ("torch = pytest.importorskip('torch')\nimport torch.nn\n", "PASS"),
        ("try:\n    import torch\nexcept ImportError:\n    pass\n", "PASS"),
        ("if TYPE_CHECKING:\n    import torch\n", "PASS"),
        ("def f():\n    import torch\n", "PASS"),
    ],
)
@BOTH_FORMS
def test_a_guarded_import_may_be_allowed(form, text, verdict):
    assert (
        judge("forbid-imports", form(appending("a.py", text)), modules="torch", unless_guarded=True).verdict == verdict
    )


def test_a_patch_may_hide_the_skip_of_a_test():
    change = as_patch(appending("test_a.py", "import torch\n"))
    assert judge("forbid-imports", change, modules="torch", unless_guarded=True).cause == "no-evidence"


@pytest.mark.parametrize(
    ("added", "verdict"),
    [
        ('dependencies = ["numpy", "Torch>=2"]\n', "FAIL"),
        ('dependencies = ["torchvision"]\n', "PASS"),
        ('[project.optional-dependencies]\ngpu = ["torch"]\n', "PASS"),
        ('[tool.poetry.dependencies]\ntorch = "^2"\n', "FAIL"),
        ('[tool.poetry.dependencies]\ntorch = {version = "^2", optional = true}\n', "PASS"),
        ('dependencies = ["torch"\n', "NEEDS-INFO"),
    ],
)
def test_a_new_required_dependency(added, verdict):
    change = appending("pyproject.toml", added, "[project]\n")
    assert judge("forbid-dependencies", change, packages="torch").verdict == verdict


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"lib/mid/a.py": "def f():\n    from top.x import a, b\n"}, [("lib/mid/a.py", 2)]),
        ({"lib/top/a.py": "import mid, low\n", "lib/tests/a.py": "import top\n", "low/a.py": "import top\n"}, []),
        ({"lib/low/old.py": "import top\nimport mid\nfrom . import mid\n"}, [("lib/low/old.py", 2)]),
        ({"guard.py": 'LAYERS = ("low", "mid", "top")\nKNOWN = set()\n'}, []),
        (
            {"guard.py": GUARD.replace("}", '    ("low/a.py", "top"),\n}'), "lib/low/a.py": "import top\n"},
            [("guard.py", 4), ("lib/low/a.py", 1)],
        ),
    ],
)
def test_layers_and_exceptions_come_from_the_base(files, expected):
    assert places(judge("layering", make_change({"guard.py": GUARD}, files), **LAYERING)) == expected


def test_an_exception_may_follow_its_file():
    before = {"guard.py": GUARD, "lib/low/old.py": "import top\n"}
    change = make_change(before, {"guard.py": GUARD.replace("old", "new")}, {"lib/low/old.py": "lib/low/new.py"})
    assert judge("layering", change, **LAYERING).verdict == "PASS"


@BOTH_FORMS
def test_layers_inside_one_package(form):
    change = form(appending("pkg/core/a.py", "from ..web import page\nfrom . import web\n"))
    assert lines(judge("layering", change, layers=["pkg.core", "pkg.web"])) == [10]


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("def build_old(spec, tile):\n    return 2\ndef build_new(cfg, *, arch='a'): ...\n", []),
        ("def build_new(\n    spec,\n    tile,\n    arch,\n): ...\n", [3]),
        ("def build_new(**options): ...\ndef helper(a, b, c): ...\n", [1]),
        ("def build_old(spec, tile, more): ...\n", [1]),
    ],
)
def test_a_family_of_functions_keeps_its_signature(after, expected):
    change = make_change({"a.py": "def build_old(spec, tile):\n    return 1\n"}, {"a.py": after})
    assert lines(judge("signature", change, functions="^build_", allow="arch", others=1)) == expected


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (f"{SPEC}    depth: int\n", [5]),
        (f"{SPEC}    depth: int = field(kw_only=True)\n", [5]),
        (SPEC.replace(" = False", ""), [4]),
        (f"{SPEC}    a: int = 1\n    b: list = field(default_factory=list)\n    c: ClassVar[int]\n", []),
        (SPEC + SPEC.replace("Tile", "New"), []),
    ],
)
def test_an_existing_dataclass_gains_no_required_field(after, expected):
    assert lines(judge("required-fields", make_change({"a.py": SPEC}, {"a.py": after}), classes="Spec$")) == expected


def test_a_required_field_with_its_contract_changed_is_a_question():
    change = make_change({"a.py": SPEC}, {"a.py": f"{SPEC}    depth: int\n", "contract.py": "FIELDS = 3\n"})
    judgement = judge("required-fields", change, classes="Spec$", confirmed_in="contract.py")
    assert judgement.cause == "question" and "TileSpec.depth" in judgement.evidence


@pytest.mark.parametrize(("name", "params"), [("signature", {"functions": "b"}), ("required-fields", {"classes": "S"})])
def test_what_cannot_be_parsed_or_seen_does_not_pass(name, params):
    for change in (appending("a.py", "def broken(:\n"), as_patch(appending("a.py", "b = 1\n"))):
        assert judge(name, change, **params).cause == "no-evidence"


def test_a_line_past_the_limit_is_not_parsed():
    change = appending("a.py", f"import {'a.' * MAX_LINE_LENGTH}a\n")
    assert "could not be parsed" in judge("signature", change, functions="b").evidence
