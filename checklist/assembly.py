"""Turn merged checklist files into the Checklist that graders read, checking what no single model can."""

from collections.abc import Collection
from pathlib import PurePosixPath

from checklist.document import Map, Place, Seq, as_text, check_keys, describe, entries_at, unknown
from checklist.layers import Layers
from checklist.model import NO_ROUTE, Checklist, Item, Section
from checklist.route import Route
from checklist.sets import Sets
from checklist.shaping import RuleParameters, Shaper, annotations_by_key


def assemble(layers: Layers, name: str, rules: RuleParameters | None) -> Checklist:
    shaper = Shaper(Sets(layers.sets), rules)
    settings = layers.settings.without()
    settings.put("name", name, settings.place)
    if settings.get("root") is not None:
        settings["root"] = _root(settings["root"], settings.places["root"])
    bare = shaper.build(Checklist, settings)
    if NO_ROUTE in layers.routes:
        raise layers.routes.places[NO_ROUTE].error("`route: none` means that no route exists. Choose another name.")
    routes = {route: shaper.build(Route, written) for route, written in layers.routes.items()}
    if not layers.items:
        raise settings.place.error("the checklist has no items. Add `sections`, or start from `extends: general`.")
    return bare.model_copy(update={"routes": routes, "sections": _sections(layers, shaper)})


def _root(value: object, place: Place) -> str:
    folder = PurePosixPath(as_text(value, place).strip().replace("\\", "/").strip("/"))
    if ".." in folder.parts or any(character in str(folder) for character in "*?"):
        raise place.error(f"{describe(value)} must be one folder inside the repository, with no `..` or wildcard.")
    return "/".join(folder.parts)


def _sections(layers: Layers, shaper: Shaper) -> tuple[Section, ...]:
    items: dict[str, list[Item]] = {name: [] for name in layers.sections}
    for name, written in layers.items.items():
        item, section = _item(written, layers, shaper), layers.section_of[name]
        if layers.switched_off.isdisjoint((name, section)):
            items[section].append(item)
    sections = []
    for name, written in layers.sections.items():
        heading = written.without()
        heading.put("id", name, written.place)
        heading.put("title", written.get("title") or name, written.place_of("title"))
        empty = shaper.build(Section, heading)
        if items[name]:
            sections.append(empty.model_copy(update={"items": tuple(items[name])}))
    return tuple(sections)


def _item(written: Map, layers: Layers, shaper: Shaper) -> Item:
    check_keys(written, [*annotations_by_key(Item), "enabled"])
    name = written["id"]
    if not str(written.get("text") or "").strip():
        message = f"the key `text` is missing from {name}, and no inherited item has that id. Say what must hold."
        raise written.place.error(message)
    fields = written.without()
    fields["text"] = as_text(written["text"], written.places["text"]).strip()
    if written.get("when") is not None:
        fields["when"] = _clauses(written)
    item = shaper.build(Item, fields)
    _check_graders(item, written, layers.routes)
    return item


def _clauses(item: Map) -> Seq:
    clauses, place = entries_at(item, "when"), item.places["when"]
    if not clauses:
        raise place.error("an empty list is unclear. Write `never`, or leave `when` out for always.")
    word = clauses[0][0].strip().lower() if len(clauses) == 1 and isinstance(clauses[0][0], str) else None
    if word in ("never", "always"):
        return Seq([(Map(place), place)] if word == "always" else [])
    for clause, at in clauses:
        if not isinstance(clause, Map):
            raise at.error(f"expected `never`, `always` or a clause such as `{{paths: …}}`, not {describe(clause)}.")
        for key, value in clause.items():
            if value in (None, "", []):
                raise clause.places[key].error("this is empty, and would match every change. Fill it in or remove it.")
    return Seq(clauses)


def _check_graders(item: Item, written: Map, routes: Collection[str]) -> None:
    if item.params and not item.rule:
        raise written.places["with"].error(f"these are a rule's parameters, but {item.id} has no `rule`.")
    if item.rule and item.route:
        message = f"{item.id} has both a `rule` and a `route`. Make it two items, or clear one with `null`."
        raise written.places["route"].error(message)
    for route in item.route:
        if route not in routes and route != NO_ROUTE:
            raise written.places["route"].error(unknown("route", route, routes))
