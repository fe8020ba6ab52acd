"""Read typed values from `GRADELINE_*` variables, with errors that name the variable and the fix."""

import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from checklist.errors import InputError

PREFIX = "GRADELINE_"
_SWITCH = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_MULTIPLES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_QUANTITY = re.compile(r"([0-9]{1,15}(?:\.[0-9]+)?) ?([a-z]?)")


class SettingsError(InputError):
    """A setting that the operator has to correct."""


class Environment:
    """Names are given without the prefix. An empty variable counts as unset, as compose files leave them."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = variables

    def text(self, name: str) -> str | None:
        return self._variables.get(PREFIX + name, "").strip() or None

    def secret(self, name: str) -> str | None:
        """The variable, or else the contents of the file that `NAME_FILE` names."""
        path = self.path(f"{name}_FILE")
        if path is None:
            return self.text(name)
        try:
            content = path.read_bytes()
        except OSError as error:
            raise SettingsError(f"{PREFIX}{name}_FILE: cannot read {path}: {error.strerror}.") from None
        encoding = "utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
        return content.decode(encoding, errors="replace").replace("\r\n", "\n").strip() or None

    def path(self, name: str) -> Path | None:
        text = self.text(name)
        return Path(text).expanduser().absolute() if text else None

    def names(self, name: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.text(name) or "").replace(",", " ").split()))

    def switch(self, name: str) -> bool:
        text = (self.text(name) or "false").lower()
        if text not in _SWITCH:
            raise self.error(name, "true or false")
        return _SWITCH[text]

    def choice(self, name: str, *choices: str) -> str:
        """The first choice is the default."""
        text = (self.text(name) or choices[0]).lower()
        if text not in choices:
            raise self.error(name, f"one of {', '.join(choices)}")
        return text

    def count(self, name: str, default: int, *, least: int = 0) -> int:
        value = self._quantity(name, _MULTIPLES, default)
        if value is None or value < least or value != int(value):
            raise self.error(name, f"a whole number of at least {least}, such as {default}; k, M and G multiply")
        return int(value)

    def seconds(self, name: str, default: float) -> float:
        value = self._quantity(name, _SECONDS, default)
        if not value:
            raise self.error(name, "a time above zero, such as 30s, 10m, 2h or 90d")
        return value

    def url(self, name: str) -> str | None:
        text = self.text(name)
        if text is not None and not _is_web_address(text):
            raise self.error(name, "an address that starts with https:// or http://")
        return text and text.rstrip("/")

    def error(self, name: str, expected: str) -> SettingsError:
        return SettingsError(f"{PREFIX}{name} is {self.text(name)!r}, but must be {expected}.")

    def _quantity(self, name: str, units: Mapping[str, int], default: float) -> float | None:
        text = self.text(name)
        if text is None:
            return default
        match = _QUANTITY.fullmatch(text.lower().replace("_", ""))
        return round(float(match[1]) * units[match[2]], 6) if match and match[2] in units else None


def _is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
