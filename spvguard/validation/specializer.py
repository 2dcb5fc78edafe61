"""Judges a module again for each set of values that its specialization constants are given."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Final

from spvguard.analysis.constants.freezing import freeze
from spvguard.analysis.constants.spec_ids import bind, constants_by_spec_id
from spvguard.engine import input_rules
from spvguard.engine.rule import RULES, Rule
from spvguard.engine.tables.vuids import RUN_TIME
from spvguard.model.device import Device
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.model.errors import naming
from spvguard.model.settings import Settings, Specialization
from spvguard.rules.pipeline.specialization import INVALID
from spvguard.spirv import environment
from spvguard.validation import memory, validator
from spvguard.validation.validator import Loaded

_DEFAULTS: Final = Specialization("", {})

#: What makes two diagnostics one fault.
_Identity = Callable[[Diagnostic], tuple[object, ...]]


def validate(name: str, source: bytes | str, settings: Settings) -> list[Diagnostic]:
    """Raises SetupError for values that the module cannot take."""
    found: list[Diagnostic] = []
    same_message, same_place = _Faults(_message_key), _Faults(_place_key)
    for profiles, sets in _sets_by_profiles(settings):
        narrowed = settings._replace(profiles=profiles)
        unfrozen = _judge(name, source, narrowed, None)
        frozen = [_judge(name, source, narrowed, each) for each in sets]
        if sets[0] is not _DEFAULTS:
            unfrozen = list(_whatever_the_values(unfrozen, frozen))
        found += unfrozen
        same_message.add(unfrozen)
        same_place.add(unfrozen)
        for specialization, diagnostics in zip(sets, frozen, strict=True):
            for each in same_message.without(diagnostics):
                # Freezing changes how a message names constants and arrays, so compare by place.
                # But report a limit again if these values exceed it by a different amount.
                by_place = specialization is _DEFAULTS or _is_standalone(each)
                new = same_place.without([each]) if by_place else [each]
                found += [_with_values(diagnostic, specialization) for diagnostic in new]
            if specialization is _DEFAULTS:
                same_message.add(diagnostics)
    return merged(found)


def specialize(name: str, loaded: Loaded, specialization: Specialization) -> None:
    """Freeze the constants of a fresh decode. Raises SetupError."""
    with naming(f"{specialization.origin}: {name}"):
        freeze(loaded.module, bind(loaded.module, specialization.values))


def spec_ids_of(source: bytes | str, settings: Settings) -> list[int] | None:
    """The module's SpecIds, or None if it cannot be decoded."""
    loaded = validator.load(source, settings)
    if isinstance(loaded, Diagnostic):
        return None
    memory.done_with(loaded.module)
    return sorted(constants_by_spec_id(loaded.module))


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
    return sorted(found.values(), key=lambda each: (each.instruction or 0, each.name))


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
    name: str, source: bytes | str, settings: Settings, specialization: Specialization | None
) -> list[Diagnostic]:
    loaded = validator.load(source, settings)
    if isinstance(loaded, Diagnostic):
        return [loaded]
    if specialization:
        specialize(name, loaded, specialization)
    diagnostics = validator.judge(loaded, settings)
    memory.done_with(loaded.module)
    return diagnostics


def _whatever_the_values(
    unfrozen: list[Diagnostic], frozen: list[list[Diagnostic]]
) -> Iterator[Diagnostic]:
    """The unspecialized module's diagnostics, less those that some set of values cures.

    Those are due to default values, which the application never uses on these profiles.
    """
    of_each_set = [_Faults(_message_key, each) for each in frozen]
    for each in unfrozen:
        if _is_standalone(each):
            yield each
        else:
            cured = [rest for faults in of_each_set for rest in faults.without([each])]
            yield from _Faults(_message_key, cured).without([each])


def _place_key(diagnostic: Diagnostic) -> tuple[object, ...]:
    return diagnostic.name, diagnostic.instruction, diagnostic.entry_point


def _message_key(diagnostic: Diagnostic) -> tuple[object, ...]:
    return *_place_key(diagnostic), diagnostic.message


def _rule_of(diagnostic: Diagnostic) -> Rule:
    alike = (rule for rule in RULES if rule.id == diagnostic.rule)
    return max(alike, key=lambda rule: rule.vuid == diagnostic.vuid)


def _is_standalone(diagnostic: Diagnostic) -> bool:
    """Whether it makes the module invalid SPIR-V, whatever the device and the application."""
    rule = _rule_of(diagnostic)
    return rule.topic.standalone and not (diagnostic.vuid and rule.vuid_number in RUN_TIME)


def _with_values(diagnostic: Diagnostic, specialization: Specialization) -> Diagnostic:
    diagnostic = diagnostic._replace(
        specialization=dict(specialization.values) or None,
        specialization_label=specialization.label or None,
    )
    if (
        diagnostic.severity != ERROR
        or diagnostic.rule in input_rules.IDS
        or not _is_standalone(diagnostic)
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
