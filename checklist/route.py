"""A route: the command that proves a claim, and where it has to run."""

from typing import Literal

from checklist.base import Strict


class Route(Strict):
    arch: tuple[str, ...]
    run: str
    timeout: str = "30m"
    environment: str | None = None
    build: str | None = None
    inputs: tuple[str, ...] = ()
    covers: tuple[str, ...] = ()
    trigger: Literal["push", "ready", "request"] = "push"
