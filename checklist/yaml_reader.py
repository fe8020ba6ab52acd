"""Turn YAML into a located document, in one pass over the parser's events so that limits stop it early."""

import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError

from checklist.document import UNPRINTABLE, Map, Place, Seq, as_map, entries
from checklist.errors import ChecklistError
from checklist.limits import MAX_DEPTH, MAX_VALUES

_SECOND_TRY_LENGTH = 200_000
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_ODD_INDENT = re.compile(r"[ -]*([\t\u2000-\u200b\u3000\ufeff])\s*[^\s#]")
_LINE_START = re.compile(r"(?m)^[ \xa0-]*(?:[\w.-]+:[ \xa0]*)?")
"""Where a non-breaking space, as pasted from a web page, can only have been meant as a space."""
_QUOTE_IT = "Put the value in single quotes."


def read_yaml(text: str, origin: str) -> Map:
    text = _LINE_START.sub(lambda found: found[0].replace("\xa0", " "), text) if "\xa0" in text else text
    # The C parser is ten times faster, but refuses a few forms of YAML 1.2, such as [gfx90a:xnack-].
    try:
        return _Reader(text, origin, pure=False).document()
    except MarkedYAMLError as error:
        if len(text) > _SECOND_TRY_LENGTH:
            raise _syntax_error(error, text, origin) from None
    try:
        return _Reader(text, origin, pure=True).document()
    except MarkedYAMLError as error:
        raise _syntax_error(error, text, origin) from None
    except (ValueError, OverflowError, AssertionError) as error:  # the parser's own checks of escapes and directives
        raise Place(origin, 1).error(f"not valid YAML: {error}.") from None


class _Reader:
    def __init__(self, text: str, origin: str, *, pure: bool) -> None:
        self._events: Iterator[Any] = YAML(typ="base", pure=pure).parse(text)
        self._origin = origin
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._values = 0
        self._deepest = 0

    def document(self) -> Map:
        found = None
        for event in self._events:
            if isinstance(event, events.NodeEvent):
                place = self._place(event, "")
                value = self._value(event, place, 0)
                if value is not None and found is not None:
                    raise place.error("a checklist is one YAML document. Remove the `---` above this line.")
                found = found if value is None else as_map(value, place)
        return Map(Place(self._origin, 1)) if found is None else found

    def _place(self, event: Any, key: str) -> Place:
        return Place(self._origin, event.start_mark.line + 1, key)

    def _value(self, event: Any, place: Place, depth: int) -> Any:
        if isinstance(event, events.AliasEvent):
            return self._alias(str(event.anchor), place, depth)
        if event.ctag is not None and str(event.ctag) != "None":
            raise place.error(f"YAML reads a leading `!` as a tag, and a checklist has none. {_QUOTE_IT}")
        values_before, deepest_before = self._values, self._deepest
        self._deepest = depth
        self._count(1, depth, place)
        if isinstance(event, events.ScalarEvent):
            value = self._scalar(event, place)
        elif isinstance(event, events.SequenceStartEvent):
            value = self._sequence(place, depth + 1)
        else:
            value = self._mapping(self._place(event, place.key), depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._values - values_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _alias(self, name: str, place: Place, depth: int) -> Any:
        if name not in self._anchors:
            raise place.error(f"YAML reads a leading `*` as an alias, and no such anchor comes before it. {_QUOTE_IT}")
        value, size, height = self._anchors[name]
        self._count(size, depth + height, place)
        return value

    def _count(self, values: int, depth: int, place: Place) -> None:
        self._values += values
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise place.error(f"nested more than {MAX_DEPTH} deep, which is the limit.")
        if self._values > MAX_VALUES:
            raise place.error(f"more than {MAX_VALUES:,} values, with aliases expanded, which is the limit.")

    def _scalar(self, event: Any, place: Place) -> Any:
        """Only what can be turned back into the same text is typed: `1.10`, `007` and `no` stay as written."""
        text: str = event.value
        if event.style == '"' and UNPRINTABLE.search(text):
            raise place.error(
                f"in double quotes, YAML turns escapes such as `\\b` into control characters. {_QUOTE_IT}"
            )
        self._count(len(text) >> 10, 0, place)  # so that aliases cannot multiply a long text either
        if event.style:
            return text
        return int(text) if _INTEGER.fullmatch(text) else _WORDS.get(text.lower(), text)

    def _sequence(self, owner: Place, depth: int) -> Seq:
        result = Seq()
        while not isinstance(event := next(self._events), events.SequenceEndEvent):
            place = self._place(event, owner.key)
            result.put(self._value(event, place, depth), place)
        return result

    def _mapping(self, owner: Place, depth: int) -> Map:
        result = Map(owner)
        while not isinstance(event := next(self._events), events.MappingEndEvent):
            if not isinstance(event, events.ScalarEvent):
                raise self._place(event, owner.key).error(f"a key must be a plain word. {_QUOTE_IT}")
            key: str = event.value
            place = self._place(event, key)
            if key != key.lstrip():
                raise Place(self._origin, place.line).error(_indent_message(key[0]))
            if key in result:
                raise place.error(f"this key is already given on line {result.places[key].line}. Keep one of the two.")
            self._count(1, depth, place)
            result.put(key, self._value(next(self._events), place, depth), place)
        return _with_merged_keys(result) if "<<" in result else result


def _with_merged_keys(own: Map) -> Map:
    result = own.without("<<")
    for value, place in entries(own["<<"], own.places["<<"]):
        source = as_map(value, place)
        for key in source:
            if key not in result:
                result.put(key, source[key], source.places[key])
    return result


def _syntax_error(error: MarkedYAMLError, text: str, origin: str) -> ChecklistError:
    lines = text.split("\n")
    number = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    line, place = lines[number], Place(origin, number + 1)
    if odd := _ODD_INDENT.match(line):
        return place.error(_indent_message(odd[1]))
    if line.startswith("```"):
        return place.error("this is a Markdown code fence. Remove the lines of backticks.")
    problem, context = error.problem or "", error.context or ""
    if "'\\t'" in problem:
        return place.error("this line has a tab where YAML takes only spaces. Replace it with a space.")
    began = f" ({context} from line {error.context_mark.line + 1})" if context and error.context_mark else ""
    hint = "Check the indentation, quotes and brackets."
    if "alias" in context or "escape" in problem or "cannot start any token" in problem:
        hint = _QUOTE_IT
    elif "mapping values" in problem:
        hint = "Check the indentation; text that holds `: ` needs single quotes around it."
    return place.error(f"not valid YAML: {problem}{began}. {hint}")


def _indent_message(character: str) -> str:
    name = "a tab" if character == "\t" else f"a special space (U+{ord(character):04X})"
    return f"this line is indented with {name}, and YAML takes only spaces. Replace it with spaces."
