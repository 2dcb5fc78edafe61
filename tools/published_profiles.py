"""What the generators of built-in profiles share: flattening Vulkan Profiles JSON into a table."""

import json
from collections.abc import Iterable
from pathlib import Path

from spvguard.device.profile_json import Reader
from tools import generated


def table(name: str, paths: Iterable[Path]) -> list[str]:
    """Every profile of these files, with all that it inherits."""
    rows, reader = {}, Reader(lambda path: path.read_text(encoding="utf-8"))
    for path in paths:
        for profile in json.loads(path.read_bytes())["profiles"]:
            device = reader.profile(path, profile)
            names = [" ".join(sorted(group)) for group in (device.extensions, device.features)]
            rows[profile] = device.api_version, *names, dict(sorted(device.limits.items()))
    annotation = "dict[str, tuple[tuple[int, int], str, str, dict[str, object]]]"
    return generated.table(name, annotation, {key: rows[key] for key in sorted(rows)})
