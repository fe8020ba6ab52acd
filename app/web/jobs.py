"""Runners, jobs and logs as one viewer may see them: only where that viewer has write access."""

import re
from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import Depends, HTTPException, Query

from app.dispatch.logs import LogPage
from app.dispatch.views import JobView, RunnerView
from app.web.site import TheSite, TheViewer
from graders.redact import Redactor

_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\r(?=\n)")
_NO_SUCH_JOB = "There is no such job, or you have no write access to its repository."


@dataclass(frozen=True)
class Fleet:
    runners: list[RunnerView]
    queue: list[JobView]


def _fleet(site: TheSite, viewer: TheViewer) -> Fleet:
    if not viewer.writes_anywhere:
        raise HTTPException(403, "Runners and their jobs are shown to people with write access to a repository.")
    dispatch = site.context.dispatch
    queue = [job for job in dispatch.queue() if viewer.writes(job.repo)]
    ours = {job.id for job in queue}
    runners = [
        replace(runner, repositories=repositories, jobs=tuple(job for job in runner.jobs if job in ours))
        for runner in dispatch.runners()
        if (repositories := tuple(filter(viewer.writes, runner.repositories)))
    ]
    return Fleet(runners, queue)


def _job(site: TheSite, viewer: TheViewer, job_id: str) -> JobView:
    job = site.context.dispatch.job(job_id)
    if job is None or not viewer.writes(job.repo):
        raise HTTPException(404, _NO_SUCH_JOB)
    return job


TheFleet = Annotated[Fleet, Depends(_fleet)]
TheJob = Annotated[JobView, Depends(_job)]


def _log(site: TheSite, job: TheJob, offset: Annotated[int, Query(ge=0)] = 0) -> LogPage:
    page = site.context.dispatch.read_log(job.id, offset)
    if page is None:
        raise HTTPException(404, _NO_SUCH_JOB)
    return replace(page, text=Redactor().mask(_TERMINAL_CODES.sub("", page.text)).replace("\r", "\n"))


TheLog = Annotated[LogPage, Depends(_log)]
