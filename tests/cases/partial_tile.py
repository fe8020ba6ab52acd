"""A small rocKE pull request that rewords two error messages.

Tags: base; push1 (rewords two refusals, and so breaks a test outside its diff); push2 (repairs that test);
base2 (develop moves on and shifts the lines); rebased (push2 on base2); merged (base2 merged into push2).
The pull request's text is TITLE, BRANCH and BODY below; BODY is also written to DIR/.git/BODY.md.
"""

from tests.repos import Repo

ROOT = "dnn-providers/hip-kernel-provider/rocke"
TITLE = "fix(rocke): say which sequence length and which tile size made dense attention turn it down"
BRANCH = "users/dev/rocke942-tile-errors"
BODY = """## Motivation
A length that does not fill whole tiles was turned down as "ragged", which sounds like a varlen problem.

## Test plan
Host only, no GPU. The attention wiring tests pass; with the old messages back, the three changed tests fail.

Split from #12900. Refs #12920.
"""
SPEC = "library/kernels/common/attention_dense_spec.py"
GFX942 = "library/kernels/gfx942/attention_dense.py"
TESTS = "library/tests/dispatch/attention"
BROKEN = f"{TESTS}/test_unified_mask_wiring.py"
UNHURT = f"{TESTS}/test_varlen_wiring.py"


def test_file(imports, name, body):
    return f"import unittest\n\n{imports}\n\n\nclass {name}(unittest.TestCase):\n{body}"


def write_base(r):
    for package in ("kernels", "kernels/common", "kernels/gfx942", "dispatch"):
        r.write(f"library/{package}/__init__.py", "")
    r.write(
        SPEC,
        '''"""The shape of a dense attention launch, shared by every architecture."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AttentionDenseSpec:
    seqlen_q: int
    seqlen_kv: int
    block_m: int = 256
    block_n: int = 64
    sliding_window: int = 0
    varlen: bool = False
    ragged: bool = False

    def __post_init__(self):
        if self.seqlen_q <= 0 or self.seqlen_kv <= 0:
            raise ValueError("sequence lengths must be positive")
        if self.ragged and self.varlen:
            raise ValueError("ragged and varlen cannot be combined")
        if self.block_m % self.block_n:
            raise ValueError("block_m must be a multiple of block_n")
        if self.ragged and self.sliding_window:
            raise ValueError("ragged is not supported with sliding_window")
''',
    )
    r.write(
        GFX942,
        '''"""Which dense attention launches gfx942 serves."""

from kernels.common.attention_dense_spec import AttentionDenseSpec


def supports_attention_dense(spec: AttentionDenseSpec) -> tuple[bool, str]:
    if spec.block_m > 256:
        return False, "gfx942 attention_dense: block_m above 256 overflows LDS"
    if spec.ragged:
        return False, "gfx942 attention_dense: ragged not yet supported"
    return True, ""
''',
    )
    r.write(
        "library/dispatch/attention.py",
        '''"""Turn a request into a spec, and ask an architecture whether it serves it."""

from kernels.common.attention_dense_spec import AttentionDenseSpec
from kernels.gfx942.attention_dense import supports_attention_dense


def base_spec(length, **options):
    return AttentionDenseSpec(length, length, ragged=length % 256 != 0, **options)


def admits(arch, length, **options):
    try:
        spec = base_spec(length, **options)
    except ValueError as error:
        return False, str(error)
    return supports_attention_dense(spec) if arch == "gfx942" else (True, "")
''',
    )
    admits = "from dispatch.attention import admits"
    r.write(
        f"{TESTS}/test_gfx942_dense_wiring.py",
        test_file(
            admits,
            "Gfx942Wiring",
            """\
    def test_declines_a_partial_tile(self):
        served, why = admits("gfx942", 384)
        self.assertFalse(served)
        self.assertIn("ragged not yet supported", why)
""",
        ),
    )
    r.write(
        f"{TESTS}/test_gfx950_dense_wiring.py",
        test_file(
            "from dispatch.attention import base_spec",
            "Gfx950Wiring",
            """\
    def test_a_window_needs_whole_tiles(self):
        with self.assertRaisesRegex(ValueError, "ragged is not supported"):
            base_spec(1000, sliding_window=128)
""",
        ),
    )
    r.write(
        "library/tests/test_attention_dense_gfx942.py",
        test_file(
            "from kernels.common.attention_dense_spec import AttentionDenseSpec\n"
            "from kernels.gfx942.attention_dense import supports_attention_dense",
            "Supports",
            """\
    def test_gives_its_reason(self):
        _, why = supports_attention_dense(AttentionDenseSpec(384, 384, ragged=True))
        self.assertIn("ragged not yet", why)
""",
        ),
    )
    r.write(
        BROKEN,
        test_file(
            admits,
            "UnifiedMaskWiring",
            """\
    def test_a_window_on_an_odd_length_is_declined(self):
        served, why = admits("gfx950", 1000, sliding_window=128)
        self.assertFalse(served)
        self.assertIn("ragged", why)
""",
        ),
    )
    r.write(
        UNHURT,
        test_file(
            admits,
            "VarlenWiring",
            """\
    def test_varlen_on_an_odd_length_is_declined(self):
        served, why = admits("gfx950", 1000, varlen=True)
        self.assertFalse(served)
        self.assertIn("ragged", why)
""",
        ),
    )


