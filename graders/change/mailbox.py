"""Split git format-patch output into commits, so that a diff quoted in a message is not taken for a file."""

import email
import email.errors
import email.header
import re
from contextlib import suppress
from typing import NamedTuple

from graders.change.pull import Commit

_START = re.compile(rb"(?m)^From ([0-9a-f]{40,64}) Mon Sep 17 00:00:00 2001 *\n")
_DIVIDER = re.compile(rb"(?m)^--- *\n(?:(?: .*|Notes.*|)\n)*+(?=diff --git )")
_STATISTICS = re.compile(rb"(?m)^ \d+ files? changed")


class Mail(NamedTuple):
    commit: Commit
    patch: bytes


def split_mails(data: bytes) -> list[Mail]:
    """Empty if `data` is not format-patch output."""
    before, *pieces = _START.split(data)
    if before.strip():
        return []
    return [_mail(sha.decode(), text) for sha, text in zip(pieces[::2], pieces[1::2], strict=True)]


def _mail(sha: str, text: bytes) -> Mail:
    head, rest, *_ = *re.split(rb"\n *\n", text, maxsplit=1), b""
    # Only the statistics tell a divider from a removed `--` at the end of a file's last hunk.
    dividers = [found for found in _DIVIDER.finditer(rest) if _STATISTICS.search(found[0])]
    if dividers:
        body, patch = rest[: dividers[-1].start()], rest[dividers[-1].end() :]
    else:  # --no-stat leaves no divider, and a cover letter no diff
        first = re.search(rb"(?m)^diff --git ", rest)
        body, patch = (rest[: first.start()], rest[first.start() :]) if first else (rest, b"")
    return Mail(Commit(sha, f"{_subject(head)}\n\n{body.decode(errors='replace')}".strip()), patch)


def _subject(head: bytes) -> str:
    subject = " ".join(str(email.message_from_string(head.decode(errors="replace")).get("Subject", "")).split())
    with suppress(email.errors.MessageError, LookupError, ValueError):  # what cannot be decoded stays as written
        subject = str(email.header.make_header(email.header.decode_header(subject)))
    return re.sub(r"^\[[^\]]*PATCH[^\]]*\] *", "", subject)
