"""How time and memory grow with the diff, the repository and the checklist, on made-up kernels and wrappers."""

from pathlib import Path

from bench.measure import GRADELINE, Command, medians, table
from tests.fakes.model import FakeModel
from tests.repos import Repo

FUNCTIONS = 20
NO_TOKEN_CAP = {"GRADELINE_REVIEW_TOKENS": str(10**10)}


def source(index: int, rewritten: int) -> tuple[str, str]:
    """A file of about 100 lines. Each rewritten function gets a new name and message, which rules then search for."""
    package, parts = f"pkg{index // 100}", []
    for number in range(FUNCTIONS):
        name = f"{'scale' if number < rewritten else 'shift'}_{index}_{number}"
        if index % 2:
            parts.append(
                f"__global__ void {name}(float* out, const float* in, int n) {{\n"
                f"  int {name}_at = blockIdx.x * blockDim.x + threadIdx.x;\n"
                f"  if ({name}_at < n) out[{name}_at] = in[{name}_at] * {number}.0f;\n}}\n\n"
            )
        else:
            parts.append(
                f"def {name}(values, size):\n    if size < {number}:\n"
                f'        raise ValueError("{name} needs a larger size")\n    return run("{name}", values)\n\n'
            )
    if index % 2:
        return f"csrc/{package}/kernel{index}.cu", "#include <cuda_runtime.h>\n" + "".join(parts)
    return f"lib/{package}/module{index}.py", "from lib.runtime import run\n" + "".join(parts)


def repository(folder: Path, files: int, changed: int, rewritten: int = 2) -> Path:
    repo = Repo(folder / f"{files}-{changed}")
    repo.commit("Start", "base", dict(source(index, 0) for index in range(files)))
    repo.commit("Rename some kernels", "head", dict(source(index, rewritten) for index in range(changed)))
    repo.git("gc", "-q")
    return repo.path


def checklist(folder: Path, items: int) -> Path:
    """Every item has patterns of its own, so that no cache helps. One in ten is in scope."""
    rows = (
        f"  - {{id: A.{n}, text: It holds., when: {{paths: ['**/*.cu', 'd{n}/'], "
        f"changed: [word{n}x, {'blockIdx' if n % 10 == 0 else f'other{n}x'}]}}}}\n"
        for n in range(items)
    )
    path = folder / f"{items}.yml"
    path.write_text(f"sections:\n- id: A\n  title: Many\n  items:\n{''.join(rows)}", encoding="utf-8")
    return path


def review(repo: Path, checklist: Path | str = "gpu-library") -> list[object]:
    return [GRADELINE, "review", "--repo", repo, "--base", "base", "--head", "head", "--checklist", checklist]


def run(folder: Path) -> None:
    typical, small = repository(folder, 5000, 6), repository(folder, 500, 6)
    large, tenth = repository(folder, 5000, 3000, 12), repository(folder, 5000, 300, 12)
    with FakeModel() as model:
        commands = {
            "6 files changed of 500": Command(review(small)),
            "6 files changed of 5,000": Command(review(typical)),
            "300 files and 21,600 lines changed of 5,000 files": Command(review(tenth)),
            "3,000 files and 216,000 lines changed of 5,000 files": Command(review(large)),
            "the same, with the instant model": Command(
                [*review(large), "--model", model.name], env=model.env | NO_TOKEN_CAP
            ),
            "a checklist of 400 items": Command(review(small, checklist(folder, 400))),
            "a checklist of 4,000 items": Command(review(small, checklist(folder, 4000))),
        }
        costs = medians(commands, rounds=3)
    table("Growth", ("Review", "Time", "Memory"), ((name, *cost.cells()) for name, cost in costs.items()))
