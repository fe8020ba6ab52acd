from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

import checklist
from app.checklists import RULE_PARAMETERS
from checklist.schema import checklist_schema, schema_text
from tests.checklist.loading import with_item

PACKAGE = Path(checklist.__file__).parent
PACK_FILES = sorted(str(path.relative_to(PACKAGE)) for path in PACKAGE.glob("packs/**/*.yml"))


@pytest.fixture(scope="module")
def problems():
    schema = checklist_schema(RULE_PARAMETERS)
    Draft7Validator.check_schema(schema)
    return lambda text: [error.message for error in Draft7Validator(schema).iter_errors(YAML(typ="safe").load(text))]


def test_the_saved_schema_is_current():
    saved = (PACKAGE / "gradeline.schema.json").read_text(encoding="utf-8")
    current = saved == schema_text(RULE_PARAMETERS)
    assert current, "Renew it: gradeline checklist schema > checklist/gradeline.schema.json"


@pytest.mark.parametrize("name", PACK_FILES)
def test_every_pack_file_fits(problems, name):
    assert problems((PACKAGE / name).read_text(encoding="utf-8")) == []


def test_it_is_as_lenient_as_the_loader(problems):
    assert problems(with_item("severity: low", "reads: body", "when: never", top="extends: a.md\ndisable: B")) == []
    assert problems("extends: rocke\nsections: {id: F, items: {id: F.3, with: {max_length: 72}}}") == []


@pytest.mark.parametrize(
    "lines",
    [
        ["severty: LOW"],
        ["severity: SOME"],
        ["when: {path: a}"],
        ["rule: forbidd"],
        ["rule: forbid", "with: {pattern: a, lookin: code}"],
        ["rule: all", "with: {of: [{rule: title, with: {max_length: long}}]}"],
    ],
)
def test_it_catches_mistakes(problems, lines):
    assert problems(with_item(*lines))
