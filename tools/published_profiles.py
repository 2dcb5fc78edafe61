"""What the generators of built-in profiles share: flattening Vulkan Profiles JSON into a table."""

import json
from collections.abc import Iterable
from pathlib import Path

from spvguard.device.profile_json import Reader
from spvguard.model.device import Device
from tools import generated


def read(paths: Iterable[Path]) -> list[Device]:
    """Every profile of these files, with all that it inherits."""
    reader = Reader(lambda path: path.read_text(encoding="utf-8"))
    return [
        reader.profile(path, profile)
        for path in paths
        for profile in json.loads(path.read_bytes())["profiles"]
    ]


def table(name: str, devices: Iterable[Device]) -> list[str]:
    rows = {}
    for device in devices:
        names = [" ".join(sorted(group)) for group in (device.extensions, device.features)]
        rows[device.name] = device.api_version, *names, dict(sorted(device.limits.items()))
    annotation = "dict[str, tuple[tuple[int, int], str, str, dict[str, object]]]"
    return generated.table(name, annotation, {key: rows[key] for key in sorted(rows)})
