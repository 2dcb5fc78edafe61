"""`spvguard config`."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from typing import Final

import msgspec

from spvguard.commands import arguments, output
from spvguard.config import keys
from spvguard.config.layer import Key
from spvguard.config.overrides import MORE_OPTIONS
from spvguard.config.project import Project
from spvguard.config.schema import json_schema
from spvguard.config.stack import LayerStack
from spvguard.config.tables import named_label
from spvguard.model.settings import AUTO
from spvguard.report.text import safe_lines
from spvguard.runs.discovery import is_reached
from spvguard.storage import paths

_DEFAULTS: Final[dict[Key, object]] = {keys.TARGET_ENV: AUTO, keys.PROFILES: [], keys.OPTIONS: []}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", default=".", metavar="PATH", help="a file or a folder")
    parser.add_argument("--schema", action="store_true", help="print the config's JSON schema")
    arguments.add_settings(parser)


def run(args: argparse.Namespace) -> int:
    if args.schema:
        output.write(json_schema())
        return 0
    project, path = Project(arguments.overrides(args)), paths.absolute(args.path)
    is_folder = project.snapshot.is_folder(path)
    folder = project.folder(path if is_folder else path.parent)
    project.verify(folder.stack)
    place = (folder.place / path.name).as_posix()
    stack = folder.stack if is_folder else folder.stack.for_file(place)
    lines = [f"{setting}  # {origin}" for setting, origin in _rows(stack)]
    if folder.baseline and project.snapshot.exists(folder.baseline):
        lines.append(f"# The baseline is {paths.display(folder.baseline)}.")
    if not is_folder and not is_reached(project, folder.root, path):
        lines.append(
            "# A file of this name is excluded or not included, so it is checked only if named."
        )
    output.write(safe_lines(lines))
    return 0


def _rows(stack: LayerStack) -> Iterator[tuple[str, str]]:
    setters = stack.setters()
    for key in dict.fromkeys([*_DEFAULTS, *setters]):
        if key not in setters:
            yield f"{key.name} = {_text(_DEFAULTS[key])}", "default"
        for layer in setters.get(key, ()):
            written = layer.written[key]
            if isinstance(written, msgspec.Struct):
                yield f"# This file matches a [[{key.name}]] table.", layer.origin
            elif not key.holds_tables:
                operator = "+=" if key is MORE_OPTIONS else "="
                yield f"{key.name} {operator} {_text(written)}", layer.origin
            else:
                yield from ((header, layer.origin) for header in _headers(key, written))


def _headers(key: Key, tables: object) -> list[str]:
    """A header for each table. One that has no name is shown with its first key."""
    if isinstance(tables, dict):
        return [
            f"[{key.name}.{name}]" if name.isidentifier() else named_label(key.name, name)
            for name in tables
        ]
    first_keys = [next(iter(table.items())) for table in msgspec.to_builtins(tables)]
    return [f"[[{key.name}]] {name} = {_text(value)}" for name, value in first_keys]


def _text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
