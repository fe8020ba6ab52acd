"""Each rule item of the rocke pack, through the engine: a change that fails it, and its nearest that does not."""

import pytest

from app.checklists import named_checklist
from graders.engine import grade
from tests.builders import make_change

SPEC = "@dataclass\nclass TileSpec:\n    rows: int\n"
BUILDER = "def build_tile(\n    spec,\n    {}\n):\n    return spec\n"
HEADER = "// SPDX-License-Identifier: MIT\n#ifndef ROCKE_A_H\n"
ARCH = "platform/python/rocke/core/arch/target.py"


@pytest.fixture(scope="module")
def rocke():
    return named_checklist("rocke")


@pytest.mark.parametrize(
    ("item", "path", "before", "bad", "good"),
    [
        ("E.1", "platform/tests/test_a.py", None, "import dispatch.gemm\n", "import rocke.dispatch\n"),
        ("E.2", "library/kernels/a.py", None, "torch.cuda.device_count()\n", "# torch.cuda.device_count()\n"),
        ("E.3", "library/kernels/a.py", None, "import torch\n", "def f():\n    import torch\n"),
        ("E.3", "platform/pyproject.toml", "", '[project]\ndependencies = ["torch"]\n', '[extra]\na = ["torch"]\n'),
        ("E.4", "library/dispatch/a.py", None, "def f():\n    import builders\n", "import kernels\n"),
        ("E.5", "platform/tools/a.py", None, "out = '/tmp/ir'\n", "out = 'build/tmp'  # not /tmp\n"),
        ("E.5", "platform/CMakeLists.txt", None, "set(A /workspace/x)\n", "set(A ${HERE}/x)\n"),
        ("E.8", "library/kernels/a.py", None, "# see SWDEV-12345\n", "# needs ROCM-7\n"),
        ("L.6", ARCH, None, "pipeline = 'compv4'\n", "lds = 'compact'  # not compv4\n"),
        ("L.6", ARCH, None, "from ..gemm_policy import pick\n", "from .facts import policy_name\n"),
        ("L.6", "platform/python/rocke/a.py", None, "import dispatcher\n", "from . import dispatcher\n"),
        ("O.14", "platform/cpp/core/a.h", None, "#ifndef ROCKE_A_H\n", HEADER),
        ("O.14", "platform/cpp/core/a.h", HEADER, f'{HEADER}#include "../b.h"\n', f'{HEADER}#include "rocke/b.h"\n'),
        ("O.14", "platform/CMakeLists.txt", None, "set(A /home/dev)\n", "set(A b) # not /home/dev\n"),
        ("P.1", "library/kernels/a.py", SPEC, f"{SPEC}    shape: Shape\n", f"{SPEC}    shape: Shape = None\n"),
        ("P.1", "library/kernels/a.py", BUILDER.format(""), BUILDER.format("tile=4,"), BUILDER.format("arch=None,")),
    ],
)
def test_a_rule_item(rocke, item, path, before, bad, good):
    path = f"{rocke.root}/{path}"
    base = {} if before is None else {path: before}
    failing, passing = (grade(make_change(base, {path: text}), rocke).item(item).verdict for text in (bad, good))
    assert failing == "FAIL"
    assert passing in ("PASS", "N/A")
