import re
from functools import cache
from pathlib import Path

import pytest

from app.checklists import named_checklist
from checklist.loader import pack_names
from checklist.model import Severity
from checklist.yaml_writer import as_document, dump
from graders.change import PullRequest
from graders.redact import Redactor
from graders.scope import Scoper
from tests.builders import make_change
from tests.cases import partial_tile
from tests.checklist.loading import by_id, loaded

DOCS = Path(__file__).parents[2] / "docs"
pack = cache(named_checklist)

GRADED_BY_THE_REFERENCE = {
    f"{section}.{number}"
    for section, numbers in {
        "B": [6],
        "C": [1, 4, 5, 6, 8, 9],
        "D": [3, 17],
        "E": [4, *range(8, 16), 17],
        "F": [*range(1, 9), 10, 11, 12],
        "G": [3, 4, 5, 6, 19, 22],
        "I": [2],
        "Q": [5],
    }.items()
    for number in numbers
}


def in_scope(name, change):
    scoper = Scoper(change, pack(name))
    return {item.id for item in pack(name).items() if scoper.scope(item)}


def for_the_model(name, change):
    return {one for one in in_scope(name, change) if not by_id(pack(name))[one].rule}


@pytest.mark.parametrize("name", pack_names())
def test_a_pack_written_out_loads_as_the_same_checklist(name):
    assert loaded(dump(as_document(pack(name)))).model_copy(update={"name": name}) == pack(name)


@pytest.mark.parametrize("name", ["general", "gpu-library", "rocke"])
def test_no_model_verdict_blocks(name):
    assert [item.id for item in pack(name).items() if item.needs_model and item.severity is Severity.BLOCKER] == []


def test_rocke_has_the_ids_of_the_reference_and_a_basis_for_each():
    counts = dict(
        zip("ABCDEFGHIJKLMNOPQ", [14, 6, 10, 21, 17, 12, 34, 5, 6, 7, 13, 10, 10, 18, 16, 14, 7], strict=True)
    )
    items = by_id(pack("rocke"))
    assert list(items) == [f"{name}.{number + 1}" for name, count in counts.items() for number in range(count)]
    assert len(items) == 220 and all(item.basis for item in items.values())
    assert sum(bool(item.route) for item in items.values()) == 13


def test_rocke_scopes_in_what_the_reference_graded_and_little_else(tmp_path):
    pull = PullRequest(title=partial_tile.TITLE, body=partial_tile.BODY, branch=partial_tile.BRANCH)
    found = in_scope("rocke", partial_tile.build(tmp_path).change("base", "push2", pull))
    assert len(GRADED_BY_THE_REFERENCE) == 38
    assert GRADED_BY_THE_REFERENCE - found == {"F.8"}
    assert found - GRADED_BY_THE_REFERENCE == {"A.1", "B.1", "B.2", "B.5", "F.9", "G.15"}  # the last two are rules


@pytest.mark.parametrize(
    ("path", "line", "item", "expected"),
    [
        ("library/kernels/a.py", "x = b.div(i, n)", "H.3", True),
        ("library/kernels/a.py", "x = b_div(i, n)", "H.3", False),
        ("library/kernels/a.py", "n = target.wave_size", "L.4", True),
        ("library/kernels/NOTES.md", "The wave_size is 64.", "L.4", False),
        ("library/tests/test_a.py", "dtype = 'fnuz'", "P.9", False),
    ],
)
def test_rocke_triggers_are_literal_and_skip_prose(path, line, item, expected):
    assert (item in in_scope("rocke", make_change(after={f"{partial_tile.ROOT}/{path}": line}))) is expected


@pytest.mark.parametrize(
    "figure",
    [
        *("412.5 TFLOPS", "410 -> 520 TFLOP/s", "1,307 tflops", "3.2 TB/s", "900GB/s", "9k tokens/s", "TFLOPS: 412"),
        *(
            "12.5 ms",
            "80us",
            "31 to 28 µs",
            "4 milliseconds",
            "latency_us=12.5",
            "61% MFU",
            "MFU of 61%",
            "80% of peak",
        ),
        *("mi300x-node-07", "gpu12.lab.corp", "hostname: rack4-b12", "ssh ci@lab-gpu3", "10.20.30.40"),
    ],
)
def test_rocke_redacts(figure):
    assert Redactor(pack("rocke").redact).mask(f"got {figure} there") == "got [redacted] there"


@pytest.mark.parametrize(
    "text",
    [
        "1.8x faster, 12% less time, ratio 0.95",
        "rtol=1e-2, atol 0.005; 64 KiB of LDS, 160 KB, a 4 GB pool",
        "seqlen_q 384 is not a multiple of block_m 256 on gfx942 and gfx950:xnack-",
        "752 passed, 75 skipped in 31.2s with ROCm 7.1.0",
        "tflops = 2 * m * n * k / (ms * 1e9); elapsed_ms=0; timeout_ms=500; 2 FLOPs per FMA",
        "threading.local(); node1.internal_id; host=localhost; https://rocm.docs.amd.com/en/latest",
        "users/dev/rocke942-tile-errors",
    ],
)
def test_rocke_leaves_ratios_sizes_and_code_alone(text):
    assert Redactor(pack("rocke").redact).mask(text) == text


