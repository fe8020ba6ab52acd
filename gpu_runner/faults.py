"""Names what went wrong from a failed command's output and exit status."""

import re
import signal

from gpu_runner.protocol import Fault, FaultKind

# The gravest first: a hang or a memory fault drags other errors in its wake.
_SIGNS: tuple[tuple[FaultKind, str, tuple[str, ...]], ...] = (
    ("hardware", "hardware error", ("uncorrectable hardware error", "uncorrectable ECC error encountered")),
    ("hang", "GPU hang", (r"HW Exception by GPU node-\d.{0,200}GPU Hang", "the launch timed out and was terminated")),
    # Loading a module reports a code object for another arch with the number of an illegal address.
    ("wrong-arch", "built for the wrong arch", (r"hipModuleLoadData.{0,40}hipError\(700\)",)),
    (
        "memory-fault",
        "GPU memory fault",
        (
            "Memory access fault by GPU node-",
            "HSA_STATUS_ERROR_MEMORY_(?:FAULT|APERTURE_VIOLATION)",
            "ErrorIllegalAddress",
            r"hipError\(700\)",
            "an illegal memory access was encountered",
        ),
    ),
    (
        "illegal-instruction",
        "illegal GPU instruction",
        ("HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION", "an illegal instruction was encountered"),
    ),
    (
        "out-of-memory",
        "out of memory",
        (
            "hipErrorOutOfMemory",
            r"hipError\(2\)",
            "HSA_STATUS_ERROR_OUT_OF_RESOURCES",
            "cudaErrorMemoryAllocation",
            "HIP (?:error: )?out of memory",
            "CUDA (?:error: )?out of memory",
        ),
    ),
    (
        "wrong-arch",
        "built for the wrong arch",
        (
            "hipError(?:NoBinaryForGpu|InvalidDeviceFunction|InvalidImage)",
            r"hipError\((?:209|98|200)\)",
            "HSA_STATUS_ERROR_INVALID_ISA",
            "no kernel image is available",
        ),
    ),
    (
        "no-device",
        "no GPU was visible",
        (
            "ErrorNoDevice",
            r"hipErrorInvalidDevice\b",  # what HIP 5's hipMalloc answers on a host without a GPU
            r"hipError\(100\)",
            "CUDA/HIP device unavailable",
            "no (?:CUDA|ROCm)-capable device is detected",
            "No (?:HIP|CUDA) GPUs are available",
            "CUDA driver version is insufficient",
        ),
    ),
)
_PATTERNS = [[re.compile(sign) for sign in signs] for _, _, signs in _SIGNS]
_FATAL_SIGNALS = {
    128 + one: one.name
    for one in (signal.SIGILL, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGKILL, signal.SIGSEGV)
}


class FaultScanner:
    """Remembers the gravest sign in all that it is shown. Passing tests print such texts too: ask only on failure."""

    def __init__(self) -> None:
        self.fault: Fault | None = None
        self._rank = len(_SIGNS)

    def scan(self, text: str) -> None:
        for rank, patterns in enumerate(_PATTERNS[: self._rank]):
            for pattern in patterns:
                if found := pattern.search(text):
                    kind, meaning, _ = _SIGNS[rank]
                    # Only the known words are quoted: the rest of the line may hold anything.
                    quote = found[0] if len(found[0]) <= 60 else found[0][:26]
                    self.fault, self._rank = Fault(kind=kind, message=f"{meaning} ({quote})"), rank
                    return


def crash_of(status: int | None) -> Fault | None:
    name = _FATAL_SIGNALS.get(status or 0)
    if name is None:
        return None
    hint = ", which often means that the host ran out of memory" if name == "SIGKILL" else ""
    return Fault(kind="crash", message=f"ended by {name}{hint}")
