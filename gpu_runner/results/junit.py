"""JUnit XML as pytest, CTest and GoogleTest write it. Elements are counted; the totals in the file mislead."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from junitparser import Error, Failure, Skipped, TestCase

from gpu_runner.errors import BadResults
from gpu_runner.results.cases import Case

MAX_ELEMENTS = 500_000


class _GuardedBuilder(TreeBuilder):
    elements = 0

    def doctype(self, name: str, pubid: str | None, system: str | None) -> None:
        raise ValueError("it has a DOCTYPE, whose entities could expand without bound")

    def start(self, tag: str, attrs: dict[str, str], /) -> Element:
        self.elements += 1
        if self.elements > MAX_ELEMENTS:
            raise ValueError(f"it has more than {MAX_ELEMENTS} elements")
        return super().start(tag, attrs)


def read_junit(name: str, content: bytes) -> list[Case]:
    """XML of another kind, such as a coverage report, has no tests."""
    parser = XMLParser(target=_GuardedBuilder())
    try:
        # In pieces, because the parser finishes a piece even after the builder has refused it.
        for start in range(0, len(content), 1 << 16):
            parser.feed(content[start : start + (1 << 16)])
        root = parser.close()
    except (ParseError, ValueError, LookupError) as error:
        raise BadResults(f"{name} cannot be read as XML: {error}") from None
    if root.tag not in ("testsuites", "testsuite"):
        return []
    cases: list[Case] = []
    for element in root.iter("testcase"):
        case = _read_case(element)
        # pytest lists a failed test a second time when its teardown fails too.
        if not (cases and cases[-1][:2] == case[:2] and case.message.startswith("failed on teardown")):
            cases.append(case)
    return [*cases, *_suite_failures(root)]


def _suite_failures(root: Element) -> Iterator[Case]:
    """A failed set-up or tear-down may be written on the suite, where it belongs to no test."""
    for suite in root.iter("testsuite"):
        if (failure := next((child for child in suite if child.tag in ("failure", "error")), None)) is not None:
            yield Case(suite.get("name") or "(unnamed)", "failed", failure.get("message") or failure.text or "")


def _read_case(element: Element) -> Case:
    case = TestCase.fromelem(element)  # type: ignore[no-untyped-call]
    # CTest repeats the name as the class, and a module that pytest could not import has no class.
    name = "::".join(dict.fromkeys(filter(None, (case.classname, case.name)))) or "(unnamed)"
    failures = [one for one in case.result if isinstance(one, Failure | Error)]
    skips = [one for one in case.result if isinstance(one, Skipped)]
    status = element.get("status", "").lower()
    if failures or status in ("fail", "failed", "error"):
        return Case(name, "failed", (failures[0].message or failures[0].text or "") if failures else "")
    reason = (skips[0].message or "") if skips else ""
    # CTest writes a missing executable as a skip; only a true one names the SKIP_ property that caused it.
    if status == "notrun" and reason and not reason.startswith(("SKIP_", "Disabled")):
        return Case(name, "failed", reason)
    # A disabled test has no child, and so looks like a pass.
    if skips or status in ("notrun", "disabled", "skipped") or element.get("result") in ("skipped", "suppressed"):
        return Case(name, "skipped", reason or "disabled")
    return Case(name, "passed")
