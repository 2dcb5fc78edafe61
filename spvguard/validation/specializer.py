"""Judges a module again for each set of values that its specialization constants are given."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from spvguard.analysis.freezing import freeze
from spvguard.analysis.spec_ids import bind
from spvguard.engine import input_rules
from spvguard.model.device import Device
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.model.errors import naming
from spvguard.model.settings import Settings, Specialization
from spvguard.rules.pipeline.specialization import INVALID
from spvguard.spirv import environment
from spvguard.validation import validator
from spvguard.validation.validator import Loaded

_DEFAULTS: Final = Specialization("", {})


def validate(name: str, source: bytes | str, settings: Settings) -> list[Diagnostic]:
    """Raises SetupError for values that the module cannot take."""
    groups: list[tuple[tuple[Device, ...], list[Specialization]]] = []
    if settings.defaults:
        groups.append((settings.profiles, [_DEFAULTS]))
    for each in settings.specializations:
        profiles = settings.profiles if each.profiles is None else each.profiles
        sets = next((sets for known, sets in groups if known == profiles), None)
        if sets is None:
            groups.append((profiles, [each]))
        else:
            sets.append(each)
    found = []
    for profiles, sets in groups:
        found += _on_profiles(name, source, settings._replace(profiles=profiles), sets)
    return merged(found)


def specialize(name: str, loaded: Loaded, specialization: Specialization) -> None:
    """Freeze a fresh decode. Raises SetupError."""
    with naming(f"{specialization.origin}: {name}"):
        freeze(loaded.module, bind(loaded.module, specialization.values))


def merged(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """One for all that differ only in their targets, in the order of the instructions."""
    found: dict[object, Diagnostic] = {}
    for each in diagnostics:
        key = _saying(each), str(each.specialization), *each.related
        known = found.setdefault(key, each)
        found[key] = known._replace(profiles=list(dict.fromkeys(known.profiles + each.profiles)))
    return sorted(found.values(), key=lambda each: (each.instruction or 0, each.name))


def _on_profiles(
    name: str, source: bytes | str, settings: Settings, sets: list[Specialization]
) -> list[Diagnostic]:
    def judge(specialization: Specialization | None) -> list[Diagnostic]:
        loaded = validator.load(source, settings)
        if isinstance(loaded, Diagnostic):
            return [loaded]
        if specialization:
            specialize(name, loaded, specialization)
        return validator.judge(loaded, settings)

    found, frozen = judge(None), [judge(each) for each in sets]
    if sets[0] is not _DEFAULTS:
        # The rest may be due to default values that the application never uses.
        always = set.intersection(*[set(map(_saying, each)) for each in frozen])
        found = [each for each in found if _is_standalone(each) or _saying(each) in always]
    places = {_place(each) for each in found}
    said = set(map(_saying, found))
    for specialization, diagnostics in zip(sets, frozen, strict=True):
        for each in diagnostics:
            # Freezing changes how a message names constants and arrays. But a limit that other
            # values pass by another amount is news.
            by_place = specialization is _DEFAULTS or _is_standalone(each)
            if _saying(each) not in said and not (by_place and _place(each) in places):
                found.append(_specialized(each, specialization))
        if specialization is _DEFAULTS:
            said.update(map(_saying, diagnostics))
    return found


def _place(diagnostic: Diagnostic) -> tuple[object, ...]:
    return diagnostic.name, diagnostic.instruction, diagnostic.entry_point, *diagnostic.profiles


def _saying(diagnostic: Diagnostic) -> tuple[object, ...]:
    return diagnostic.name, diagnostic.instruction, diagnostic.entry_point, diagnostic.message


def _is_standalone(diagnostic: Diagnostic) -> bool:
    """Whether it is about the module as SPIR-V, rather than on a device or when it runs."""
    return not (diagnostic.rule.startswith("device-") or "-RuntimeSpirv-" in diagnostic.name)


def _specialized(diagnostic: Diagnostic, specialization: Specialization) -> Diagnostic:
    diagnostic = diagnostic._replace(specialization=dict(specialization.values) or None)
    if (
        diagnostic.severity != ERROR
        or diagnostic.rule in input_rules.IDS
        or not _is_standalone(diagnostic)
    ):
        return diagnostic
    vulkan = (diagnostic.target_env or "").startswith(environment.VULKAN)
    when = "once specialized" if specialization.values else "at its default values"
    unused = "if the application never uses them, set defaults = false in the [[specialization]]"
    return diagnostic._replace(
        rule=INVALID.id,
        vuid=INVALID.vuid if vulkan else None,
        message=f"the module is invalid {when}: {diagnostic.message} ({diagnostic.name})",
        help=diagnostic.help if specialization.values else unused,
        excerpt=diagnostic.excerpt._replace(fix=INVALID.fix),
    )
