"""Validate a located document against a pydantic model, reading it as its author meant it.

A model's own annotations drive the leniency (one value for a list, any letter case for a choice, `$SET`), so a new
rule or route key gets it, and gets located errors with suggestions, without any change here.
"""

from collections.abc import Mapping
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError

from checklist.document import Map, Place, Seq, as_map, as_text, check_keys, describe, plain, unknown
from checklist.errors import ChecklistError
from checklist.sets import Sets

Model = TypeVar("Model", bound=BaseModel)
RuleParameters = Mapping[str, type[BaseModel]]
_LISTS = (tuple, list, set, frozenset)


class Shaper:
    def __init__(self, sets: Sets, rules: RuleParameters | None) -> None:
        self._sets, self._rules = sets, rules

    def build(self, model: type[Model], written: Map) -> Model:
        return _validate(model, self._fields(model, written))

    def _fields(self, model: type[BaseModel], written: Map, what: str = "key") -> Map:
        annotations = annotations_by_key(model)
        check_keys(written, annotations, what)
        shaped = Map(written.place)
        for key, value in written.items():
            if value is not None:
                shaped.put(key, self._shape(value, annotations[key], written.places[key]), written.places[key])
        if "rule" in shaped and "with" in annotations:
            self._apply_rule(shaped)
        return shaped

    def _apply_rule(self, call: Map) -> None:
        """Check `with` against the rule named beside it, on an item or inside a rule that combines others."""
        if self._rules is None:
            return
        name, place = call["rule"], call.places["rule"]
        if name not in self._rules:
            raise place.error(unknown("rule", name, self._rules))
        written = call.get("with", Map(place._replace(key="with")))
        parameters = self._fields(self._rules[name], written, f"`{name}` parameter")
        _validate(self._rules[name], parameters)
        if parameters:
            call.put("with", parameters, call.place_of("with"))

    def _shape(self, value: Any, annotation: Any, place: Place) -> Any:
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            return self._shape(value, arguments[0], place)
        if annotation is str:
            return as_text(value, place)
        if origin in (Union, UnionType):
            return self._shape(value, self._fitting(value, arguments), place)
        if origin in _LISTS and (len(arguments) == 1 or arguments[-1] is ...):
            return Seq((self._shape(one, arguments[0], at), at) for one, at in self._sets.expand(value, place))
        if origin in (dict, Mapping):
            return self._dictionary(as_map(value, place), *arguments)
        if origin is Literal or _is(annotation, Enum):
            return _choice(value, list(arguments) or [member.value for member in annotation], place)
        if _is(annotation, BaseModel) and isinstance(value, Map):
            return self._fields(annotation, value)
        return self._untyped(value, place)

    def _untyped(self, value: Any, place: Place) -> Any:
        if isinstance(value, Map):
            return self._dictionary(value, str, Any)
        if isinstance(value, Seq) or self._sets.is_reference(value):
            return self._shape(value, list[Any], place)
        return value

    def _dictionary(self, written: Map, key_type: Any, value_type: Any) -> Map:
        shaped = Map(written.place)
        for key, value in written.items():
            place = written.places[key]
            shaped.put(self._shape(key, key_type, place), self._shape(value, value_type, place), place)
        return shaped

    def _fitting(self, value: Any, members: tuple[Any, ...]) -> Any:
        """The one member of a union that has the value's form. Where that is not clear, pydantic chooses."""
        fitting = [member for member in members if member is not NoneType]
        if len(fitting) > 1:
            form = Seq if self._sets.is_reference(value) else type(value)
            fitting = [member for member in fitting if _form(member) is (form if form in (Map, Seq) else None)]
        return fitting[0] if len(fitting) == 1 else Any


@cache
def annotations_by_key(model: type[BaseModel]) -> dict[str, Any]:
    if not model.__pydantic_complete__:
        model.model_rebuild()
    return {field.alias or name: field.annotation for name, field in model.model_fields.items()}


def _is(annotation: Any, base: type) -> bool:
    return get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, base)


def _form(annotation: Any) -> type | None:
    origin = get_origin(annotation)
    if origin is Annotated:
        return _form(get_args(annotation)[0])
    return Seq if origin in _LISTS else Map if origin in (dict, Mapping) or _is(annotation, BaseModel) else None


def _choice(value: Any, choices: list[Any], place: Place) -> Any:
    word = as_text(value, place).strip().lower()
    for choice in choices:
        if str(choice).lower() == word:
            return choice
    raise place.error(unknown("value", value, map(str, choices)))


def _validate(model: type[Model], shaped: Map) -> Model:
    try:
        return model.model_validate(plain(shaped))
    except ValidationError as error:
        raise _located(error, shaped) from None


def _located(error: ValidationError, shaped: Map) -> ChecklistError:
    first = error.errors(include_url=False)[0]
    value: Any = shaped
    place = shaped.place
    for step in first["loc"]:  # a step that is not in the document names the member of a union
        if (isinstance(value, Map) and step in value) or (isinstance(value, Seq) and step in range(len(value))):
            value, place = value[step], value.places[step]  # type: ignore[index]
    if first["type"] == "missing":
        return place.error(f"the key `{first['loc'][-1]}` is missing.")
    if first["type"] == "model_type":
        return place.error(f"expected `key: value` pairs here, not {describe(value)}.")
    if first["type"] == "value_error":
        return place.error(first["msg"].removeprefix("Value error, ").rstrip(".") + ".")
    return place.error(f"{describe(value)} will not do. {first['msg']}.")
