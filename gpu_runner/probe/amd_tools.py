"""Reads what rocminfo and amd-smi add to the kernel's list: a product name and the full target id."""

import json
import re
from dataclasses import dataclass

_ANSI = re.compile(r"\x1b\[[0-9;]*m")
_FIELD = re.compile(r"^[ \t]*([A-Za-z ]+):[ \t]+(\S.*?)[ \t\r]*$", re.MULTILINE)


@dataclass(frozen=True)
class Agent:
    arch: str
    name: str
    target_id: str


def parse_rocminfo(text: str) -> list[Agent]:
    """The GPU agents, in ROCr's order. An MI300A's CPU is called "Instinct" too, so only the device type counts."""
    agents = []
    for block in re.split(r"^Agent \d+\s*$", _ANSI.sub("", text), flags=re.MULTILINE)[1:]:
        first_values = dict(reversed(_FIELD.findall(block)))
        if first_values.get("Device Type") != "GPU":
            continue
        arch = first_values.get("Name", "")
        isa = re.search(rf"amdgcn-amd-amdhsa--({re.escape(arch)}(:\S+)?)\s", block + "\n")
        agents.append(Agent(arch, first_values.get("Marketing Name", ""), isa[1] if isa else arch))
    return agents


def parse_amd_smi(text: str) -> dict[str, str]:
    """Product names by PCI address, from `amd-smi static --json`."""
    document = _first_json(text)
    entries = document.get("gpu_data") if isinstance(document, dict) else document
    names = {}
    for entry in entries if isinstance(entries, list) else []:
        address, name = _text_at(entry, "bus", "bdf"), _text_at(entry, "asic", "market_name")
        if address and name:
            names[address.lower()] = name
    return names


def _first_json(text: str) -> object:
    """Python's warnings may come first."""
    for start in re.finditer(r"^[\[{]", text, re.MULTILINE):
        try:
            return json.JSONDecoder().raw_decode(text, start.start())[0]
        except ValueError:
            continue
    return None


def _text_at(value: object, *keys: str) -> str:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) and value != "N/A" else ""
