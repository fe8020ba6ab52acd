"""What `probe` and `status` show."""

import time
from collections.abc import Sequence
from typing import Any

import psutil

from gpu_runner.files import read_or_empty
from gpu_runner.host import Host
from gpu_runner.logs import Scrubber
from gpu_runner.probe.survey import rocm_root
from gpu_runner.state import JobRecord


def probe_document(host: Host) -> dict[str, Any]:
    """`devices` are those that this user can open; the others are under `unusable`, with the reason as `state`."""
    survey = host.pool.survey()
    found: dict[str, list[dict[str, Any]]] = {"devices": [], "unusable": []}
    for seen in survey.sightings:
        entry = seen.device.model_dump(mode="json") | {
            "driver": seen.driver,
            "state": host.pool.obstacle(seen) or "free",
        }
        found["unusable" if seen.unusable else "devices"].append(entry)
    rocm = read_or_empty(rocm_root(host.environ) / ".info/version") or None
    return found | {"rocm": rocm, "problems": [*survey.problems, *host.pool.unknown]}


def probe_text(document: dict[str, Any]) -> str:
    columns = ("index", "target_id", "name", "partition", "driver", "state")
    rows = [[device[column] for column in columns] for device in document["devices"] + document["unusable"]]
    table = _table(("device", "target", "name", "partition", "driver", "state"), rows) if rows else "No GPU was found."
    return "\n".join([table, *document["problems"]])


def status_document(host: Host, count: int) -> dict[str, Any]:
    return probe_document(host) | {
        "paused": host.state.paused() or None,
        "undelivered": host.state.undelivered(),
        "jobs": [_as_of_now(record).model_dump(exclude={"pid", "lease"}) for record in host.state.history(count)],
    }


def status_text(document: dict[str, Any]) -> str:
    rows = [
        [
            time.strftime("%Y-%m-%d %H:%M", time.localtime(job["started"])),
            job["repository"] + (f"#{job['pull_request']}" if job["pull_request"] else ""),
            job["author"],
            job["route"],
            job["arch"],
            job["device"],
            None if job["seconds"] is None else f"{job['seconds']:.0f} s",
            ": ".join(filter(None, (job["status"], job["reason"]))),
        ]
        for job in document["jobs"]
    ]
    header = ("started", "for", "author", "route", "arch", "device", "took", "status")
    parts = [
        f"This runner is {document['paused']}." if document["paused"] else "",
        f"Results waiting for the service: {document['undelivered']}." if document["undelivered"] else "",
        probe_text(document),
        _table(header, rows) if rows else "No job has run yet.",
    ]
    return "\n\n".join(filter(None, parts))


def _as_of_now(record: JobRecord) -> JobRecord:
    """A record still says "running" when its runner was killed."""
    if record.status != "running":
        return record
    try:
        alive = psutil.Process(record.pid).create_time() <= record.started + 1
    except psutil.Error:
        alive = False
    now = {"seconds": round(time.time() - record.started, 1)} if alive else {"status": "interrupted"}
    return record.model_copy(update=now)


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Names come from pull requests, so nothing in a cell may steer the terminal."""
    printable = Scrubber()
    cells = [[" ".join(printable("-" if cell in (None, "") else str(cell)).split()) for cell in row] for row in rows]
    lines = [[title.upper() for title in header], *cells]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
