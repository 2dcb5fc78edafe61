"""Flatten the Khronos roadmap profiles, from a checkout of Vulkan-Docs."""

import json
import sys
from pathlib import Path

from spvguard.device.profile_json import Reader
from tools import generated


def render(root: Path) -> dict[str, str]:
    path = root / "xml/profiles/VP_KHR_roadmap.json"
    rows, reader = {}, Reader(lambda each: each.read_text(encoding="utf-8"))
    for name in sorted(json.loads(path.read_bytes())["profiles"]):
        device = reader.profile(path, name)
        names = [" ".join(sorted(each)) for each in (device.extensions, device.features)]
        rows[name] = device.api_version, *names, dict(sorted(device.limits.items()))
    annotation = "dict[str, tuple[tuple[int, int], str, str, dict[str, object]]]"
    docstring = "The version, extensions, features and limits of each Khronos roadmap profile."
    lines = generated.table("ROADMAP", annotation, rows)
    text = generated.python_module(docstring, "generate_roadmap", lines)
    return {"spvguard/device/tables/roadmap.py": text}


if __name__ == "__main__":
    sys.exit(generated.main(__doc__, render, "KhronosGroup/Vulkan-Docs at 1.4.360"))
