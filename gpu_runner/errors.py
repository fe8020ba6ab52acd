"""What can go wrong on a runner, by whose fault it is."""

from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from gpu_runner.protocol import Status


class RunnerError(Exception):
    """An expected failure, whose message names the cause and, where there is one, the fix."""


class BadResults(RunnerError):
    """A job left a result file that cannot be read, or that is past a limit."""


class JobStopped(RunnerError):
    """Ends a job before there is anything to judge. `status` tells the service what to do next."""

    status: ClassVar["Status"]


class Cancelled(JobStopped):
    status = "cancelled"


class Declined(JobStopped):
    status = "declined"


class MachineFault(JobStopped):
    status = "machine-fault"


class DeviceHung(JobStopped):
    status = "device-hung"


class Unrunnable(JobStopped):
    status = "unrunnable"


class ServiceDown(RunnerError):
    """The service cannot be reached, or asks to be tried again later."""


class LeaseGone(RunnerError):
    """The job is no longer this runner's."""


class Rejected(RunnerError):
    """The service will never accept this request."""


class ShutOut(RunnerError):
    """Nothing will work until the host's owner acts."""
