"""Flatten the Khronos roadmap profiles, from a checkout of Vulkan-Docs."""

import sys
from pathlib import Path

from tools import generated, published_profiles


def render(root: Path) -> dict[str, str]:
    docstring = "The version, extensions, features and limits of each Khronos roadmap profile."
    devices = published_profiles.read([root / "xml/profiles/VP_KHR_roadmap.json"])
    lines = published_profiles.table("ROADMAP", devices)
    text = generated.python_module(docstring, "generate_roadmap", lines)
    return {"spvguard/device/tables/roadmap.py": text}


if __name__ == "__main__":
    sys.exit(generated.main(__doc__, render, "KhronosGroup/Vulkan-Docs at 1.4.360"))
