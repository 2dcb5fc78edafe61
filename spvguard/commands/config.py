"""`spvguard config`."""

from __future__ import annotations

import argparse
import json
import os
from collections.abc import Iterator
from typing import Any

from spvguard.commands import arguments, output
from spvguard.config.layer import Globs, Layer
from spvguard.config.project import FLAGS, Project
from spvguard.config.scope import Scope
from spvguard.model.options import Options
from spvguard.model.settings import AUTO
from spvguard.report.text import printable
from spvguard.runs.discovery import is_reached
from spvguard.spirv.environment import dotted
from spvguard.storage import files

_DEFAULTS: dict[str, object] = {"target-env": AUTO, "profiles": [], "options": []}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", default=".", metavar="PATH", help="a file or a folder")
    parser.add_argument("--schema", action="store_true", help="print the config's JSON schema")
    arguments.add_settings(parser)


def run(args: argparse.Namespace) -> int:
    if args.schema:
        from spvguard.config.json_schema import json_schema

        output.write(json_schema())
        return 0
    project = Project(arguments.overrides(args))
    path = files.absolute(args.path)
    is_folder = os.path.isdir(path)
    folder = path if is_folder else path.parent
    project.verify(folder)
    lines = [f"{setting}  # {origin}" for setting, origin in _rows(project.scope(folder))]
    if switches := _option_names(project.overrides.options):
        lines.append(f"options += {json.dumps(switches)}  # {FLAGS}")
    if (baseline := project.baseline(folder)) and baseline.exists():
        lines.append(f"# The baseline is {files.display(baseline)}.")
    if not is_folder and not is_reached(project, project.root(folder), path):
        lines.append(
            "# A file of this name is excluded or not included, so it is checked only if named."
        )
    output.write("".join(printable(line) + "\n" for line in lines))
    return 0


def _rows(scope: Scope) -> Iterator[tuple[str, str]]:
    for key in dict.fromkeys([*_DEFAULTS, *(key for each in scope.layers for key in each.values)]):
        setters = [layer for layer in scope.layers if key in layer.values]
        if not setters:
            yield f"{key} = {json.dumps(_DEFAULTS[key])}", "default"
        for layer in setters if key in Layer.ADDING_UP else setters[-1:]:
            value = json.dumps(_as_written(key, layer.values[key]), ensure_ascii=False)
            yield f"{key} = {value}", layer.origin
    profiles = {name: each.top.origin for each in scope.configs for name in each.content.profile}
    for name, origin in profiles.items():
        yield f"[profile.{name}]", origin
    for config in scope.configs:
        for each in config.content.specialization:
            yield f"[[specialization]] files = {json.dumps(each.files)}", config.top.origin
        for pipeline in config.content.pipeline:
            yield f"[[pipeline]] stages = {json.dumps(pipeline.stages)}", config.top.origin


def _as_written(key: str, value: Any) -> object:
    if isinstance(value, Globs):
        return value.patterns
    if isinstance(value, Options):
        return _option_names(value)
    if key == "per-file-ignores":
        return {globs.patterns[0]: keys for globs, keys in value}
    return dotted(value) if key == "spirv-version" else value


def _option_names(options: Options) -> list[str]:
    layouts = options.descriptor_layouts.items()
    return [
        *sorted(options.switches),
        *(f"{name}={value}" for name, value in options.limits.items()),
        *(f"{kind}-descriptor-layout={size}:{align}" for kind, (size, align) in layouts),
    ]
