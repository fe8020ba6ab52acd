"""Recognise credentials, so that they are reported and never repeated."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple

from checklist.matching import Pattern, any_pattern, compile_pattern

Basis = Literal["shape", "name", "made-up", "fragment"]

# In every pattern, group 1 is the random part. An issuer's prefix is masked with it.
_ISSUED = {
    "GitHub token": r"\b(?:gh[pousr]_|github_pat_)([A-Za-z0-9][A-Za-z0-9_]{35,}(?:\.[\w-]{10,})*)",
    "GitLab token": r"\bgl(?:pat|rt|dt|ptt)-([\w-]{20,}(?:\.[\w-]{2,})*)",
    "AWS access key": r"\b(?:AKIA|ASIA)([A-Z0-9]{16})\b",
    "Hugging Face token": r"\b(?:hf_|api_org_)([A-Za-z0-9]{30,})\b",
    "Anthropic key": r"\bsk-ant-([\w-]{30,})",
    "OpenAI key": r"\bsk-((?:proj|svcacct|admin|or-v1)-[\w-]{32,}|[A-Za-z0-9]{32,}\b)",
    "Google API key": r"\bAIza([\w-]{35,})",
    "Google OAuth secret": r"\b(?:GOCSPX-|ya29\.)([\w-]{28,})",
    "Slack token": r"\b(?:xox[abeprs]|xapp)-(\d[A-Za-z0-9-]{20,})",
    "Slack webhook": r"\bhooks\.slack\.com/services/(T[A-Z0-9]+/B[A-Z0-9]+/[A-Za-z0-9]{20,})",
    "Discord webhook": r"\bdiscord(?:app)?\.com/api/webhooks/\d+/([\w-]{60,})",
    "Stripe key": r"\b[sr]k_live_([A-Za-z0-9]{20,})",
    "npm token": r"\bnpm_([A-Za-z0-9]{36})\b",
    "PyPI token": r"\bpypi-AgE([\w-]{50,})",
    "Docker token": r"\bdckr_(?:pat|oat)_([\w-]{24,})",
    "NVIDIA key": r"\bnvapi-([\w-]{50,})",
    "Groq key": r"\bgsk_([A-Za-z0-9]{48,})",
    "SendGrid key": r"\bSG\.([\w-]{22}\.[\w-]{43})",
    "Vault token": r"\bhv[sb]\.([\w-]{60,})",
    "Azure storage key": r"\bAccountKey=([A-Za-z0-9+/]{86}==)",
}
_ASSIGNS = r"""["']?\]?\s*(?::\s*str\s*)?(?::=|=>|[:=])\s*"""
_NAMED = {
    "AWS secret key": rf"""(?i)secret_?access_?key{_ASSIGNS}["']?([A-Za-z0-9+/]{{40}})(?:[^\w+/]|$)""",
    "password in a URL": r"""\b[a-z][a-z0-9+]*://[^\s/:@"']*:([^\s/@"'`]{8,})@[\w.-]+""",
    "bearer token": r"\bBearer ([\w.+/=-]{30,})",
    "password or key": (
        r"(?i:passw(?:or)?d|secret|(?:api|secret|access)[_-]?key|(?:\b|(?:api|auth|access|bot|refresh)[_-]?)token)"
        rf"""{_ASSIGNS}["']([\w+/=!@#%^&*-]{{20,}})["']"""
    ),
    "key in the environment": r"(?m)\b[A-Z_]*(?:PASSWORD|SECRET|_KEY|_TOKEN)=([A-Za-z0-9+/=_-]{24,})(?:\s|$)",
}
_KEY_HEADER = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
# PEM, OpenSSH and MIME wrap at 64, 70 and 76 characters; the last line is shorter, and padded two times in three.
_KEY_LINES = (
    r"([A-Za-z0-9+/]{60,}={0,2})",
    r"(?m)^[ \t+-]*([A-Za-z0-9+/]{6,60}={1,2})\r?$",
)
_WIDEST_KEY_LINE = 78
_LONGEST_KEY = 16_000
_ARMOUR_FIELD = re.compile(r"(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*")
_BASE64 = re.compile(r"[A-Za-z0-9+/]+={0,2}")
_ROW = re.compile(r"[^\n]+")

_PLACEHOLDER = re.compile(
    r"example|placeholder|redacted|change_?me|replace|dummy|sample|(?:^|[_-])(?:your|fake|test|my)[_-]|your[a-z]{3}"
    r"|x{6}|0{10}|\*{3}|\.{3}|[$<{]|%[s(]",
    re.IGNORECASE,
)
_DOCUMENTED = (
    "16C7e42F292c6912E7710c838347Ae178B4a",  # GitHub's example token
    "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6",  # the storage emulator's fixed key
    "SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV_adQssw5c",  # the usual example of a JSON Web Token
)
_LOCAL_HOST = re.compile(r"@(?:localhost|127\.0\.0\.1|[\w.-]*example\.\w+|[\w.-]+\.(?:test|invalid|local)|[\w-]+)$")
_COUNTING_RUN = 8


class Secret(NamedTuple):
    kind: str
    start: int
    end: int
    basis: Basis = "shape"
    """Why it is taken for one. All are masked; a `fragment`, which may be a line of a key, is never reported."""


def find_secrets(text: str) -> list[Secret]:
    """Every credential in `text`, which may have many lines, in order. No span holds a line break."""
    encoded = text.encode(errors="replace")
    if not _anything().search(encoded):
        return []
    text = encoded.decode()  # RE2 refuses a lone surrogate; its stand-in has the same length
    distinct: list[Secret] = []
    for secret in sorted([*_issued(text), *_keys(text), *_named(text), *_key_lines(text)], key=lambda one: one.start):
        covered = distinct and secret.end <= distinct[-1].end
        if not covered or (distinct[-1].basis == "fragment" and secret.basis != "fragment"):
            distinct.append(secret)
    return distinct


@cache
def _anything() -> Pattern:
    return any_pattern((*_ISSUED.values(), *_NAMED.values(), _KEY_HEADER, *_KEY_LINES))


def _issued(text: str) -> Iterator[Secret]:
    for kind, shape in _ISSUED.items():
        for found in compile_pattern(shape).finditer(text):
            value = found.group(1)
            if not _is_placeholder(value) and not _is_words(value):
                yield Secret(kind, *found.span(), "made-up" if _counts_up(value) or len(set(value)) == 1 else "shape")


def _named(text: str) -> Iterator[Secret]:
    """Values with no shape of their own, known by what they are called and by looking random."""
    for kind, shape in _NAMED.items():
        for found in compile_pattern(shape).finditer(text):
            value = found.group(1)
            if not _is_placeholder(value) and _looks_random(value) and any(map(str.isdigit, value)):
                start = found.span()[0] + found.group().rindex(value)
                unreal = _counts_up(value) or _LOCAL_HOST.search(found.group())
                yield Secret(kind, start, start + len(value), "fragment" if unreal else "name")


def _keys(text: str) -> Iterator[Secret]:
    """The body of each private key, line by line. A header with no body is only code that handles keys."""
    for header in compile_pattern(_KEY_HEADER).finditer(text):
        start = header.span()[1]
        block = text[start : start + _LONGEST_KEY].partition("-----")[0]
        runs = list(_body_runs(_ARMOUR_FIELD.sub(lambda field: " " * len(field[0]), block)))
        if runs and not _is_placeholder(runs[0][0]):
            for index, run in enumerate(runs):
                yield Secret("private key", start + run.start(), start + run.end(), "fragment" if index else "shape")


def _body_runs(block: str) -> Iterator[re.Match[str]]:
    """The base64 of each line, whatever quotes, escapes or line numbers surround it, until the body ends."""
    strays = 0
    begun = False
    for row in _ROW.finditer(block.replace("\\n", " \n").replace("\\r", "  ")):
        runs = list(_BASE64.finditer(row.string, *row.span()))
        long = [run for run in runs if len(run[0]) >= 20 and not _is_words(run[0])]
        if long:
            begun, strays = True, 0
            yield from (run for run in runs if run.start() >= long[0].start())
        elif runs:
            if begun and not strays:
                yield max(reversed(runs), key=lambda run: len(run[0]))  # the short last line
            strays += 1
            if strays > 2:
                return


def _key_lines(text: str) -> Iterator[Secret]:
    """Lines of a key's body seen without its header, as a quote or a hunk shows them."""
    for shape in _KEY_LINES:
        for found in compile_pattern(shape).finditer(text):
            value = found.group(1)
            if len(value) <= _WIDEST_KEY_LINE and _looks_random(value) and value not in (value.lower(), value.upper()):
                start = found.span()[0] + found.group().rindex(value)
                yield Secret("private key", start, start + len(value), "fragment")


def _is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value)) or any(example in value for example in _DOCUMENTED)


def _is_words(value: str) -> bool:
    """Whether it is an identifier, in snake or camel case, that only begins like a token."""
    words = re.findall(r"[A-Z]?[a-z]{2,}", value)
    spelled = sum(len(word) for word in words if 3 <= len(word) <= 14)
    return len(words) >= 3 and spelled >= 0.85 * sum(map(str.isalnum, value)) and spelled / len(words) >= 4


def _looks_random(value: str) -> bool:
    """Random text changes between digits, capitals and small letters all the time; names and paths do not."""
    classes = [(character.isdigit(), character.isupper()) for character in value if character.isalnum()]
    changes = sum(one != other for one, other in pairwise(classes))
    return changes >= 0.3 * len(value) and len(set(value)) >= min(len(value) / 2, 10) and not _is_words(value)


def _counts_up(value: str) -> bool:
    """Whether it holds a run such as `12345678` or `abcdefgh`."""
    steps = "".join("+" if ord(after) - ord(before) == 1 else " " for before, after in pairwise(value.lower()))
    return "+" * (_COUNTING_RUN - 1) in steps
