"""NVIDIA GPUs, as nvidia-smi lists them. A card that is split with MIG counts as one device: its first instance."""

import re
from collections.abc import Mapping

from gpu_runner.probe.survey import Sighting, Survey, failure_of, granted, run_tool
from gpu_runner.protocol import Device

CSV = "--format=csv,noheader,nounits"
# In a container other people's processes are not listed, but their memory still shows.
BUSY_MEBIBYTES = 1024
_ROW = re.compile(r"^(\d+), *(GPU-[\w-]+), *(.+), *(\d+)\.(\d+), *(\S+)\s*$", re.MULTILINE)
_MIG = re.compile(r"\(UUID: (GPU-[\w-]+)\)\s*\n\s+(MIG \S+)\s+Device +\d+: \(UUID: (MIG-[^)]+)\)")
_MINOR = re.compile(r"GPU UUID\s*: (GPU-[\w-]+)(?:(?!GPU UUID).)*?Minor Number\s*: (\d+)", re.DOTALL)


class NvidiaProbe:
    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._minors: dict[str, str] = {}

    def survey(self, first_index: int) -> Survey:
        """`first_index` keeps indices apart on a host that has AMD devices too."""
        listing = run_tool(self._environ, "nvidia-smi", "--query-gpu=index,uuid,name,compute_cap,driver_version", CSV)
        if listing is None:
            return Survey()
        problems = () if listing.succeeded else (_explain(failure_of("nvidia-smi", listing)),)
        rows = _ROW.findall(listing.text)
        if not rows:
            return Survey((), problems)
        instances = {card: (profile, instance) for card, profile, instance in _MIG.findall(self._ask("-L"))}
        devices = []
        for index, uuid, name, major, minor, _ in rows:
            profile, selector = instances.get(uuid, (None, uuid))
            arch = f"sm_{major}{minor}"
            devices.append(
                Device(
                    index=first_index + int(index),
                    vendor="nvidia",
                    arch=arch,
                    name=name,
                    target_id=arch,
                    uid=uuid,
                    selector=selector,
                    partition=profile,
                    nodes=("/dev/nvidiactl", "/dev/nvidia-uvm", f"/dev/nvidia{self._minor(uuid, index)}"),
                )
            )
        allowed = granted(self._environ.get("CUDA_VISIBLE_DEVICES"), devices)
        users = self._users()
        hidden = "hidden by CUDA_VISIBLE_DEVICES"
        sightings = (
            Sighting(device, f"NVIDIA {rows[0][-1]}", "" if device in allowed else hidden, users.get(device.uid, ""))
            for device in devices
        )
        return Survey(tuple(sightings), problems)

    def _minor(self, uuid: str, index: str) -> str:
        """The N of /dev/nvidiaN, which in a container is seldom the index."""
        if uuid not in self._minors:
            self._minors |= {uuid: index} | dict(_MINOR.findall(self._ask("-q")))
        return self._minors[uuid]

    def _users(self) -> dict[str, str]:
        users = {
            uuid: f"in use, with {used} MiB taken"
            for uuid, used in self._numbers("--query-gpu=uuid,memory.used")
            if used >= BUSY_MEBIBYTES
        }
        processes = self._numbers("--query-compute-apps=gpu_uuid,pid")
        return users | {uuid: f"in use by process {pid}" for uuid, pid in processes}

    def _numbers(self, query: str) -> list[tuple[str, int]]:
        """Rows whose value is `[N/A]` or `[Insufficient Permissions]` are left out."""
        rows = re.findall(r"^(GPU-[\w-]+), *(\d+)\s*$", self._ask(query, CSV), re.MULTILINE)
        return [(uuid, int(number)) for uuid, number in rows]

    def _ask(self, *arguments: str) -> str:
        output = run_tool(self._environ, "nvidia-smi", *arguments)
        return output.text if output else ""


def _explain(failure: str) -> str:
    if "is not a valid field to query" in failure:
        return "the NVIDIA driver is too old to report a compute capability: install one newer than the 470 series"
    return failure
