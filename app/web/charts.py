"""The geometry of a chart by day. Positions are percentages of the plot, so it fits any width without a script."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

_DATES_SHOWN = 5
_STEPS = 4


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    """From the top."""
    label: str


@dataclass(frozen=True)
class Chart:
    series: dict[str, list[Point]]
    levels: list[Point]
    dates: list[Point]
    slot: float
    """The width of one day."""


def chart(
    days: Sequence[date], series: Mapping[str, Mapping[date, float | None]], show: Callable[[float], str]
) -> Chart:
    slot = 100 / len(days)
    across = {day: round((at + 0.5) * slot, 2) for at, day in enumerate(days)}
    step = _round_step(max((value or 0 for values in series.values() for value in values.values()), default=0))

    def down(value: float) -> float:
        return round(100 - 100 * value / (step * _STEPS), 2)

    return Chart(
        series={
            name: [
                Point(across[day], down(value), f"{_name(day)}: {show(value)}")
                for day in days
                if (value := values.get(day)) is not None
            ]
            for name, values in series.items()
        },
        levels=[Point(0, down(step * level), show(step * level)) for level in range(_STEPS + 1)],
        dates=[Point(across[day], 100, _name(day)) for day in days[:: -math.ceil(len(days) / _DATES_SHOWN)]],
        slot=slot,
    )


def _round_step(highest: float) -> float:
    """The smallest round step of which four reach the highest value."""
    least = highest / _STEPS or 1
    power = 10.0 ** math.floor(math.log10(least))
    return next(multiple * power for multiple in (1, 2, 3, 5, 10) if multiple * power >= least)


def _name(day: date) -> str:
    return f"{day.day} {day:%b}"
