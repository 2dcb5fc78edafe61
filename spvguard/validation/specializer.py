"""Validates a module for each set of values of its specialization constants."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Final

from spvguard.analysis.constants.folding import ConstantFolder
from spvguard.analysis.constants.freezing import freeze
from spvguard.analysis.constants.spec_ids import bind, constants_by_spec_id
from spvguard.engine import input_rules
from spvguard.model.device import Device
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.model.errors import naming
from spvguard.model.settings import Settings, Specialization
from spvguard.rules.pipeline.specialization import INVALID
from spvguard.spirv import environment, opcodes
from spvguard.validation.decoded import Decoded, Values, open_module
from spvguard.validation.validator import validate_decoded

_DEFAULTS: Final = Specialization("", {})

#: The key by which two diagnostics are the same fault.
_Identity = Callable[[Diagnostic], tuple[object, ...]]


def validate(name: str, source: bytes | str, settings: Settings) -> list[Diagnostic]:
    """Raises SetupError for values that the module cannot take."""
    decoded = open_module(source, settings)
    if isinstance(decoded, Diagnostic):
        return [decoded]
    found: list[Diagnostic] = []
    same_message, same_place = _Faults(_message_key), _Faults(_place_key)
    for profiles, sets in _sets_by_profiles(settings):
        values = [values_for(name, decoded, specialization) for specialization in sets]
        unfrozen, *frozen = _judge(decoded, settings._replace(profiles=profiles), [None, *values])
        if sets[0] is not _DEFAULTS:
            unfrozen = list(_not_cured(unfrozen, frozen))
        found += unfrozen
        same_message.add(unfrozen)
        same_place.add(unfrozen)
        for specialization, diagnostics in zip(sets, frozen, strict=True):
            for fresh in same_message.without(diagnostics):
                # Freezing changes how a message names constants and arrays, so compare by place.
                # But report a limit again if these values exceed it by a different amount.
                by_place = specialization is _DEFAULTS or fresh.is_standalone
                new = same_place.without([fresh]) if by_place else [fresh]
                found += [_with_values(diagnostic, specialization) for diagnostic in new]
            if specialization is _DEFAULTS:
                same_message.add(diagnostics)
    decoded.close()
    return merged(found)


def values_for(name: str, decoded: Decoded, specialization: Specialization | None) -> Values | None:
    """None if there is nothing to freeze. Raises SetupError."""
    if specialization is None:
        return None
    module = decoded.module
    with naming(f"{specialization.origin}: {name}"):
        given = bind(module, specialization.values)
    if opcodes.SPEC_CONSTANTS.isdisjoint(module.by_opcode):
        return None
    # Compared as text, so that -0.0 differs from 0.0.
    defaults = ConstantFolder(module, {})
    texts = [(inst, repr(value)) for inst, value in given.items()]
    changed = [(inst.index, text) for inst, text in texts if text != repr(defaults.value(inst))]
    return Values(partial(freeze, given=given), frozenset(changed))


def spec_ids_of(source: bytes | str, settings: Settings) -> list[int] | None:
    """The module's SpecIds, or None if it cannot be decoded."""
    decoded = open_module(source, settings)
    if isinstance(decoded, Diagnostic):
        return None
    spec_ids = sorted(constants_by_spec_id(decoded.module))
    decoded.close()
    return spec_ids


