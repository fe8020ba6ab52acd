"""Results wait on disk until the service has them, so that they survive its outage and the runner's restart."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from gpu_runner.agent.client import ServiceClient
from gpu_runner.errors import LeaseGone, MachineFault, Rejected, ServiceDown
from gpu_runner.files import read_or_empty, remove_tree, try_lock, write_atomically
from gpu_runner.protocol import JobResult, LogChunk

PARCEL_FILE = "parcel.json"
logger = logging.getLogger(__name__)


class Parcel(BaseModel):
    result: JobResult
    log: list[LogChunk] = []  # what has not been sent yet


@dataclass(frozen=True)
class Slot:
    """One lease's folder. Whoever holds its lock may write or deliver it."""

    folder: Path

    @property
    def arrays(self) -> Path:
        return self.folder / "arrays"

    def store(self, parcel: Parcel) -> None:
        write_atomically(self.folder / PARCEL_FILE, parcel.model_dump_json())


class Spool:
    def __init__(self, root: Path, client: ServiceClient) -> None:
        self._root = root
        self._client = client

    @contextmanager
    def reserve(self, lease: str) -> Iterator[Slot]:
        folder = self._root / lease
        folder.mkdir(parents=True, exist_ok=True)
        lock = try_lock(folder)
        if lock is None:
            raise MachineFault(f"the lease {lease} is being worked on already")
        try:
            yield Slot(folder)
        finally:
            os.close(lock)

    def flush(self) -> bool:
        """Delivers what no running job holds. False if the service is down and something still waits."""
        for file in sorted(self._root.glob(f"*/{PARCEL_FILE}")):
            if (lock := try_lock(file.parent)) is None:
                continue
            try:
                self.deliver(Slot(file.parent), Parcel.model_validate_json(read_or_empty(file)))
            except ValidationError:
                remove_tree(file.parent)
            except ServiceDown:
                return False
            finally:
                os.close(lock)
        return True

    def deliver(self, slot: Slot, parcel: Parcel) -> None:
        """Raises ServiceDown, and keeps the slot, if it must be tried again."""
        lease, result = slot.folder.name, parcel.result
        try:
            try:
                self._send(lease, slot, parcel)
            except Rejected as error:
                # Silence would have the job run again and again, to the same end.
                reason = f"its result could not be delivered: {error}"
                failure = JobResult(job=result.job, status="unrunnable", reason=reason, identity=result.identity)
                self._client.send_result(lease, failure.model_copy(update={"device_seconds": result.device_seconds}))
        except (LeaseGone, Rejected) as error:
            logger.info("The result of job %s is dropped: %s.", result.job, error)
        remove_tree(slot.folder)

    def _send(self, lease: str, slot: Slot, parcel: Parcel) -> None:
        for chunk in parcel.log:
            with suppress(Rejected, LeaseGone):
                self._client.send_log(lease, chunk)
        for file in sorted(slot.arrays.glob("*")) if parcel.result.status == "finished" else ():
            self._client.heartbeat(lease, "sending arrays")
            self._client.send_array(lease, file)
            file.unlink()
        self._client.send_result(lease, parcel.result)
