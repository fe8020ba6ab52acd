"""The JSON Schema of a checklist file, for editors. It is drawn from the models, and is as lenient as the loader."""

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from checklist.layers import FILE_KEYS
from checklist.loader import pack_names
from checklist.model import Checklist
from checklist.sets import SET_NAME
from checklist.shaping import RuleParameters

Schema = dict[str, Any]
_TEXTS: Schema = {"type": "array", "items": {"type": "string"}}
_SET: Schema = {"type": "string", "pattern": rf"^!?\${SET_NAME}$"}
_ENABLED: Schema = {"type": "boolean", "description": "`false` switches it off."}


def schema_text(rules: RuleParameters) -> str:
    return json.dumps(checklist_schema(rules), indent=1, ensure_ascii=False) + "\n"


def checklist_schema(rules: RuleParameters) -> Schema:
    models: list[type[BaseModel]] = [Checklist, *rules.values()]
    references, bundle = models_json_schema([(model, "validation") for model in models])
    definitions: dict[str, Schema] = bundle["$defs"]
    top = definitions.pop("Checklist")
    definitions["Route"].pop("required", None)  # a file may change one key of what it inherits
    for name in ("Section", "Item"):
        definitions[name]["required"] = ["id"]
        definitions[name]["properties"]["enabled"] = _ENABLED
    item = definitions["Item"]["properties"]
    item["when"] = {"description": item["when"]["description"], "anyOf": [{"enum": ["never", "always"]}, item["when"]]}
    for definition in definitions.values():
        if {"rule", "with"} <= definition.get("properties", {}).keys():
            definition["properties"]["rule"] = {"enum": [*sorted(rules), None], "description": "The rule to apply."}
            definition["allOf"] = [{"$ref": "#/definitions/RuleParameters"}]
    definitions["RuleParameters"] = {
        "allOf": [_parameters_of(name, references[model, "validation"]) for name, model in sorted(rules.items())]
    }
    properties = top["properties"] | _file_properties()
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "type": "object",
        "properties": {key: properties[key] for key in FILE_KEYS},
        "additionalProperties": False,
        "definitions": definitions,
    }
    return {"title": "gradeline checklist", **_lenient(schema)}


def _parameters_of(rule: str, model: Schema) -> Schema:
    return {
        "if": {"properties": {"rule": {"const": rule}}, "required": ["rule"]},
        "then": {"properties": {"with": model}},
    }


def _file_properties() -> dict[str, Schema]:
    parents = {"type": "array", "items": {"anyOf": [{"enum": list(pack_names())}, {"type": "string"}]}}
    return {
        "extends": {**parents, "description": "A pack, or a YAML or Markdown checklist, to start from."},
        "include": {**_TEXTS, "description": "Further files that are part of this checklist."},
        "disable": {**_TEXTS, "description": "Ids of items and sections to switch off."},
        "sets": {"type": "object", "additionalProperties": _TEXTS, "description": "Lists to use as `$NAME`."},
    }


def _lenient(schema: Any) -> Any:
    """Let one value or a `$SET` stand for a list, and a severity be in lower case. Drop titles and defaults."""
    if isinstance(schema, list):
        return [_lenient(one) for one in schema]
    if not isinstance(schema, dict):
        return schema
    result: Schema = {
        key: {name: _lenient(one) for name, one in value.items()}
        if key in ("properties", "definitions")
        else _lenient(value)
        for key, value in schema.items()
        if key not in ("title", "default")
    }
    if "$ref" in result:
        result["$ref"] = result["$ref"].replace("#/$defs/", "#/definitions/")
    if "BLOCKER" in result.get("enum", ()):
        result["enum"] += [name.lower() for name in result["enum"]]
    if result.get("type") != "array" or "items" not in result:
        return result
    entry = result["items"]
    if entry.get("type") == "string" and entry != {"type": "string"}:
        entry = {"anyOf": [entry, _SET]}
    described = {"description": result.pop("description")} if "description" in result else {}
    return {**described, "anyOf": [entry, {**result, "items": entry}]}