def merged(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Merges diagnostics that differ only in their profiles, and sorts them by instruction."""
    found: dict[object, Diagnostic] = {}
    for diagnostic in diagnostics:
        key = (
            _message_key(diagnostic),
            str(diagnostic.specialization),
            diagnostic.specialization_label,
            *diagnostic.related,
        )
        known = found.setdefault(key, diagnostic)
        found[key] = known._replace(
            profiles=list(dict.fromkeys(known.profiles + diagnostic.profiles))
        )
    return sorted(
        found.values(), key=lambda diagnostic: (diagnostic.instruction or 0, diagnostic.name)
    )


class _Faults:
    """A set of faults that keeps each profile apart."""

    def __init__(self, identity: _Identity, diagnostics: Iterable[Diagnostic] = ()) -> None:
        self._identity = identity
        self._profiles: dict[tuple[object, ...], set[str]] = {}
        self.add(diagnostics)

    def add(self, diagnostics: Iterable[Diagnostic]) -> None:
        for diagnostic in diagnostics:
            self._profiles.setdefault(self._identity(diagnostic), set()).update(diagnostic.profiles)

    def without(self, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
        """The diagnostics, each reduced to the profiles on which the set does not have it."""
        found = []
        for diagnostic in diagnostics:
            known = self._profiles.get(self._identity(diagnostic))
            if known is None:
                found.append(diagnostic)
            elif others := [name for name in diagnostic.profiles if name not in known]:
                found.append(diagnostic._replace(profiles=others))
        return found


def _sets_by_profiles(settings: Settings) -> list[tuple[tuple[Device, ...], list[Specialization]]]:
    """Groups the sets of values by their profiles. The defaults come first, if they are used."""
    groups: list[tuple[tuple[Device, ...], list[Specialization]]] = []
    if (at_defaults := settings.profiles_at_defaults) is not None:
        groups.append((at_defaults, [_DEFAULTS]))
    for specialization in settings.specializations:
        profiles = settings.profiles if specialization.profiles is None else specialization.profiles
        sets = next((sets for known, sets in groups if known == profiles), None)
        if sets is None:
            groups.append((profiles, [specialization]))
        else:
            sets.append(specialization)
    return groups


def _judge(
    decoded: Decoded, settings: Settings, sets: list[Values | None]
) -> list[list[Diagnostic]]:
    """The diagnostics of each set. Sets that leave the constants the same are validated once."""
    distinct = {values and values.key: values for values in sets}
    found = {key: validate_decoded(decoded, settings, values) for key, values in distinct.items()}
    return [found[values and values.key] for values in sets]


def _not_cured(unfrozen: list[Diagnostic], frozen: list[list[Diagnostic]]) -> Iterator[Diagnostic]:
    """The unspecialized module's diagnostics, less those that some set of values cures.

    Those are due to default values, which the application never uses on these profiles.
    """
    of_each_set = [_Faults(_message_key, of_set) for of_set in frozen]
    for diagnostic in unfrozen:
        if diagnostic.is_standalone:
            yield diagnostic
        else:
            cured = [rest for faults in of_each_set for rest in faults.without([diagnostic])]
            yield from _Faults(_message_key, cured).without([diagnostic])


def _place_key(diagnostic: Diagnostic) -> tuple[object, ...]:
    return diagnostic.name, diagnostic.instruction, diagnostic.entry_point


def _message_key(diagnostic: Diagnostic) -> tuple[object, ...]:
    return *_place_key(diagnostic), diagnostic.message


def _with_values(diagnostic: Diagnostic, specialization: Specialization) -> Diagnostic:
    diagnostic = diagnostic._replace(
        specialization=dict(specialization.values) or None,
        specialization_label=specialization.label or None,
    )
    if (
        diagnostic.severity != ERROR
        or diagnostic.rule in input_rules.IDS
        or not diagnostic.is_standalone
    ):
        return diagnostic
    env = environment.ENVIRONMENTS.get(diagnostic.target_env or "")
    when = "once specialized" if specialization.values else "at its default values"
    unused = "if the application never uses them, set defaults = false in the [[specialization]]"
    return diagnostic._replace(
        rule=INVALID.id,
        vuid=INVALID.vuid if env and env.family == environment.VULKAN else None,
        message=f"the module is invalid {when}: {diagnostic.message} ({diagnostic.name})",
        help=diagnostic.help if specialization.values else unused,
        excerpt=diagnostic.excerpt._replace(fix=INVALID.fix),
        cause=diagnostic.rule,
    )
