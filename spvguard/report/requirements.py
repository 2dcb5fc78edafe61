"""The output of `spvguard requires`."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, Final

from spvguard.device import export, names
from spvguard.device.values import written
from spvguard.report.text import counted, printable
from spvguard.spirv.environment import dotted
from spvguard.validation.requirements.least_device import LeastDevice
from spvguard.validation.requirements.of_module import Reason


def reason_text(reason: Reason) -> str:
    place = reason.path
    if reason.line:
        place += f":{reason.line}"
    elif reason.instruction:
        place += f", instruction {reason.instruction}"
    return printable(f"{place}: {reason.message}")


def _items(needed: LeastDevice) -> dict[str, dict[str, str]]:
    """For each section, the keys by the names under which they are shown."""
    device = needed.device
    sections = {
        "extensions": {each: each for each in device.extensions},
        "features": {export.feature_name(device, key): key for key in device.features},
        "limits": {export.limit_name(device, key): key for key in device.limits},
    }
    return {section: dict(sorted(items.items())) for section, items in sections.items()}


def _version(needed: LeastDevice) -> str:
    return dotted(needed.device.api_version or names.NEWEST)


def _text(needed: LeastDevice) -> str:
    lines = [f"Vulkan {_version(needed)}", *_because(needed.version_reasons)]
    for section, items in _items(needed).items():
        lines += ["", f"{section}:"] if items else []
        for name, key in items.items():
            value = f" = {written(needed.device.limits[key])}" if section == "limits" else ""
            served = ", ".join(map(names.bare, needed.serves.get(key, ())))
            lines += [f"  {name}{value}", *(_because(needed.reasons[key]) or [f"    for {served}"])]
    return "".join(line + "\n" for line in lines)


def _because(reasons: list[Reason]) -> list[str]:
    more = f" (and {counted(len(reasons) - 1, 'more file')})" if len(reasons) > 1 else ""
    return [f"    {reason_text(reason)}{more}" for reason in reasons[:1]]


def _json(needed: LeastDevice) -> str:
    def entry(section: str, name: str, key: str) -> dict[str, Any]:
        details: dict[str, Any] = {"name": name}
        if section == "limits":
            details["value"] = needed.device.limits[key]
        elif section == "extensions":
            details["needed_for"] = [names.bare(each) for each in needed.serves[key]]
        return details | {"needed_by": [each._asdict() for each in needed.reasons[key]]}

    document: dict[str, Any] = {
        "version": 1,
        "api_version": _version(needed),
        "api_version_needed_by": [each._asdict() for each in needed.version_reasons],
    }
    for section, items in _items(needed).items():
        document[section] = [entry(section, name, key) for name, key in items.items()]
    return json.dumps(document, indent=1) + "\n"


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
