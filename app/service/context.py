"""The parts that one process shares between its web routes and its worker."""

import os
from dataclasses import dataclass, field
from typing import Self

from app.dispatch.service import Dispatch
from app.github.client import GitHub
from app.mirrors import Mirrors
from app.service.inbox import Inbox
from app.service.logs import Scrubber
from app.service.metrics import Metrics
from app.service.owners import Owners
from app.service.right_of_way import RightOfWay
from app.settings import Settings
from app.store import Database


@dataclass(frozen=True)
class Context:
    settings: Settings
    database: Database
    github: GitHub
    mirrors: Mirrors
    inbox: Inbox
    dispatch: Dispatch
    owners: Owners
    metrics: Metrics
    scrub: Scrubber
    right_of_way: RightOfWay = field(default_factory=RightOfWay)

    @classmethod
    def open(cls, settings: Settings) -> Self:
        """Needs the database, but not GitHub."""
        database = Database.open(settings)
        github = GitHub.from_settings(settings)
        mirrors = Mirrors(settings.mirrors_dir, github.remote, max_bytes=settings.mirrors_max_bytes)
        inbox = Inbox(database)
        dispatch = Dispatch(database, settings, mirrors, inbox.ask)
        return cls(
            settings=settings,
            database=database,
            github=github,
            mirrors=mirrors,
            inbox=inbox,
            dispatch=dispatch,
            owners=Owners(settings.allowed_owners, github.owner),
            metrics=Metrics(database, lambda: github.calls, dispatch.counts),
            scrub=Scrubber(settings, os.environ),
        )