def write_push1(r):
    r.edit(
        SPEC,
        "@dataclass(frozen=True)",
        '''def partial_tile_reason(spec: "AttentionDenseSpec") -> str:
    """Name each length that leaves a partial tile."""
    sides = [
        ("seqlen_q", spec.seqlen_q, "block_m", spec.block_m),
        ("seqlen_kv", spec.seqlen_kv, "block_n", spec.block_n),
    ]
    return ", ".join(
        f"{name} {length} is not a multiple of {tile} {size}"
        for name, length, tile, size in sides
        if length % size
    )


@dataclass(frozen=True)''',
    )
    r.edit(
        SPEC,
        'raise ValueError("ragged is not supported with sliding_window")',
        """raise ValueError(
                f"sliding_window takes whole tiles only: {partial_tile_reason(self)}"
            )""",
    )
    r.edit(GFX942, "import AttentionDenseSpec", "import AttentionDenseSpec, partial_tile_reason")
    r.edit(
        GFX942,
        '"gfx942 attention_dense: ragged not yet supported"',
        'f"gfx942 takes whole tiles only: {partial_tile_reason(spec)}"',
    )
    r.edit(
        f"{TESTS}/test_gfx942_dense_wiring.py",
        "ragged not yet supported",
        "seqlen_q 384 is not a multiple of block_m 256",
    )
    r.edit(f"{TESTS}/test_gfx950_dense_wiring.py", "ragged is not supported", "seqlen_q 1000 is not a multiple")
    r.edit("library/tests/test_attention_dense_gfx942.py", "ragged not yet", "whole tiles only")


def build(path):
    r = Repo(path, "develop", ROOT)
    write_base(r)
    r.commit("feat(rocke): add dense attention dispatch", "base")
    r.git("switch", "-qc", BRANCH)
    write_push1(r)
    r.commit("fix(rocke): name the length and the tile in refusals", "push1")
    r.edit(BROKEN, '"ragged"', '"seqlen_q 1000 is not a multiple of block_m 256"')
    r.commit("test(rocke): expect the new window refusal", "push2")
    r.git("switch", "-q", "develop")
    for name in (SPEC, GFX942):
        r.write(
            name, b"# SPDX-License-Identifier: MIT\n#\n# Part of the attention library.\n\n" + r.file(name).read_bytes()
        )
    r.commit("chore(rocke): add licence lines", "base2")
    r.git("switch", "-q", "--detach", "push2")
    r.git("rebase", "-q", "base2")
    r.git("tag", "rebased")
    r.git("switch", "-q", "--detach", "push2")
    r.git("merge", "-q", "--no-edit", "base2")
    r.git("tag", "merged")
    r.git("switch", "-q", BRANCH)
    (r.path / ".git/BODY.md").write_text(BODY)
    return r
