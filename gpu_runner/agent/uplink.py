"""Keeps one lease alive, and passes its log on, while the job runs."""

import threading
import time
from contextlib import suppress
from typing import Self

from gpu_runner.agent.client import ServiceClient
from gpu_runner.errors import LeaseGone, Rejected, ServiceDown, ShutOut
from gpu_runner.protocol import Lease, LogChunk

LOG_SECONDS = 2.0
CHUNK_CHARS = 100_000


class Uplink:
    """An outage never stops the job: only the service's own word does."""

    def __init__(self, client: ServiceClient, lease: Lease, cancel: threading.Event) -> None:
        self._client = client
        self._lease = lease
        self._cancel = cancel
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._unsent: list[str] = []
        self._offset = 0
        self._phase = "starting"

    def __enter__(self) -> Self:
        threading.Thread(target=self._keep_alive, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()

    def write(self, text: str) -> None:
        with self._lock:
            self._unsent.append(text)

    def set_phase(self, phase: str) -> None:
        self._phase = phase

    def unsent(self) -> list[LogChunk]:
        with self._lock:
            text, offset = "".join(self._unsent), self._offset
        starts = range(0, len(text), CHUNK_CHARS)
        return [LogChunk(offset=offset + start, text=text[start : start + CHUNK_CHARS]) for start in starts]

    def _keep_alive(self) -> None:
        interval = self._lease.heartbeat_seconds
        due = time.monotonic() + interval
        while not self._closed.wait(min(LOG_SECONDS, max(due - time.monotonic(), interval / 10))):
            try:
                if time.monotonic() >= due:
                    if self._client.heartbeat(self._lease.id, self._phase).cancel:
                        self._cancel.set()
                    due = time.monotonic() + interval
                self._send_log()
            except (LeaseGone, ShutOut):
                self._cancel.set()
                return
            except (ServiceDown, Rejected):
                continue

    def _send_log(self) -> None:
        """One chunk at a time, so that a long log never delays a heartbeat."""
        for chunk in self.unsent()[:1]:
            with suppress(Rejected):
                self._client.send_log(self._lease.id, chunk)
            with self._lock:
                self._unsent = ["".join(self._unsent)[len(chunk.text) :]]
                self._offset += len(chunk.text)
