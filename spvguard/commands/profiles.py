"""`spvguard profiles`."""

from __future__ import annotations

import argparse
import json
from collections.abc import Sequence

from spvguard.commands import output
from spvguard.config.devices import definitions
from spvguard.config.overrides import Overrides
from spvguard.config.project import Project
from spvguard.device import dependencies, export, names
from spvguard.device.built_in import built_in_names, rests_on
from spvguard.device.limits import known_limits
from spvguard.device.values import written
from spvguard.model.device import Device
from spvguard.report.text import printable
from spvguard.spirv.environment import dotted
from spvguard.storage import paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", nargs="?", metavar="NAME|FILE", help="the profile to show (default: list them all)")
    add("--format", type=str.lower, choices=("text", "json"), default="text")
    add("--config", metavar="FILE", help="use this config instead of the working directory's")


def run(args: argparse.Namespace) -> int:
    project = Project(Overrides(config=paths.absolute(args.config) if args.config else None))
    stack = project.folder(paths.base()).stack
    defined = definitions(stack.outline)
    wanted = [args.name] if args.name else [*defined, *built_in_names()]
    devices = project.devices(stack, wanted, project.flags)
    origins = {name: definition.origin.as_posix() for name, definition in defined.items()}
    bases = {name: rests_on(name) for name in built_in_names() if name not in defined}
    if args.format == "json":
        rows = [
            _row(device, origins.get(device.name), bases.get(device.name)) for device in devices
        ]
        text = json.dumps(rows[0] if args.name else rows, indent=1) + "\n"
    else:
        origins |= {name: f"built in: {basis}" for name, basis in bases.items()}
        first = devices[0]
        lines = _resolved(first, bases.get(first.name)) if args.name else _listing(devices, origins)
        text = "".join(printable(line) + "\n" for line in lines)
    output.write(text)
    return 0


def _listing(devices: Sequence[Device], origins: dict[str, str]) -> list[str]:
    width = max(len(device.name) for device in devices)
    return [
        f"{device.name:<{width}}  {_version(device) or 'any':<3}  {origins[device.name]}"
        for device in devices
    ]


def _version(device: Device) -> str | None:
    return dotted(device.api_version) if device.api_version else None


def _resolved(device: Device, basis: str | None) -> list[str]:
    """A profile that can be pasted into a config, and comments on what it leaves out."""
    lines = export.as_toml(device).splitlines()
    if basis:
        lines += ["", f"# Rests on: {basis}."]
    lines += ["", "# Not stated, so the least that Vulkan guarantees:"]
    lines += [f"# {name} = {written(value)}" for name, value in _guaranteed(device).items()]
    for extension in sorted(device.extensions):
        missing = dependencies.missing_for(extension, names.version_of(device), device.extensions)
        if missing != []:
            needed = ", ".join(missing) if missing else "a newer version of Vulkan"
            lines.append(f"# To enable {extension}, an application also needs {needed}.")
    return lines


def _guaranteed(device: Device) -> dict[str, object]:
    known = sorted(known_limits(device).items())
    return {export.limit_name(device, k): value for k, value in known if k not in device.limits}


def _row(device: Device, origin: str | None, basis: str | None) -> dict[str, object]:
    stated = sorted(device.limits.items())
    return {
        "name": device.name,
        "config": origin,
        "rests_on": basis,
        "api_version": _version(device),
        "extensions": sorted(device.extensions),
        "features": sorted([export.feature_name(device, key) for key in device.features]),
        "limits": {export.limit_name(device, key): value for key, value in stated},
        "guaranteed_limits": _guaranteed(device),
    }
