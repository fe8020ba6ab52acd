"""Probes a job's device around every run, so that the machine's troubles are never put down to a pull request."""

import time
from dataclasses import dataclass

from gpu_runner.devices import DevicePool
from gpu_runner.errors import Declined, DeviceHung, MachineFault
from gpu_runner.protocol import Device, Run

# A driver takes a moment to forget a process that has ended.
SETTLE_SECONDS = 5.0


@dataclass
class DeviceGuard:
    pool: DevicePool
    device: Device | None  # None for a CPU route
    seconds: float = 0  # for which the job's commands have had the device

    def before_run(self) -> None:
        if self.device and (user := self._other_user(self.device, "before the run")):
            raise Declined(f"the device is {user}")

    def after_run(self, run: Run, clean: bool, timed: bool) -> None:
        """`clean`: all of the run's processes ended. `timed`: another user would spoil even a run that passed."""
        if self.device is None:
            if not clean:
                raise MachineFault("a process of the job cannot be killed")
            return
        self.seconds += run.seconds
        fault = run.fault
        if fault and fault.kind == "hardware":
            self.pool.set_aside(self.device, fault.message)
            raise MachineFault(fault.message)
        hung = fault.message if fault and fault.kind == "hang" else ""
        if hung or not clean:
            reason = hung or "GPU hang (a process on the device cannot be killed)"
            self.pool.set_aside(self.device, reason)
            raise DeviceHung(reason)
        suspect = timed or not run.executed() or "failed" in run.outcomes().values()
        user = self._other_user(self.device, "during the run", wait=suspect)
        if user and suspect:
            raise MachineFault(f"the run cannot be trusted, because its device was also {user}")

    def _other_user(self, device: Device, when: str, wait: bool = True) -> str:
        deadline = time.monotonic() + (SETTLE_SECONDS if wait else 0)
        while True:
            sighting = self.pool.find(device)
            if sighting is None:
                raise MachineFault(f"the {device.arch} device vanished {when}")
            if not sighting.busy or time.monotonic() >= deadline:
                return sighting.busy
            time.sleep(0.25)
