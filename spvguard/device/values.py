"""The values of limits: reading them, comparing them and writing them."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any, Final

from spvguard.device.errors import BadEntry, unknown
from spvguard.device.names import bare
from spvguard.device.tables.properties import ENUMERANTS, LISTS, PROPERTIES

_EXPECTED: Final = {
    "bool": "true or false",
    "uint": "a whole number that is not negative",
    "int": "a whole number",
    "float": "a number",
    "extent": "a width and a height",
    "enum": "the name of a value",
    "flags": "a list of the names of flags",
    "list": "a list of tables",
}


def parse(key: str, value: object) -> Any:
    """Arrays and extents become tuples, and flags a sorted tuple of their names."""
    return _parse(bare(key), PROPERTIES[key][0], value)


def _parse(name: str, kind: str, value: object) -> Any:
    form, _, type_name = kind.partition(" ")
    scalar, _, count = ("uint*2" if form == "extent" else form).partition("*")
    if form == "extent" and isinstance(value, Mapping) and value.keys() == {"width", "height"}:
        value = value["width"], value["height"]
    if isinstance(value, list | tuple):
        if count and len(value) == int(count) and all(_is(scalar, element) for element in value):
            return tuple(value)
        if form == "flags" and all(isinstance(element, str) for element in value):
            return flags_in(type_name, [_enumerant(name, type_name, element) for element in value])
        if form == "list" and all(isinstance(element, Mapping) for element in value):
            return tuple([_row(type_name, element) for element in value])
    elif form == "enum" and isinstance(value, str):
        return name_of(type_name, _enumerant(name, type_name, value))
    elif _is(form, value):
        return value
    expected = _EXPECTED.get(form) or f"a list of {count}, each {_EXPECTED[scalar]}"
    raise BadEntry(f"{name} must be {expected}, not {written(value)}")


def _is(scalar: str, value: object) -> bool:
    if isinstance(value, bool):
        return scalar == "bool"
    if isinstance(value, int):
        return scalar in ("int", "float") or (scalar == "uint" and value >= 0)
    return scalar == "float" and isinstance(value, float)


def _enumerant(name: str, type_name: str, value: str) -> int:
    if value not in ENUMERANTS[type_name]:
        raise unknown(f"value of {name}", value, ENUMERANTS[type_name])
    return ENUMERANTS[type_name][value]


def name_of(type_name: str, number: int) -> str | None:
    """The first name of a value; aliases come after it."""
    return next(
        (name for name, enumerant in ENUMERANTS[type_name].items() if enumerant == number), None
    )


def flags_in(type_name: str, masks: list[int]) -> tuple[str, ...]:
    bits = {enumerant for enumerant in ENUMERANTS[type_name].values() if enumerant.bit_count() == 1}
    return tuple(sorted([str(name_of(type_name, b)) for b in bits if any(b & m for m in masks)]))


def _row(struct: str, row: Mapping[str, object]) -> dict[str, Any]:
    kinds = LISTS[struct]
    for member in row:
        if member not in kinds:
            raise unknown(f"member of {struct}", member, kinds)
    defaults = {"workgroupInvocations": 0} | {m: False for m in kinds if kinds[m] == "bool"}
    complete = {**defaults, **row}
    if missing := [member for member in kinds if member not in complete]:
        raise BadEntry(f"an entry of {struct} lacks {', '.join(missing)}")
    return {member: _parse(member, kind, complete[member]) for member, kind in kinds.items()}


def better(key: str, first: Any, second: Any) -> Any:
    """The value of a device that meets both values; `second` if they have no order."""
    kind, less_is_better, _ = PROPERTIES[key]
    if kind.startswith("flags"):
        return tuple(sorted({*first, *second}))
    if kind.startswith("list"):
        return (*first, *[row for row in second if row not in first])
    return second if kind.startswith("enum") else _extreme(not less_is_better, first, second)


def worse(key: str, first: Any, second: Any) -> Any:
    """The value that a device is sure to meet if it meets either; None if there is none."""
    kind, less_is_better, _ = PROPERTIES[key]
    if kind.startswith(("flags", "list")):
        return tuple([element for element in first if element in second])
    if kind.startswith("enum"):
        return first if first == second else None
    return _extreme(less_is_better, first, second)


def _extreme(highest: bool, first: Any, second: Any) -> Any:
    pick = max if highest else min
    return tuple(map(pick, first, second)) if isinstance(first, tuple) else pick(first, second)


def best_of(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    both = {key: better(key, first[key], second[key]) for key in first if key in second}
    return {**first, **second, **both}


def worst_of(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    both = {key: worse(key, first[key], second[key]) for key in first if key in second}
    return {key: value for key, value in both.items() if value is not None}


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else written(name)


def written(value: object) -> str:
    """A value as TOML has it."""
    if isinstance(value, Mapping):
        pairs = ", ".join(f"{toml_key(key)} = {written(member)}" for key, member in value.items())
        return f"{{ {pairs} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(written, value))}]"
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return str(value).lower()