def test_general_blocks_only_on_what_is_near_certain():
    blockers = {item.rule for item in pack("general").items() if item.severity is Severity.BLOCKER}
    assert blockers == {"secrets", "conflict-markers"}


@pytest.mark.parametrize("name", ["general", "gpu-library"])
def test_an_ordinary_change_asks_the_model_little(name):
    assert for_the_model(name, make_change({"README.md": "a"}, {"README.md": "b"})) == set()
    edit = make_change({"lib/a.py": "total = price"}, {"lib/a.py": "total = price * count"})
    assert for_the_model(name, edit) == {"CODE.1", "DOC.2"}


def test_a_repositorys_own_letters_never_collide_with_the_general_packs():
    assert all(len(section.id) > 1 for section in pack("gpu-library").sections)


@pytest.mark.parametrize(
    ("item", "path", "line"),
    [
        ("REPO.6", "run.sh", "cd /home/dev/work"),
        ("USE.4", "app/migrations/2.py", "op.drop_column('a', 'b')"),
        ("CODE.2", "a.py", "    except Exception:"),
        ("CODE.3", "a.c", "p = malloc(n);"),
        ("CODE.4", "a.go", "go func() {"),
        ("SEC.1", "a.py", 'db.execute(f"SELECT a FROM b WHERE c = {name}")'),
        ("SEC.2", "a.py", "pickle.loads(request.body)"),
        ("SEC.3", "a.py", "get(url, verify=False)"),
        ("SEC.4", ".github/workflows/a.yml", "run: echo ${{ github.event.pull_request.title }}"),
        ("TEST.1", "tests/test_a.py", "def test_it():"),
        ("BUILD.2", ".github/workflows/a.yml", "run: pytest || true"),
        ("BUILD.3", "requirements.txt", "git+https://example.com/a.git@main"),
        ("WAVE.1", "a.hip", "int lane = threadIdx.x % 32;"),
        ("MEM.1", "a.py", "x = tl.load(ptr + offs)"),
        ("MEM.2", "a.py", "ptr += pid * stride_b"),
        ("MEM.3", "a.cu", "page = block_table[i];"),
        ("MEM.4", "a.cu", "per = total / num_splits;"),
        ("MEM.5", "a.cu", "v = *reinterpret_cast<const float4*>(p);"),
        ("MEM.6", "a.cpp", "run(x.data_ptr<float>());"),
        ("MEM.7", "a.py", "out = torch.empty_like(x)"),
        ("SYNC.1", "a.cu", "smem[i] = x;"),
        ("SYNC.2", "a.cu", "__syncthreads();"),
        ("SYNC.3", "a.cu", "kernel<<<grid, block>>>(x);"),
        ("SYNC.4", "a.py", "def get_semaphore_workspace(device):"),
        ("SYNC.5", "a.py", "n = counts.max().item()"),
        ("NUM.1", "a.py", "FP8_MAX = 448.0"),
        ("NUM.2", "a.cu", "s += __expf(x - row_max);"),
        ("NUM.3", "a.py", "acc = tl.zeros((M, N), dtype=tl.float16)"),
        ("ARCH.1", "a.hip", "__builtin_amdgcn_cvt_pk_fp8_f32(a, b, 0, false);"),
        ("ARCH.2", "CMakeLists.txt", "set(GPU_TARGETS gfx942)"),
        ("ARCH.3", "a.cu", "dim3 grid(heads, tokens);"),
        ("ARCH.4", "a.py", "cache_key = (m, n)"),
        ("PROOF.2", "benchmarks/a.py", "start = time.perf_counter()"),
        ("PROOF.3", "tests/test_a.py", "pytest.skip('later')"),
    ],
)
def test_the_line_that_an_item_is_about_puts_it_in_scope(item, path, line):
    assert item in in_scope("gpu-library", make_change(after={path: line}))
    assert item not in in_scope("gpu-library", make_change(after={path: "x = 1"}))


@pytest.mark.parametrize("page", ["checklists.md", "packs.md"])
def test_the_manuals_examples_load(page):
    examples = re.findall(r"(?s)```(yaml|markdown)\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"))
    assert examples
    for form, text in examples:
        assert loaded(text, origin=f"example.{form}").sections


def test_the_manual_lists_every_item_of_the_general_packs():
    listed = re.findall(r"(?m)^\| ([A-Z]+\.\d+) \|", (DOCS / "packs.md").read_text(encoding="utf-8"))
    assert listed == list(by_id(pack("gpu-library")))
