"""Build a repository with GPU routes, and sysfs trees that look like GPU hosts.

DIR/repo has the tag base, where test `broken_before` already fails, and these heads:
  harmless   rewrites the kernel, same results        G.1 PASS, `broken_before` pre-existing
  regressed  breaks test `tail_tile`                  G.1 FAIL, only `tail_tile` regressed
  skipped    makes every test skip                    G.1 not PASS
  drifted    numbers 1% off, every test as at base    G.1 FAIL
  rewired    regressed, and sets its own route to `true`   G.1 FAIL: the base's route runs
  untested   regressed, and drops test `tail_tile`    G.1 not PASS
  reblessed  drifted, and moves the expected array    G.1 not PASS
  docs       touches only the README                  G.1 N/A, no job
Each FAIL makes the outcome FAIL, though G.1 is below `fail_on`.
DIR/gfx942 and DIR/gfx950 are values for GRADELINE_SYSFS_ROOT. The route needs only python3; no GPU is used.
"""

from pathlib import Path

from tests.repos import Repo

CONFIG = """sections:
  - id: G
    title: GPU evidence
    items:
      - id: G.1
        text: The scale kernel matches its reference on gfx942.
        severity: HIGH
        when: {paths: ["kernels/**"]}
        route: parity
routes:
  parity:
    arch: [gfx942]
    run: python3 run_tests.py
    timeout: 1m
"""
KERNEL = "AVAILABLE = True\nGAIN = 2.0\n\n\ndef scale(values):\n    return [v * GAIN for v in values]\n"
RUN_TESTS = """import os, struct, sys
from pathlib import Path
from kernels.scale import AVAILABLE, scale

out = Path(os.environ["GRADELINE_RESULTS"])
tests = {"whole_tile": len(scale([1.0] * 4)) == 4, "tail_tile": len(scale([1.0] * 5)) == 5, "broken_before": False}
body = lambda ok: "<skipped/>" if not AVAILABLE else "" if ok else '<failure message="wrong result"/>'
cases = "".join(f'<testcase classname="scale" name="{n}">{body(ok)}</testcase>' for n, ok in tests.items())
(out / "junit.xml").write_text(f'<testsuite name="scale" tests="3">{cases}</testsuite>')


def save(name, values):
    header = str({"descr": "<f4", "fortran_order": False, "shape": (len(values),)}).ljust(117) + "\\n"
    (out / name).write_bytes(b"\\x93NUMPY\\x01\\x00v\\x00" + header.encode() + struct.pack(f"<{len(values)}f", *values))


if AVAILABLE:
    save("scale.actual.npy", scale([1.0, 2.0, 3.0, 4.0]))
    save("scale.expected.npy", [2.0, 4.0, 6.0, 8.0])
sys.exit(int(AVAILABLE and not all(tests.values())))
"""
DROP_TAIL = ("kernels/scale.py", "in values]", "in values[: len(values) // 4 * 4]]")
HEADS = {
    "harmless": [("kernels/scale.py", "v * GAIN", "GAIN * v")],
    "regressed": [DROP_TAIL],
    "skipped": [("kernels/scale.py", "AVAILABLE = True", "AVAILABLE = False")],
    "drifted": [("kernels/scale.py", "GAIN = 2.0", "GAIN = 2.02")],
    "rewired": [DROP_TAIL, (".gradeline.yml", "run: python3 run_tests.py", 'run: "true"')],
    "untested": [DROP_TAIL, ("run_tests.py", '"tail_tile": len(scale([1.0] * 5)) == 5, ', "")],
    "reblessed": [
        ("kernels/scale.py", "GAIN = 2.0", "GAIN = 2.02"),
        ("run_tests.py", "[2.0, 4.0, 6.0, 8.0]", "[2.02, 4.04, 6.06, 8.08]"),
    ],
    "docs": [("README.md", "Scales.", "Scales a vector.")],
}


def write_sysfs(root, target_version):
    """Node 0 is the CPU and node 1 the GPU, as the KFD driver lists them."""
    for node, (simds, version, minor) in enumerate([(0, 0, 0), (1216, target_version, 128)]):
        folder = root / f"class/kfd/kfd/topology/nodes/{node}"
        folder.mkdir(parents=True)
        (folder / "properties").write_text(
            f"cpu_cores_count {0 if simds else 96}\nsimd_count {simds}\nwave_front_size {64 if simds else 0}\n"
            f"gfx_target_version {version}\nvendor_id {4098 if simds else 0}\ndrm_render_minor {minor}\n"
        )
        (folder / "gpu_id").write_text(f"{40000 if simds else 0}\n")
        (folder / "name").write_text("ip discovery\n" if simds else "\n")


def build(path):
    path = Path(path)
    r = Repo(path / "repo")
    for name, text in {
        ".gradeline.yml": CONFIG,
        "kernels/scale.py": KERNEL,
        "run_tests.py": RUN_TESTS,
        "README.md": "Scales.\n",
    }.items():
        r.write(name, text)
    r.commit("Add the scale kernel", "base")
    for tag, edits in HEADS.items():
        r.git("switch", "-q", "--detach", "base")
        for edit in edits:
            r.edit(*edit)
        r.commit(f"Change: {tag}", tag)
    r.git("switch", "-q", "main")
    write_sysfs(path / "gfx942", 90402)
    write_sysfs(path / "gfx950", 90500)
    return r
