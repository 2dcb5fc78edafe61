"""Gives each struct the name of its macros, qualified where a name has several layouts."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from spvguard.workflows.header.host_structs import HostStruct

#: The folders and the name of a file, and then the name of a module in it, which may be empty.
ModulePath = tuple[str, ...]


class MacroNames(NamedTuple):
    #: The names of each layout. Those after the first are aliases.
    of_structs: dict[HostStruct, list[str]]
    #: The names that have several layouts, each with the names to choose from.
    ambiguous: dict[str, list[str]]


def macro_names(found: Mapping[HostStruct, set[ModulePath]]) -> MacroNames:
    """The result does not depend on the order of `found`."""
    by_name: dict[str, dict[HostStruct, set[ModulePath]]] = {}
    for struct in sorted(found):
        by_name.setdefault(_identifier(struct.name), {})[struct] = set(found[struct])
    taken: set[str] = set()
    plain = {name: _unique(name, taken) for name in sorted(by_name)}
    names = MacroNames({}, {})
    for name, own in plain.items():
        layouts = _merged(by_name[name])
        if len(layouts) == 1:
            names.of_structs[next(iter(layouts))] = [own]
            continue
        for struct, qualifiers in _qualifiers(layouts).items():
            names.of_structs[struct] = [_unique(f"{own}_{text}", taken) for text in qualifiers]
        names.ambiguous[own] = sorted(
            name for struct in layouts for name in names.of_structs[struct]
        )
    return names


def _identifier(text: str) -> str:
    """C++ reserves names with two underscores in a row."""
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_") or "unnamed"


def _unique(name: str, taken: set[str]) -> str:
    chosen, number = name, 1
    while chosen in taken or f"{chosen}_AS" in taken:
        number += 1
        chosen = f"{name}_{number}"
    taken |= {chosen, f"{chosen}_AS"}
    return chosen


def _merged(layouts: dict[HostStruct, set[ModulePath]]) -> dict[HostStruct, set[ModulePath]]:
    """A struct is the same one whether or not a shader makes an array of it."""
    for struct in [struct for struct in layouts if struct.stride]:
        layouts[struct] |= layouts.pop(struct._replace(stride=0), set())
    return layouts


def _qualifiers(layouts: Mapping[HostStruct, set[ModulePath]]) -> dict[HostStruct, list[str]]:
    """The file's name, with the fewest folders that tell the layouts apart."""

    def qualified(paths: Iterable[ModulePath], folders: int, module: bool) -> list[str]:
        parts = (path[-2 - folders : None if module else -1] for path in paths)
        return sorted({_identifier("_".join(part)) for part in parts})

    def clashes(choice: dict[HostStruct, list[str]]) -> int:
        names = [name for names in choice.values() for name in names]
        return len(names) - len(set(names))

    deepest = max(len(path) for paths in layouts.values() for path in paths)
    choices = (
        {struct: qualified(paths, folders, module) for struct, paths in layouts.items()}
        for module in (False, True)
        for folders in range(deepest - 1)
    )
    return min(choices, key=clashes)
