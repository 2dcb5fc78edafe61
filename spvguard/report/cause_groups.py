"""Which diagnostics of a file the `full` format shows as one error."""

from collections.abc import Iterable, Sequence
from typing import Final, NamedTuple

from spvguard.model.diagnostic import ERROR, Diagnostic

#: The diagnostics of one module that have one cause. The first explains it best.
Group = list[Diagnostic]

_MOST_SEPARATE_ERRORS: Final = 3


class Fault(NamedTuple):
    #: Usually one. Where missing features are shown together, there is one for each feature.
    groups: list[Group]
    #: The first diagnostic of the same fault in each of the file's other modules.
    twins: list[Diagnostic]

    @property
    def leader(self) -> Diagnostic:
        return self.groups[0][0]


def faults_of(diagnostics: Sequence[Diagnostic]) -> list[Fault]:
    by_module: dict[str | None, list[Diagnostic]] = {}
    for diagnostic in diagnostics:
        by_module.setdefault(diagnostic.module, []).append(diagnostic)
    faults: list[Fault] = []
    of_earlier_modules: dict[object, Fault] = {}
    for of_module in by_module.values():
        new: dict[object, Fault] = {}
        for groups in _with_features_together(_by_cause(of_module)):
            key = frozenset(_across_modules(diagnostic) for group in groups for diagnostic in group)
            if key in of_earlier_modules:
                # Pop it, so that a second fault of this module with the same key is still shown.
                new[key] = of_earlier_modules.pop(key)
                new[key].twins.append(groups[0][0])
            else:
                faults.append(Fault(groups, []))
                new.setdefault(key, faults[-1])
        of_earlier_modules |= new
    return faults


def device_causes(diagnostics: Iterable[Diagnostic]) -> set[str | None]:
    """The causes that are features, limits or versions. They mean the same in every rule.

    Any other cause, such as a location, says something only together with its rule.
    """
    return {diagnostic.cause for diagnostic in diagnostics if diagnostic.excerpt.has_device_cause}


def _by_cause(diagnostics: list[Diagnostic]) -> list[Group]:
    shared = device_causes(diagnostics)
    groups: dict[object, Group] = {}
    for number, diagnostic in enumerate(diagnostics):
        # A diagnostic without a cause is a group of its own.
        key = (
            diagnostic.cause
            if diagnostic.cause in shared
            else (diagnostic.rule, diagnostic.cause or number)
        )
        groups.setdefault(key, []).append(diagnostic)
    return [sorted(group, key=_prominence) for group in groups.values()]


def _prominence(diagnostic: Diagnostic) -> tuple[float, ...]:
    """Errors first, then the largest amount, the most profiles and the best location."""
    return (
        diagnostic.severity != ERROR,
        diagnostic.excerpt.is_side_effect,
        -abs(diagnostic.amount or 0),
        -len(diagnostic.profiles),
        diagnostic.source is None,
        not diagnostic.excerpt.function,
        # A capability has a note for its declaration, and says less than a rule of its own.
        bool(diagnostic.related),
    )


def _with_features_together(groups: list[Group]) -> list[list[Group]]:
    """Joins the missing features of a module with many errors into one fault.

    Such a module is meant for another class of device, and one `assume` covers all the features.
    """
    errors = [group for group in groups if group[0].severity == ERROR]
    features = [group for group in errors if group[0].excerpt.can_be_assumed]
    if len(errors) <= _MOST_SEPARATE_ERRORS or len(features) < 2:
        return [[group] for group in groups]
    others = [[group] for group in groups if group not in features]
    return [sorted(features, key=_source_order), *others]


def _source_order(group: Group) -> tuple[str, int]:
    source = group[0].source
    return (source.path, source.line) if source else ("", 0)


def _across_modules(diagnostic: Diagnostic) -> object:
    """A key that matches one fault in two variants of a shader, although their ids differ."""
    place = diagnostic.source or (diagnostic.line, diagnostic.instruction)
    what = diagnostic.cause if diagnostic.cause and diagnostic.source else diagnostic.message
    settings = diagnostic.severity, tuple(diagnostic.profiles), str(diagnostic.specialization)
    return diagnostic.name, place, what, diagnostic.amount, settings
