"""Keep secrets, and whatever a checklist's `redact` patterns match, out of a review."""

from dataclasses import dataclass

from checklist.matching import any_pattern
from graders.secrets import find_secrets

MASK = "[redacted]"


@dataclass(frozen=True)
class Redactor:
    patterns: tuple[str, ...] = ()

    def spans(self, text: str) -> list[tuple[int, int]]:
        spans = [(secret.start, secret.end) for secret in find_secrets(text)]
        if self.patterns:
            spans += [found.span() for found in any_pattern(self.patterns).finditer(text)]
        return sorted(span for span in spans if span[0] < span[1])

    def mask(self, text: str) -> str:
        parts, done = [], 0
        for start, end in self.spans(text):
            if start >= done:
                parts += [text[done:start], MASK]
            done = max(done, end)
        return "".join(parts) + text[done:]

    def cut(self, source: str, start: int, end: int) -> str:
        """`source[start:end]`, stopping short of hidden text. It is sought in all of `source`: a part may not match."""
        clear_from = 0
        for hidden_start, hidden_end in self.spans(source):
            if hidden_start < end and hidden_end > start:
                return source[start if start < hidden_start else clear_from : hidden_start].strip()
            clear_from = max(clear_from, hidden_end)
        return source[start:end].strip()
