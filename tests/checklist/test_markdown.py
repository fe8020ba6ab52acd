import re

import pytest

from checklist import limits
from checklist.model import Severity
from tests.checklist.loading import by_id, loaded, refusal

CLEAN = """\
# Review checklist

> ★ marks what matters most.

## A. Kernels

> Read the launch code
> first.

- [ ] ★ Every load in a tail tile
  is masked.
- [ ] Offsets use `int64_t`:
  - for pages
  > Tiles are exempt.

### Streams

- [ ] Launches use the current stream.
> Triton does so by itself.

## C. Tests

```
- [ ] An example, not an item.
```
<!--
- [ ] Retired.
-->

- [ ] A fix has a test.
"""


def read(text):
    return loaded(text, origin="list.md")


def test_reads_sections_items_stars_and_guidance():
    checklist = read(CLEAN)
    assert [(one.id, one.title, one.guidance) for one in checklist.sections] == [
        ("A", "Kernels", "Read the launch code first."),
        ("C", "Tests", ""),
    ]
    assert [(one.id, one.severity, one.text, one.guidance) for one in checklist.items()] == [
        ("A.1", Severity.HIGH, "Every load in a tail tile is masked.", ""),
        ("A.2", Severity.MEDIUM, "Offsets use `int64_t`: for pages", "Tiles are exempt."),
        ("A.3", Severity.MEDIUM, "Launches use the current stream.", "Triton does so by itself."),
        ("C.1", Severity.MEDIUM, "A fix has a test.", ""),
    ]


VARIANTS = {
    "utf-16 with CRLF": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "stars as bullets": CLEAN.replace("- [ ]", "* [x]"),
    "careless boxes": CLEAN.replace("- [ ] ", "-[]"),
    "pasted bullets": CLEAN.replace("- [ ]", "•\xa0[ ]"),
    "ballot boxes": CLEAN.replace("- [ ]", "☐"),
    "numbers": CLEAN.replace("- [ ]", "1. [ ]").replace("\n  ", "\n   "),
    "tabs": CLEAN.replace("\n  ", "\n\t"),
    "indented list": CLEAN.replace("- [ ] A fix", "\t- [ ] A fix"),
    "wrapped with no indent": CLEAN.replace("\n  is", "\nis"),
    "star at the end": CLEAN.replace("★ Every", "Every").replace("is masked.", "is masked. ⭐\ufe0f"),
    "severity in words": CLEAN.replace("★ Every", "**[high]** Every"),
    "other headings": CLEAN.replace("## A. ", "##A. ").replace("## C. Tests", "## **Section C: Tests**"),
    "underlined headings": re.sub(r"(?m)^## (.*)", r"\1\n-----", CLEAN),
    "front matter": f"---\ntitle: Checklist\n---\n{CLEAN}",
}


@pytest.mark.parametrize("name", VARIANTS)
def test_other_ways_to_write_it_read_the_same(name):
    assert read(VARIANTS[name]) == read(CLEAN)


def test_written_ids_are_kept_and_numbering_goes_on_from_them():
    items = by_id(read("## A. x\n- [ ] **A.7** Seven\n- [ ] Eight\n- [ ] **A.2 ★ Two.** More\n- [ ] A.3: Three"))
    assert {name: item.text for name, item in items.items()} == {
        "A.7": "Seven",
        "A.8": "Eight",
        "A.2": "**Two.** More",
        "A.3": "Three",
    }


def test_headings_without_letters_get_free_ones():
    checklist = read("- [ ] One\n## 1. Build\n- [ ] Two\n  - [ ] Three\n## A. Docs\n- [ ] Four")
    assert [(one.id, one.title, len(one.items)) for one in checklist.sections] == [
        ("B", "Checklist", 1),
        ("C", "Build", 2),
        ("A", "Docs", 1),
    ]


REFUSED = {
    "bullets and quote marks, which is the limit": ("- " * 9 + "a\n") * 10_000,
    "list.md:2: the control character U+001B": "- [ ] a\n\x1b[32m- [ ] b",
    "list.md:1: no checklist items": "## A. x\n- a plain bullet",
    "list.md:3: duplicate id `A`": "## A. x\n- [ ] a\n## A. y\n- [ ] b",
    "list.md:2: the items after this HTML tag": "## A. x\n<details>\n- [ ] a\n</details>",
    "items, which is the limit": "- [ ] a\n" * (limits.MAX_ITEMS + 1),
    "lines, which is the limit": "a\n" * (limits.MAX_MARKDOWN_LINES + 1),
    "deep, which is the limit": "- [ ] a\n\n" + "> " * 5000 + "b",
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_would_lose_items_is_refused(message):
    assert message in refusal(REFUSED[message], origin="list.md")
