"""How a module's needs of a device changed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Final

from spvguard.device.dependencies import is_moot, missing_for
from spvguard.engine.input_rules import NEWER_SPIRV
from spvguard.model.reflection import DeviceNeeds, Inspection
from spvguard.reflection.comparison.change import NEEDS, ChangeList, listed
from spvguard.reflection.device_needs import certain_errors, unknown_needs

#: An entry point already reports changes of these, as its workgroup size and shared memory.
_SAID_BY_ENTRY_POINTS: Final = frozenset(
    f"max{stage}{limit}"
    for stage in ("Compute", "Task", "Mesh")
    for limit in (
        *("SharedMemorySize", "WorkGroupInvocations"),
        *(f"WorkGroupSize[{axis}]" for axis in range(3)),
    )
)
_NEWER: Final = "is newer than this spvguard, so not all of its needs are known"


def compare_needs(changes: ChangeList, old: Inspection, new: Inspection) -> None:
    """Compares everything but the amounts, which `compare_amounts` does."""
    if old.needs and new.needs:
        was, now = _version(old.needs), _version(new.needs)
        if was != now:
            versions = f"Vulkan {new.needs.api_version} now, instead of {old.needs.api_version}"
            changes.amount(f"needs {'' if now > was else 'only '}{versions}", now > was)
        # An extension that the other version has in its core is neither a gain nor a loss.
        before = _options(old) + [
            extension for extension in new.needs.extensions if is_moot(extension, was)
        ]
        after = _options(new) + [
            extension for extension in old.needs.extensions if is_moot(extension, now)
        ]
    else:
        if new.needs or old.needs:
            changes.add(f"is {'' if new.needs else 'not '}for Vulkan now", NEEDS)
        before, after = _declared(old), _declared(new)
    if gained := _main_ones(_missing_from(before, after), new):
        extensions = [option for option in gained if option.startswith("VK_")]
        if extensions and (features := _missing_from(extensions, gained)):
            changes.add(f"needs {listed(features)} now, with {listed(extensions)}", NEEDS)
        else:
            changes.add(f"needs {listed(gained)} now", NEEDS)
    if lost := _main_ones(_missing_from(after, before), old):
        changes.add(f"no longer needs {listed(lost)}")
    if broken := _missing_from(old.errors, certain_errors(new)):
        changes.add(f"breaks {listed(broken)} now, on every device", NEEDS)
    if mended := _missing_from(new.errors, certain_errors(old)):
        changes.add(f"no longer breaks {listed(mended)}")
    if _is_newer(new) and not _is_newer(old):
        changes.add(_NEWER, NEEDS)


def compare_amounts(
    changes: ChangeList, old: DeviceNeeds, new: DeviceNeeds, all_paired: bool
) -> None:
    """`all_paired` says whether every entry point has been compared with an older version."""
    said = _SAID_BY_ENTRY_POINTS if all_paired else frozenset()
    more, less = [], []
    for limit in sorted((old.amounts.keys() | new.amounts.keys()) - said):
        was, now = old.amounts.get(limit, 0), new.amounts.get(limit, 0)
        if abs(now) > abs(was):
            more.append(f"{limit} ({was:,} to {now:,})")
        elif abs(now) < abs(was):
            less.append(f"{limit} ({was:,} to {now:,})")
    if more:
        changes.add(f"takes more of {listed(more)}", NEEDS)
    if beyond := _missing_from(old.beyond_guarantee, new.beyond_guarantee):
        changes.add(f"exceeds the {listed(beyond)} that Vulkan {new.api_version} guarantees")
    if less:
        changes.add(f"takes less of {listed(less)}")


class NeedsSoFar:
    """All that the old modules need together. An added module is compared with this."""

    def __init__(self, inspections: Iterable[Inspection]) -> None:
        self._version = (1, 0)
        self._options: set[str] = set()
        self._amounts: dict[str, float] = {}
        for inspection in inspections:
            self._options.update(_options(inspection))
            if inspection.needs:
                self._version = max(self._version, _version(inspection.needs))
                for limit, amount in inspection.needs.amounts.items():
                    self._amounts[limit] = max(self._amounts.get(limit, 0), abs(amount))

    def compare(self, changes: ChangeList, added: Inspection) -> None:
        further = _main_ones(_missing_from(self._options, _options(added)), added)
        if needs := added.needs:
            further = [extension for extension in further if not is_moot(extension, self._version)]
            if _version(needs) > self._version:
                further.insert(0, f"Vulkan {needs.api_version}")
            further += [
                f"{limit} = {amount:,}"
                for limit, amount in needs.amounts.items()
                if limit in needs.beyond_guarantee and abs(amount) > self._amounts.get(limit, 0)
            ]
        if further:
            changes.add(f"needs {listed(further)}, which no module did before", NEEDS)
        if errors := certain_errors(added):
            changes.add(f"breaks {listed(errors)} on every device", NEEDS)
        if _is_newer(added):
            changes.add(_NEWER, NEEDS)


def _is_newer(inspection: Inspection) -> bool:
    return NEWER_SPIRV.id in inspection.errors


def _version(needs: DeviceNeeds) -> tuple[int, int]:
    major, minor = map(int, needs.api_version.split("."))
    return major, minor


def _options(inspection: Inspection) -> list[str]:
    needs = inspection.needs
    if needs is None:
        return _declared(inspection)
    return [*needs.features, *needs.extensions, *needs.properties, *unknown_needs(inspection)]


def _main_ones(options: list[str], inspection: Inspection) -> list[str]:
    """The options, less the extensions that are only dependencies of others among them."""
    needs = inspection.needs
    if needs is None:
        return options
    extensions = [option for option in options if option in needs.extensions]
    known = set(needs.extensions).difference(extensions)
    implied = {
        other
        for extension in extensions
        for other in missing_for(extension, _version(needs), known) or ()
    }
    return _missing_from(implied, options)


def _declared(inspection: Inspection) -> list[str]:
    capabilities = [f"the capability {capability}" for capability in inspection.capabilities]
    return [*capabilities, *inspection.spirv_extensions]


def _missing_from(known: Iterable[str], items: Sequence[str]) -> list[str]:
    known = set(known)
    return [item for item in items if item not in known]
