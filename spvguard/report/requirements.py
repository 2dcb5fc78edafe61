"""The output of `spvguard requires`."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Final

from spvguard.device import export, names
from spvguard.device.values import written
from spvguard.model.diagnostic import source_as_json
from spvguard.reflection.requirements.least_device import LeastDevice
from spvguard.reflection.requirements.of_module import Reason
from spvguard.report.text import counted, safe_json, safe_line
from spvguard.spirv.environment import dotted


def reason_text(reason: Reason) -> str:
    place, source = reason.path, reason.source
    if reason.module:
        place += f"#{reason.module}"
    if source and source.path == reason.path and not reason.module:
        place += f":{source.line}"
    elif source:
        place += f", {source.path}:{source.line}"
    elif reason.line:
        place += f", line {reason.line}" if reason.module else f":{reason.line}"
    elif reason.instruction:
        place += f", instruction {reason.instruction}"
    return safe_line(f"{place}: {reason.message}")


def _items(needed: LeastDevice) -> dict[str, dict[str, str]]:
    """For each section, the name to show for each item and its key in the device."""
    device = needed.device
    sections = {
        "extensions": {extension: extension for extension in device.extensions},
        "features": {export.feature_name(device, key): key for key in device.features},
        "limits": {export.limit_name(device, key): key for key in device.limits},
    }
    return {section: dict(sorted(items.items())) for section, items in sections.items()}


def _version(needed: LeastDevice) -> str:
    return dotted(names.version_of(needed.device))


def _text(needed: LeastDevice) -> str:
    lines = [f"Vulkan {_version(needed)}", *_because(needed.version_reasons)]
    for section, items in _items(needed).items():
        if items:
            lines += ["", f"{section}:"]
        for name, key in items.items():
            value = f" = {written(needed.device.limits[key])}" if section == "limits" else ""
            lines.append(f"  {name}{value}")
            if needed.reasons[key]:
                lines += _because(needed.reasons[key])
            else:
                lines.append(f"    for {', '.join(map(names.bare, needed.serves.get(key, ())))}")
    if needed.assumed:
        lines += ["", "assumed, so only for the modules that need it:"]
    for name, reasons in needed.assumed.items():
        lines += [f"  {names.spelled(name)}", *_because(reasons)]
    return "".join(line + "\n" for line in lines)


def _because(reasons: list[Reason]) -> list[str]:
    """A line with the first reason and a count of the others; no line if there is none."""
    others = "more module" if any(reason.module for reason in reasons) else "more file"
    more = f" (and {counted(len(reasons) - 1, others)})" if len(reasons) > 1 else ""
    return [f"    {reason_text(reason)}{more}" for reason in reasons[:1]]


def _json_reasons(reasons: list[Reason]) -> list[dict[str, object]]:
    return [reason._asdict() | {"source": source_as_json(reason.source)} for reason in reasons]


def _json(needed: LeastDevice) -> str:
    def entry(section: str, name: str, key: str) -> dict[str, object]:
        details: dict[str, object] = {"name": name}
        if section == "limits":
            details["value"] = needed.device.limits[key]
        elif section == "extensions":
            details["needed_for"] = [names.bare(served) for served in needed.serves[key]]
        return details | {"needed_by": _json_reasons(needed.reasons[key])}

    document: dict[str, object] = {
        "version": 1,
        "api_version": _version(needed),
        "api_version_needed_by": _json_reasons(needed.version_reasons),
    }
    for section, items in _items(needed).items():
        document[section] = [entry(section, name, key) for name, key in items.items()]
    document["assumed"] = [
        {"name": name, "needed_by": _json_reasons(reasons)}
        for name, reasons in needed.assumed.items()
    ]
    return safe_json(json.dumps(document, indent=1)) + "\n"


def _profiles_json(needed: LeastDevice) -> str:
    about = "What a set of shaders needs, as spvguard found it."
    document = export.as_profiles_json(needed.device, f"VP_SPVGUARD_{needed.device.name}", about)
    return json.dumps(document, indent=1) + "\n"


FORMATS: Final[dict[str, Callable[[LeastDevice], str]]] = {
    "text": _text,
    "json": _json,
    "toml": lambda needed: export.as_toml(needed.device),
    "profiles-json": _profiles_json,
}
