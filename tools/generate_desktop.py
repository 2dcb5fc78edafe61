"""Flatten LunarG's desktop baselines and MoltenVK's reports, from a checkout of Vulkan-Profiles."""

import sys
from collections.abc import Iterable
from functools import reduce
from pathlib import Path

from spvguard.device import limits, values
from spvguard.device.tables.features import FEATURES
from spvguard.model.device import Device
from spvguard.rules.device.needs import PORTABILITY
from tools import generated, published_profiles
from tools.generate_android import SOURCE

MOLTENVK = "moltenvk1.4"
#: The other Apple reports of this folder are from another driver, KosmicKrisp.
MOLTENVK_REPORTS = "VP_LUNARG_desktop_baseline_2026/vp_gpuinfo_apple_*_0_2_22*.json"
WORKGROUP_SIZE = "maxComputeWorkGroupSize"


def common(name: str, reports: Iterable[Device]) -> Device:
    """What all of the devices have."""
    return reduce(
        lambda first, second: Device(
            name,
            min(first.api_version or (1, 0), second.api_version or (1, 0)),
            first.extensions & second.extensions,
            first.features & second.features,
            values.worst_of(first.limits, second.limits),
        ),
        reports,
    )


def completed(baseline: Device, reports: list[Device]) -> Device:
    """LunarG's file omits some of what all its reports have, which would give false errors.

    The baseline of 2024 has VK_EXT_shader_demote_to_helper_invocation, but not its feature.
    """
    shared = common(baseline.name, reports)
    # Most reports of 2022 omit this limit, and Vulkan's least is far below any that is stated.
    stating = [report for report in reports if WORKGROUP_SIZE in report.limits]
    size = {WORKGROUP_SIZE: common(baseline.name, stating).limits[WORKGROUP_SIZE]}
    return baseline._replace(
        features=baseline.features | shared.features,
        limits=values.best_of(baseline.limits, {**shared.limits, **size}),
    )


def with_portability(baseline: Device, reports: list[Device]) -> Device:
    """This extension takes abilities away, so a baseline has it as soon as one report does."""
    restricted = [report for report in reports if PORTABILITY in report.extensions]
    if not restricted:
        return baseline
    kept = {key for key in common("", restricted).features if FEATURES[key] == PORTABILITY}
    return baseline._replace(
        extensions=baseline.extensions | {PORTABILITY}, features=baseline.features | kept
    )


def without_idle_limits(device: Device) -> Device:
    """A report has 0 for the limits of a feature that it lacks. An heir may add that feature."""
    kept = {key: value for key, value in device.limits.items() if limits.applies(device, key)}
    return device._replace(limits=kept)


def render(root: Path) -> dict[str, str]:
    folder = root / "profiles/LunarG"
    devices, origins = [], {}
    for baseline in published_profiles.read([folder / "VP_LUNARG_desktop_baseline.json"]):
        reports = published_profiles.read((folder / baseline.name).glob("*.json"))
        devices.append(with_portability(completed(baseline, reports), reports))
        origins[baseline.name] = f"LunarG, from {len(reports)} reports of PCs and Macs"
    devices.append(common(MOLTENVK, published_profiles.read(folder.glob(MOLTENVK_REPORTS))))
    origins[MOLTENVK] = "reports of an Apple M1 and an M5, with MoltenVK 1.4.1 and 1.4.2"
    lines = published_profiles.table("DESKTOP", map(without_idle_limits, devices))
    lines += generated.table("RESTS_ON", "dict[str, str]", origins)
    docstring = f"LunarG's desktop baselines and MoltenVK, from {SOURCE}."
    text = generated.python_module(docstring, "generate_desktop", lines)
    return {"spvguard/device/tables/desktop.py": text}


if __name__ == "__main__":
    sys.exit(generated.main(__doc__, render, SOURCE))
