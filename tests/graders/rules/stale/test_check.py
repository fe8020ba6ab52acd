import random
import subprocess
import sys
from dataclasses import replace

import pytest

from graders.rules.stale import RULE
from graders.rules.stale.check import MAX_RELATED
from tests.builders import make_change, run_rule
from tests.graders.rules.stale.helpers import found, judge, outcome
from tests.repos import Repo

BEFORE = {"tools/run_all.sh": "true\n", "ci.sh": "tools/run_all.sh\n"}
DELETED = {"tools/run_all.sh": None}


def test_a_patch_alone_cannot_be_searched():
    judgement = run_rule(RULE, replace(make_change(BEFORE, DELETED), base_tree=None, head_tree=None))
    assert (judgement.verdict, judgement.cause) == ("NEEDS-INFO", "no-evidence")
    assert "--repo" in judgement.evidence


def test_a_patch_that_only_adds_passes():
    change = replace(make_change({}, {"a.py": "value = 1\n"}), base_tree=None, head_tree=None)
    assert run_rule(RULE, change).verdict == "PASS"


def test_ignored_files_are_not_reported():
    assert run_rule(RULE, make_change(BEFORE, DELETED), ignore=["*.sh"]).verdict == "PASS"


def test_code_and_docs_share_one_finding_with_the_code_first():
    [defect] = judge(BEFORE | {"a.md": "Run tools/run_all.sh"}, DELETED).defects
    assert (defect.severity, [place.path for place in defect.related]) == (None, ["ci.sh", "a.md"])


def test_a_long_list_of_places_is_cut_and_says_so():
    [defect] = judge(BEFORE | {"ci.sh": "tools/run_all.sh\n" * 150}, DELETED).defects
    assert len(defect.related) == MAX_RELATED
    assert "147 more" in defect.message


def test_a_change_with_thousands_of_names():
    before = {f"lib/m{n}.py": f"def name_number_{n}(): pass\n" for n in range(1000)}
    after = dict.fromkeys(before, "\n")
    assert found(before | {"use.py": "from lib.m7 import name_number_7"}, after) == ["use.py:1"]


def test_binary_files_line_endings_and_byte_order_marks(tmp_path):
    repo = Repo(tmp_path)
    files = {
        "ops.py": b"def pad_rows(): pass\r\nkeep = 1\r\n",
        "use.py": b"\xef\xbb\xbf# caf\xe9\r\nfrom ops import pad_rows\r\n",
        "blob.dat": b"\0\n\n\nops.pad_rows\n",
    }
    repo.commit("Base", "base", files)
    repo.commit(files={"ops.py": b"keep = 1\r\n"})
    assert outcome(run_rule(RULE, repo.change())) == ["use.py:2"]


@pytest.mark.parametrize("suffix", ["py", "cu", "cmake", "sh", "md"])
def test_files_that_do_not_parse(suffix):
    pieces = [
        *"(){}[]<>\"'\\#,;:=.*/ \n\n\n\t\r\0é",
        *("def ", "class ", "from a import ", "import ", '"""', "/*", "#include ", "#define ", "void ", "option("),
        *("some_name_1", "other_name", "a.", '"rows must be even"', "assert ", " in ", f"a.{suffix}", "m.def(", "]("),
    ]
    generator = random.Random(suffix)
    for _ in range(40):
        old, new, user, test = ("".join(generator.choices(pieces, k=120)).replace("\0", "") for _ in range(4))
        before = {f"a.{suffix}": old, f"b.{suffix}": user, f"tests/test_a.{suffix}": test}
        for after in (new + "x", None):
            assert run_rule(RULE, make_change(before, {f"a.{suffix}": after})).verdict in ("PASS", "FAIL")


def test_importing_the_rule_loads_no_parser():
    code = "import sys, graders.rules.stale.check; sys.exit('tree_sitter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
