"""Checks the arguments of the API, and converts them to the values that a config would give."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, SupportsBytes

from spvguard.inputs import binary
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.errors import SetupError, naming
from spvguard.model.settings import Specialization

if TYPE_CHECKING:
    from spvguard.config.profiles import ProfileFields

StrPath = str | os.PathLike[str]
ModuleArgument = bytes | bytearray | memoryview | str
ProfileArgument = StrPath | Mapping[str, object]
ValuesArgument = (
    Mapping[str, float] | Mapping[int, float] | Mapping[str | int, float] | Sequence[float]
)


def content_of(module: object) -> bytes | str | list[Diagnostic]:
    """The binary or the assembly text, or else the diagnostics that say why it is neither."""
    if isinstance(module, str):
        return module.removeprefix("\ufeff")
    unit = binary.unit_of(_bytes_of(module))
    return unit.modules[0].content if unit.modules else list(unit.diagnostics)


def _bytes_of(module: object) -> bytes:
    wanted = f"the module must be a binary as bytes or assembly as str, not {_type_of(module)}"
    if isinstance(module, os.PathLike):
        raise TypeError(f"{wanted}; pass path.read_bytes(), or call spvguard.check(path)")
    if isinstance(module, list | tuple):
        raise TypeError(f"{wanted}; for a list of words, pass array.array('I', words).tobytes()")
    if isinstance(module, SupportsBytes):
        return bytes(module)
    try:
        # Python 3.10 has no type for "any buffer", such as an array of words.
        return bytes(memoryview(module))  # type: ignore[arg-type]
    except TypeError:
        raise TypeError(wanted) from None


def texts(given: object, argument: str) -> list[str]:
    """The strings in an argument that takes one string or path, or an iterable of them."""
    found = []
    for item in _several(given):
        text = os.fspath(item) if isinstance(item, os.PathLike) else item
        if not isinstance(text, str):
            raise TypeError(f"{argument} takes strings, not {_type_of(item)}")
        found.append(text)
    return found


def rule_names(given: object) -> list[str]:
    """A VUID may be given as its number, as in a config."""
    return texts([str(name) if type(name) is int else name for name in _several(given)], "ignore")


def profiles_of(given: object) -> tuple[list[str], dict[str, ProfileFields]]:
    """The name of every profile, and a [profile.NAME] table for each that is given as a dict."""
    names: list[str] = []
    tables: dict[str, ProfileFields] = {}
    for profile in _several(given):
        if isinstance(profile, str | os.PathLike):
            names += texts(profile, "profiles")
            continue
        if not isinstance(profile, Mapping):
            wanted = "built-in names, JSON files or dicts with the keys of [profile.NAME]"
            raise TypeError(f"profiles takes {wanted}, not {_type_of(profile)}")
        table = {str(key): _as_in_toml(value) for key, value in profile.items()}
        name = str(table.pop("name", f"profile{len(tables) + 1}"))
        if name in tables:
            raise SetupError(f"two profiles are named '{name}'")
        with naming(name):
            tables[name] = _profile_fields(table)
        names.append(name)
    return names, tables


def _profile_fields(table: Mapping[str, object]) -> ProfileFields:
    from spvguard.config.conversion import convert
    from spvguard.config.profiles import ProfileFields

    fields: ProfileFields = convert(table, ProfileFields)
    return fields


def specialization_of(given: object) -> Specialization | None:
    if given is None:
        return None
    if isinstance(given, str | bytes | set | frozenset) or not isinstance(given, Iterable):
        wanted = "a dict of values by name or SpecId, or a list for the SpecIds 0, 1, 2..."
        raise TypeError(f"specialization must be {wanted}, not {_type_of(given)}")
    values = {}
    pairs = given.items() if isinstance(given, Mapping) else enumerate(given)
    for key, value in pairs:
        if not isinstance(key, str | Integral):
            raise TypeError(f"specialization takes names or SpecIds as keys, not {_type_of(key)}")
        number = _as_in_toml(value)
        if not isinstance(number, int | float):
            cause = f"{key} must be a bool, an int or a float, not {_type_of(value)}"
            raise TypeError(f"specialization: {cause}")
        if str(key) in values:
            raise SetupError(f"specialization: SpecId {key} is set twice")
        values[str(key)] = number
    return Specialization("specialization", values, defaults=False)


def _as_in_toml(value: object) -> object:
    """Converts tuples, sets, paths and NumPy's numbers to the types that TOML has."""
    if isinstance(value, Mapping):
        return {str(key): _as_in_toml(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_as_in_toml(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Real) and not isinstance(value, bool):
        return int(value) if isinstance(value, Integral) else float(value)
    return value


def _several(given: object) -> Iterable[object]:
    is_one = isinstance(given, str | bytes | Mapping)
    return given if isinstance(given, Iterable) and not is_one else [given]


def _type_of(value: object) -> str:
    return "None" if value is None else type(value).__name__
