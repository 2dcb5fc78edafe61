"""Flatten the Khronos roadmap profiles, from a checkout of Vulkan-Docs."""

import json
import sys
from pathlib import Path

from spvguard.device.profile_json import read_profile
from tools import generated


def render(root: Path) -> dict[str, str]:
    path = root / "xml/profiles/VP_KHR_roadmap.json"
    rows = {}
    for name in sorted(json.loads(path.read_bytes())["profiles"]):
        device = read_profile(path, name, set())
        names = [" ".join(sorted(each)) for each in (device.extensions, device.features)]
        rows[name] = device.api_version, *names, dict(sorted(device.limits.items()))
    annotation = "dict[str, tuple[tuple[int, int], str, str, dict[str, object]]]"
    docstring = "The version, extensions, features and limits of each Khronos roadmap profile."
    lines = generated.table("ROADMAP", annotation, rows)
    text = generated.python_module(docstring, "generate_roadmap", lines)
    return {"spvguard/device/tables/roadmap.py": text}


def main() -> int:
    parser = generated.parser(__doc__)
    parser.add_argument("checkout", type=Path, help="KhronosGroup/Vulkan-Docs at 1.4.360")
    args = parser.parse_args()
    return generated.publish(render(args.checkout), args.check)


if __name__ == "__main__":
    sys.exit(main())
