"""Numeric parity of two .npy files, in bounded memory. Both files are untrusted."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_runner.errors import BadResults
from gpu_runner.protocol import MAX_ARRAY_BYTES, Comparison, Parity, Precision, Tolerance, WorstElement

# Those of torch.testing.assert_close, from the finest to the coarsest.
TOLERANCES: dict[Precision, Tolerance] = {
    "fp64": Tolerance(rtol=1e-7, atol=1e-7),
    "fp32": Tolerance(rtol=1.3e-6, atol=1e-5),
    "fp16": Tolerance(rtol=1e-3, atol=1e-5),
    "bf16": Tolerance(rtol=1.6e-2, atol=1e-5),
}
CHUNK_ELEMENTS = 1 << 19
# In bytes, by NumPy's kind. `V` is raw bf16 or fp8; a long double means something else on each platform.
_WIDEST = {"b": 1, "i": 8, "u": 8, "f": 8, "c": 16, "V": 2}
_BY_WIDTH: dict[int, Precision] = {2: "fp16", 4: "fp32"}

Array = NDArray[Any]


@dataclass(frozen=True)
class Stored:
    """An array on disk, and what its bytes mean. NumPy has no bf16 or fp8, so the name or the route may say."""

    array: Array
    declared: Precision | None

    @property
    def is_bf16_bits(self) -> bool:
        kind, width = self.array.dtype.kind, self.array.dtype.itemsize
        return width == 2 and (kind == "V" or (kind in "ui" and self.declared == "bf16"))

    @property
    def precision(self) -> Precision | None:
        """None for integers, which are exact."""
        dtype = self.array.dtype
        if self.is_bf16_bits:
            return "bf16"
        if dtype.kind not in "fc":
            return None
        return self.declared or _BY_WIDTH.get(dtype.itemsize // (2 if dtype.kind == "c" else 1), "fp64")

    def chunk(self, start: int) -> Array:
        """In row-major order, whichever order the file has."""
        flat = self.array.reshape(-1) if self.array.flags.c_contiguous else self.array.flat
        values = np.asarray(flat[start : start + CHUNK_ELEMENTS])
        if values.dtype.kind == "V":
            values = values.view(f"<u{values.dtype.itemsize}")
        return (values.astype(np.uint32) << 16).view(np.float32) if self.is_bf16_bits else values


def load(name: str, path: Path, parity: Parity) -> Stored:
    """Maps the file, so that a header which promises more than is there allocates nothing. Never unpickles."""
    try:
        if path.stat().st_size > MAX_ARRAY_BYTES:
            raise BadResults(f"the array {name} is larger than {MAX_ARRAY_BYTES >> 20} MiB")
        with warnings.catch_warnings(action="ignore"):
            array = np.lib.format.open_memmap(path, mode="r")
    except BadResults:
        raise
    except Exception:  # a bad header raises anything from TokenError to OverflowError
        raise BadResults(f"the array {name} is not a readable .npy file: pickled, cut short or damaged") from None
    dtype = array.dtype
    if dtype.names or not 0 < dtype.itemsize <= _WIDEST.get(dtype.kind, 0):
        raise BadResults(f"the array {name} does not hold plain numbers")
    suffix = name.rpartition(".")[2]
    return Stored(array, parity.dtype or next((one for one in TOLERANCES if one == suffix), None))


def compare_files(name: str, actual: Path, expected: Path, parity: Parity) -> Comparison:
    """A file that cannot be read is a mismatch, not an error."""
    try:
        left, right = load(name, actual, parity), load(name, expected, parity)
    except BadResults as error:
        return Comparison(matches=False, mismatched=1, message=str(error)[:500])
    if parity.against == "arch" and (name.endswith(".fp8") or left.array.dtype.str == "|V1"):
        return Comparison(matches=False, message="fp8 bytes mean different numbers on different arches")
    if left.array.shape != right.array.shape:
        message = f"the shape is {left.array.shape}, and {right.array.shape} was expected"
        return Comparison(matches=False, mismatched=max(right.array.size, 1), message=message[:500])
    precisions = (left.precision, right.precision)
    by_dtype = [tolerance for precision, tolerance in TOLERANCES.items() if precision in precisions]
    return _compare(left, right, parity.tolerance or (by_dtype[-1] if by_dtype else Tolerance()))


def _compare(actual: Stored, expected: Stored, tolerance: Tolerance) -> Comparison:
    size = actual.array.size
    mismatched = misplaced = both_nan = 0
    largest, worst_excess = 0.0, -np.inf
    worst = None
    for start in range(0, size, CHUNK_ELEMENTS):
        left, right = actual.chunk(start), expected.chunk(start)
        error, excess = _errors(left, right, tolerance)
        mismatched += int(np.count_nonzero(excess > 0))
        misplaced += int(np.count_nonzero((excess > 0) & ~(np.isfinite(left) & np.isfinite(right))))
        both_nan += int(np.count_nonzero(np.isnan(left) & np.isnan(right)))
        largest = max(largest, float(error.max()))
        at = int(excess.argmax())
        if excess[at] > max(worst_excess, 0):
            index = tuple(int(one) for one in np.unravel_index(start + at, actual.array.shape))
            worst_excess, worst = excess[at], WorstElement(index=index, actual=str(left[at]), expected=str(right[at]))
    if both_nan == size:
        return Comparison(matches=False, message="both arrays are all NaN" if size else "both arrays are empty")
    limits = f"rtol {tolerance.rtol:g}, atol {tolerance.atol:g}"
    message = f"all {size} elements are within {limits}; the largest error is {largest:.3g}"
    if worst:
        unbounded = f", {misplaced} of them NaN or Inf" if misplaced else ""
        message = (
            f"{mismatched} of {size} elements are beyond {limits}{unbounded}; "
            f"the worst is {list(worst.index)}: {worst.actual}, expected {worst.expected}"
        )
    return Comparison(
        matches=not mismatched,
        message=message,
        tolerance=tolerance,
        elements=size,
        mismatched=mismatched,
        max_abs_error=largest,
        worst=worst,
    )


def _errors(actual: Array, expected: Array, tolerance: Tolerance) -> tuple[Array, Array]:
    """Each element's finite error, and by how much it passes its allowance: infinitely for a misplaced NaN or Inf."""
    wide = np.complex128 if "c" in (actual.dtype.kind, expected.dtype.kind) else np.float64
    with np.errstate(all="ignore"):
        left, right = actual.astype(wide), expected.astype(wide)
        finite = np.isfinite(left) & np.isfinite(right)
        error = np.nan_to_num(np.where(finite, np.abs(left - right), 0))
        if actual.dtype.kind in "iu" and expected.dtype.kind in "iu":
            error = np.maximum(error, actual != expected)  # beyond 2**53, a double cannot tell them apart
        alike = (left == right) | (np.isnan(left) & np.isnan(right))
        excess = error - (tolerance.atol + tolerance.rtol * np.abs(right))
        return error, np.where(finite, excess, np.where(alike, -np.inf, np.inf))
