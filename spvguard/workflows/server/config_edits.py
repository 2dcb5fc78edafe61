"""Writes the change that a help line proposes into a config, keeping its comments and layout."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from tomlkit.items import InlineTable

from spvguard.config.config_file import LARGEST_CONFIG, PYPROJECT_NAME, SOURCES_NAME
from spvguard.config.keys import PROFILES
from spvguard.config.layer import Layer
from spvguard.config.project import Job, Project
from spvguard.device.values import written
from spvguard.model.diagnostic import ConfigChange

_Table = MutableMapping[str, Any]


class ConfigEdit(NamedTuple):
    path: Path
    #: Both have `\n` for a line break.
    before: str
    after: str
    #: The table that gets the keys.
    table: str


def edit_for(
    project: Project, job: Job, modules: Sequence[str | None], change: ConfigChange
) -> ConfigEdit | None:
    """None if no config can take the change, as for a profile from the command line."""
    stack = job.folder.stack.for_file(job.place.as_posix(), modules[0])
    layers = [layer for layer in stack.layers[:-1] if layer.config.name.lower() != SOURCES_NAME]
    defining = [layer for layer in layers if change.profile in (layer.value("profile") or ())]
    if change.profile is None:
        layers = [layer for layer in layers if job.place.is_relative_to(layer.folder)]
        layers.sort(key=lambda layer: len(layer.folder.parts))
    else:
        layers = defining or [layer for layer in layers if _lists(layer, change.profile)]
    if not layers:
        return None
    config = layers[-1].config
    before = project.snapshot.read_text(config, LARGEST_CONFIG).replace("\r\n", "\n")
    document = tomlkit.parse(before)
    top: Any = document
    if config.name.lower() == PYPROJECT_NAME:
        top = top["tool"]["spvguard"]
    if change.profile is None:
        globs = [_glob(job.place, config.parent, module) for module in modules]
        for glob in globs:
            _merge(_table(top, "files", glob), change.keys)
        label = ", ".join(f'[files."{glob}"]' for glob in globs)
    else:
        name = change.profile if defining else _extend(top, change.profile)
        _merge(_table(top, "profile", name), change.keys)
        label = f"[profile.{tomlkit.key(name).as_string()}]"
    return ConfigEdit(config, before, _above_headings(before, tomlkit.dumps(document)), label)


def _lists(layer: Layer, profile: str) -> bool:
    return profile in layer.values.get(PROFILES, ())


def _glob(file: Path, folder: Path, module: str | None) -> str:
    """Matches that file alone. Without a slash it would match in every folder."""
    name = file.relative_to(folder).as_posix() + (f"#{module}" if module else "")
    escaped = re.sub(r"[*?]", r"[\g<0>]", name.replace("[", "\\["))
    return escaped if "/" in name and name[0] not in "!#" else f"/{escaped}"


def _table(top: _Table, group: str, name: str) -> _Table:
    if group not in top:
        top[group] = tomlkit.table(is_super_table=True)
    if name not in top[group]:
        is_inline = isinstance(top[group], InlineTable)
        top[group][name] = tomlkit.inline_table() if is_inline else tomlkit.table()
    table: _Table = top[group][name]
    return table


def _extend(top: _Table, published: str) -> str:
    """A built-in or JSON profile cannot change, so one that extends it takes its place."""
    name = re.sub(r"[^A-Za-z0-9_]+", "-", published.rpartition("#")[2]).strip("-") + "-extended"
    while name in top.get("profile", ()):
        name += "-2"
    for profiles in _profile_lists(top):
        if published in profiles:
            profiles[profiles.index(published)] = name
    _table(top, "profile", name)["extends"] = [published]
    return name


def _profile_lists(top: _Table) -> Iterator[list[str]]:
    named = [table for key in ("directory", "files") for table in top.get(key, {}).values()]
    numbered = [table for key in ("pipeline", "specialization") for table in top.get(key, ())]
    return (table["profiles"] for table in (top, *named, *numbered) if "profiles" in table)


def _merge(table: _Table, keys: Mapping[str, Any]) -> None:
    for key, value in keys.items():
        for name in value if isinstance(value, list) else ():
            if name in table.get("disable", ()):
                table["disable"].remove(name)
        if key not in table or isinstance(value, str):
            table[key] = tomlkit.value(written(value))
        elif isinstance(value, Mapping):
            table[key].update(value)
        else:
            table[key].extend([name for name in value if name not in table[key]])


def _above_headings(before: str, after: str) -> str:
    """tomlkit adds to a table below the comment that introduces the next one."""
    old, new = before.split("\n"), after.split("\n")
    for kind, at, _, start, end in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "insert" and "".join(old[at : at + 1]).lstrip().startswith("["):
            top = start
            while top and new[top - 1].strip()[:1] in ("", "#"):
                top -= 1
            new[top:end] = new[start:end] + new[top:start]
    return "\n".join(new)
