"""Pairs of NAME.actual.npy and NAME.expected.npy."""

from dataclasses import dataclass
from pathlib import Path

from gpu_runner.errors import BadResults
from gpu_runner.files import sha256_of
from gpu_runner.parity import compare_files, load
from gpu_runner.protocol import MAX_ARRAY_BYTES, MAX_ARRAYS, ArrayResult, Comparison, Outcome, Parity
from gpu_runner.results.cases import Cleaner, clean_id
from gpu_runner.results.folder import ResultFolder

MAX_TOTAL_BYTES = 16 << 30


@dataclass(frozen=True)
class Pair:
    actual: Path | None = None
    expected: Path | None = None


def find_pairs(folder: ResultFolder, clean: Cleaner) -> dict[str, Pair]:
    files: dict[str, dict[str, Path | None]] = {}
    for role in ("actual", "expected"):
        suffix = f".{role}.npy"
        for name in folder.ending_in(suffix):
            files.setdefault(name[: -len(suffix)], {})[role] = folder.path(name)
    if len(files) > MAX_ARRAYS:
        raise BadResults(f"the results hold more than {MAX_ARRAYS} arrays")
    sizes = [path.stat().st_size for roles in files.values() for path in roles.values() if path]
    if max(sizes, default=0) > MAX_ARRAY_BYTES or sum(sizes) > MAX_TOTAL_BYTES:
        raise BadResults(f"arrays may take {MAX_ARRAY_BYTES >> 30} GiB each and {MAX_TOTAL_BYTES >> 30} GiB in all")
    pairs = {clean_id(name, clean): Pair(**roles) for name, roles in sorted(files.items())}
    if len(pairs) < len(files):
        raise BadResults("two arrays have names that differ only in white space or unprintable characters")
    return pairs


def read_pair(name: str, pair: Pair, parity: Parity) -> ArrayResult:
    """Against the base, an array that can be read passes for now: at the base, it is the reference."""
    expected = None if parity.against == "base" else pair.expected
    result = ArrayResult(
        name=name,
        outcome="skipped",
        message=f"there is no {name}.expected.npy to compare it with",
        actual=sha256_of(pair.actual) if pair.actual else None,
        expected=sha256_of(expected) if expected else None,
    )
    if pair.actual is None:
        return result.model_copy(update={"message": f"{name}.actual.npy was not written"})
    if expected:
        on_one_arch = Parity(dtype=parity.dtype, tolerance=parity.tolerance)
        return judged(result, compare_files(name, pair.actual, expected, on_one_arch))
    if parity.against == "base":
        return judged(result, compare_files(name, pair.actual, pair.actual, parity))
    try:
        load(name, pair.actual, parity)
    except BadResults as error:
        return result.model_copy(update={"outcome": "failed", "message": str(error)})
    return result


def judged(array: ArrayResult, comparison: Comparison) -> ArrayResult:
    outcome: Outcome = "passed" if comparison.matches else "failed" if comparison.mismatched else "skipped"
    return array.model_copy(update={"outcome": outcome, "message": comparison.message, "comparison": comparison})
