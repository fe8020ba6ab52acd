"""A route: the command that proves a claim, where it has to run, and how its results are read."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from checklist.base import Strict
from checklist.matching import Globs

HOST_ARCH = "cpu"

_ARCH = re.compile(r"cpu|gfx[0-9]{2,3}[0-9a-f]|sm_[0-9]{2,3}")
_DURATION = re.compile(r"(?:([0-9]+)h)? ?(?:([0-9]+)m)? ?(?:([0-9]+)s)?")
_LONGEST_SECONDS = 24 * 3600


def seconds(duration: str) -> int:
    """The length of `90s`, `30m` or `1h30m`. Raises ValueError for anything else."""
    parts = _DURATION.fullmatch(duration.strip().lower())
    hours, minutes, rest = (int(part or 0) for part in parts.groups()) if parts else (0, 0, 0)
    total = hours * 3600 + minutes * 60 + rest
    if not 0 < total <= _LONGEST_SECONDS:
        raise ValueError(
            f"{duration!r} is not a time between 1s and 24h; write it with its unit, like 90s, 30m or 1h30m"
        )
    return total


def _duration(text: str) -> str:
    seconds(text)
    return text


def _arch(name: str) -> str:
    if not _ARCH.fullmatch(name.lower()):
        raise ValueError(f"{name!r} is not an arch; write it like gfx942, sm_90 or cpu, with no target features")
    return name.lower()


Texts = tuple[str, ...]
Arch = Annotated[str, AfterValidator(_arch)]
Duration = Annotated[str, AfterValidator(_duration)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}$")]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Number = Annotated[float, Field(allow_inf_nan=False)]


class Tolerance(Strict):
    """An element holds when abs(actual - expected) <= atol + rtol * abs(expected)."""

    rtol: Number = Field(0, ge=0, description="Relative tolerance.")
    atol: Number = Field(0, ge=0, description="Absolute tolerance.")


class Parity(Strict):
    """How the arrays that a command leaves are compared."""

    against: Literal["reference", "base", "arch"] = Field(
        "reference", description="Compare NAME.actual.npy with NAME.expected.npy, the base's, or the other arches'."
    )
    dtype: Literal["fp64", "fp32", "fp16", "bf16"] | None = Field(
        None, description="What the kernel computes in, if the files hold another type. It picks the tolerance."
    )
    tolerance: Tolerance | None = Field(None, description="Replaces the dtype's tolerance.")


class FieldCheck(Strict):
    """One test for each row of a report and each field that matches."""

    field: str = Field(min_length=1, description="A dotted path within a row; its parts may hold `*`.")
    at_most: Number | None = Field(None, description="The largest number that passes.")
    at_least: Number | None = Field(None, description="The smallest number that passes.")
    passes: Texts = Field((), description="Globs on the value's text. Given any, other values fail.")
    fails: Texts = Field((), description="Globs on the value's text that fail.")
    skips: Texts = Field((), description="Globs on the value's text that count as skipped.")
    where: dict[str, Texts] = Field({}, description="Check only rows in which each of these fields matches a glob.")
    optional: bool = Field(False, description="A row without the field yields no test, instead of a skipped one.")

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if self.at_most is None and self.at_least is None and not (self.passes or self.fails):
            raise ValueError("this check can never fail; give it `at_most`, `at_least`, `passes` or `fails`")
        if self.at_most is not None and self.at_least is not None and self.at_least > self.at_most:
            raise ValueError("this check can never pass: `at_least` is above `at_most`")
        return self


class _Rows(Strict):
    rows: str = Field("", description="A dotted path to the rows. Default: the document itself.")
    name: Texts = Field(("name",), description="The fields that name a row.")


class Report(_Rows):
    """A JSON or JSON Lines file whose fields are judged, for a harness that writes no JUnit XML."""

    file: Name = Field("report.json", description="Its name in $GRADELINE_RESULTS.")
    checks: tuple[FieldCheck, ...] = Field(min_length=1, description="What each row must satisfy.")


class Performance(_Rows):
    """A figure to measure while base and head run in turn."""

    file: Name = Field("performance.json", description="The JSON file in $GRADELINE_RESULTS that holds the figure.")
    field: str = Field(min_length=1, description="A dotted path to the figure within a row.")
    better: Literal["higher", "lower"] = Field(description="Which way the figure improves.")
    rounds: int = Field(5, ge=2, le=50, description="Pairs of runs, after one pair to warm up.")
    floor: Number = Field(0.95, gt=0, description="The lowest ratio of head to base that passes; above 1 is better.")


class DataFile(Strict):
    """A download that a job sees read-only, since the job itself has no network."""

    name: Name = Field(description="Its name in $GRADELINE_DATA.")
    url: str = Field(pattern=r"^https?://", description="Where the runner fetches it.")
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$", description="The digest that it must have.")


Result = Annotated[
    Annotated[Literal["junit", "exit"], Tag("name")] | Annotated[Report, Tag("report")],
    Discriminator(lambda value: "report" if isinstance(value, dict | Report) else "name"),
]


class Route(Strict):
    """A command whose results are evidence for the items that name it."""

    arch: tuple[Arch, ...] = Field(
        min_length=1, description="Where it runs: gfx942, sm_90 and so on, or `cpu` for no device."
    )
    run: str = Field("", description="A shell command. It leaves its results in $GRADELINE_RESULTS.")
    timeout: Duration = Field("30m", description="The limit for each run, such as 90s, 30m or 1h30m.")
    build: str | None = Field(None, description="A shell command that runs first, and holds no GPU.")
    build_timeout: Duration = Field("1h", description="The limit for each build.")
    from_root: bool = Field(False, description="Start commands in the checklist's `root`, not the checkout's.")
    environment: Name | None = Field(None, description="An environment that hosts define. Default: their `default`.")
    env: dict[Variable, str] = Field({}, description="Environment variables for both commands.")
    inputs: Globs = Field((), description="Globs that the result depends on. Default: every file.")
    covers: Globs = Field((), description="Globs that it is evidence for. Default: every file.")
    every_arch: bool = Field(False, description="Run on each arch, even for files whose paths name one gfx arch.")
    trigger: Literal["push", "ready", "request"] = Field(
        "push", description="Start on every push, once the pull request is no draft, or on `/gradeline gpu`."
    )
    result: Result = Field("junit", description="What to judge: JUnit XML, the exit status, or a JSON report.")
    parity: Parity = Field(Parity(), description="How arrays are compared.")
    performance: Performance | None = Field(None, description="Measure the head against the base.")
    reruns: int = Field(2, ge=0, le=10, description="How often a new failure is run again, to tell if it is flaky.")
    submodules: Texts = Field(("*",), description="Globs on the paths of the submodules to fetch.")
    data: tuple[DataFile, ...] = Field((), description="Files to download before the sandbox closes.")
    checksums: Globs = Field((), description="Globs, from the checkout's root, of binaries and inputs to record.")
    blocked: str = Field("", description="Why nothing can prove this yet. It never runs, nor do routes after it.")
    retired: str = Field("", description="Why it is evidence no longer. It never runs, and never counts.")

    @property
    def needs_device(self) -> bool:
        return self.arch != (HOST_ARCH,)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if not (self.run.strip() or self.blocked or self.retired):
            raise ValueError("a route needs `run`; if nothing can prove its claim yet, say why in `blocked`")
        if len(set(self.arch)) < len(self.arch):
            raise ValueError("`arch` names one arch twice")
        if HOST_ARCH in self.arch and self.needs_device:
            raise ValueError("`cpu` cannot share a route with a GPU, as a host run is no GPU evidence; make two routes")
        if self.parity.against == "arch" and len(self.arch) < 2:
            raise ValueError("`parity.against: arch` needs at least two entries in `arch`")
        if len({file.name for file in self.data}) < len(self.data):
            raise ValueError("two `data` files have the same name")
        return self
