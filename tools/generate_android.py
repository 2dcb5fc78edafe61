"""Flatten the Android profiles, from a checkout of Vulkan-Profiles."""

import sys
from pathlib import Path

from tools import generated, published_profiles

SOURCE = "KhronosGroup/Vulkan-Profiles at commit 9a121df3b059"


def render(root: Path) -> dict[str, str]:
    """Files with current names are in profiles/Android, and older ones in its parent."""
    docstring = f"The Android profiles, from {SOURCE}."
    devices = published_profiles.read(root.glob("profiles/**/VP_ANDROID_*.json"))
    lines = published_profiles.table("ANDROID", devices)
    text = generated.python_module(docstring, "generate_android", lines)
    return {"spvguard/device/tables/android.py": text}


if __name__ == "__main__":
    sys.exit(generated.main(__doc__, render, SOURCE))
