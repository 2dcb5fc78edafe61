"""Which diagnostics of a file the `full` format shows as one error."""

from typing import Final

from spvguard.model.diagnostic import ERROR, Diagnostic

#: The diagnostics with one cause. The first explains it best.
Group = list[Diagnostic]

_MOST_SEPARATE_ERRORS: Final = 3


def group_by_cause(diagnostics: list[Diagnostic]) -> list[Group]:
    groups: dict[object, Group] = {}
    for number, each in enumerate(diagnostics):
        key = (each.module, each.cause) if each.cause else number
        groups.setdefault(key, []).append(each)
    return [sorted(group, key=_prominence) for group in groups.values()]


def _prominence(diagnostic: Diagnostic) -> tuple[float, ...]:
    """Errors first, then the largest amount, the most profiles and the most telling place."""
    return (
        diagnostic.severity != ERROR,
        -abs(diagnostic.amount or 0),
        -len(diagnostic.profiles),
        diagnostic.source is None,
        not diagnostic.excerpt.function,
        # A capability has a note for its declaration, and says less than a rule of its own.
        bool(diagnostic.related),
    )


def missing_features(groups: list[Group]) -> list[list[Group]]:
    """For each module with many errors, the groups of its missing features, if there are several.

    Such a shader is meant for another class of device, and one `assume` mends them all.
    """
    by_module: dict[str | None, list[Group]] = {}
    for group in groups:
        if group[0].severity == ERROR:
            by_module.setdefault(group[0].module, []).append(group)
    lists = [
        [group for group in errors if group[0].excerpt.can_be_assumed]
        for errors in by_module.values()
        if len(errors) > _MOST_SEPARATE_ERRORS
    ]
    return [sorted(each, key=_source_order) for each in lists if len(each) > 1]


def _source_order(group: Group) -> tuple[str, int]:
    source = group[0].source
    return (source.path, source.line) if source else ("", 0)
