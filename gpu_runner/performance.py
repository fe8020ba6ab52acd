"""Base against head in alternating fresh processes, so that a clock or a temperature that drifts hits both alike."""

import math
from collections.abc import Callable
from statistics import median

from gpu_runner.protocol import Measurement, Performance
from gpu_runner.results.observation import Observation
from gpu_runner.results.report import MEASURE_PREFIX

TAIL_PROBABILITY = 0.025


def measure(
    spec: Performance, names: list[str], run_base: Callable[[], Observation], run_head: Callable[[], Observation]
) -> tuple[tuple[Measurement, ...], dict[str, str]]:
    """The ratios of the figures `names`, and why any has none. Both sides have been run once already, to warm up."""
    base: list[dict[str, float]] = []
    head: list[dict[str, float]] = []
    unmeasured: dict[str, str] = {}
    for number in range(spec.rounds):
        order = [("base", run_base, base), ("head", run_head, head)]
        for side, run, rounds in reversed(order) if number % 2 else order:
            if len(unmeasured) == len(names):
                break
            seen = run()
            rounds.append(seen.figures if seen.run.completed else {})
            for name in (name for name in names if name not in rounds[-1]):
                unmeasured.setdefault(name, f"the {side} gave no figure in round {number + 1}")
    measurements = tuple(
        summarise(name, [one[name] for one in base], [one[name] for one in head], spec)
        for name in names
        if name not in unmeasured
    )
    return measurements, {name.removeprefix(MEASURE_PREFIX): reason for name, reason in unmeasured.items()}


def summarise(name: str, base: list[float], head: list[float], spec: Performance) -> Measurement:
    """The spread is the sign test's 95% interval for the median, which below nine rounds is the whole range."""
    ratios = sorted(new / old if spec.better == "higher" else old / new for old, new in zip(base, head, strict=True))
    count, dropped = len(ratios), 0
    while sum(math.comb(count, below) for below in range(dropped + 2)) / 2**count <= TAIL_PROBABILITY:
        dropped += 1
    return Measurement(
        name=name.removeprefix(MEASURE_PREFIX),
        ratio=median(ratios),
        low=ratios[dropped],
        high=ratios[-1 - dropped],
        base=tuple(base),
        head=tuple(head),
    )
