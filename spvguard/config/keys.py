"""The keys that the top of a config, [directory] and [files] all take."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final

from spvguard.config import names
from spvguard.config.application import APPLICATION_KEYS
from spvguard.config.globs import Globs
from spvguard.config.layer import (
    AMENDMENT,
    LAST,
    OUTLINE,
    Draft,
    GlobLayer,
    Key,
    Layer,
    adds_glob_layers,
    as_written,
    replaces_setting,
)
from spvguard.engine.rule_groups import GROUPS
from spvguard.model.device import Device
from spvguard.model.errors import SetupError, nearest
from spvguard.model.options import LIMITS, Options, parse_options

_RULES: Final = list[str | int]


def _apply_profiles(draft: Draft, wanted: list[str], layer: Layer) -> None:
    draft.settings = draft.settings._replace(profiles=draft.devices(wanted, layer))


def add_options(draft: Draft, options: Options, layer: Layer) -> None:
    draft.settings = draft.settings._replace(options=draft.settings.options.overridden_by(options))


def _parse_limits(given: dict[str, int], layer: Layer) -> Options:
    for name in given:
        if name not in LIMITS:
            raise SetupError(f"unknown limit '{name}'{nearest(name, LIMITS)}")
    return parse_options(f"{name}={value}" for name, value in given.items())


def _parse_assumptions(assumed: list[str], layer: Layer) -> list[str]:
    from spvguard.device.assumptions import check_names

    check_names(assumed)
    return assumed


def _apply_assumptions(draft: Draft, assumed: list[str], layer: Layer) -> None:
    from spvguard.device.assumptions import all_assuming, assuming
    from spvguard.engine.targets import SWITCHED_BY

    settings = draft.settings
    specializations = tuple(
        specialization._replace(profiles=all_assuming(specialization.profiles, assumed))
        if specialization.profiles
        else specialization
        for specialization in settings.specializations
    )
    # A feature such as scalarBlockLayout turns its option on even where there is no profile.
    gained = assuming(Device("", None, frozenset(), frozenset(), {}), assumed)
    switches = [SWITCHED_BY[n] for n in (gained.features | gained.extensions) & SWITCHED_BY.keys()]
    draft.assumed += assumed
    draft.settings = settings._replace(
        profiles=all_assuming(settings.profiles, assumed),
        specializations=specializations,
        options=settings.options.with_switches(switches),
    )


def _parse_globs(patterns: list[str], layer: Layer) -> Globs:
    return Globs(layer.config, patterns)


def _parse_rules(rules: list[str | int], layer: Layer) -> frozenset[str]:
    return names.rule_keys(rules)


def _apply_ignore(draft: Draft, rules: frozenset[str], layer: Layer) -> None:
    draft.policy = draft.policy._replace(ignore=draft.policy.ignore | rules)
    if draft.policy.ignore.issuperset(GROUPS["hazards"]):
        reported = draft.settings.reported._replace(hazards=False)
        draft.settings = draft.settings._replace(reported=reported)


def _sets_severity(field: str) -> Callable[[Draft, Any, Layer], None]:
    """The `apply` of `warn` or `error`, whose rules go into this field of `Policy`."""

    def apply(draft: Draft, rules: Any, layer: Layer) -> None:
        reported = draft.settings.reported
        reported = reported._replace(turned_on=reported.turned_on | rules)
        draft.settings = draft.settings._replace(reported=reported)
        draft.policy = draft.policy._replace(**{field: rules})

    return apply


def _parse_per_file_ignores(by_glob: dict[str, list[str | int]], layer: Layer) -> list[GlobLayer]:
    origin = f"{layer.origin}: per-file-ignores"
    return [
        GlobLayer(
            Globs(layer.config, [glob]),
            Layer(origin, layer.config).set(IGNORE, rules),
            must_match=False,
        )
        for glob, rules in by_glob.items()
    ]


TARGET_ENV: Final = Key(
    "target-env",
    str,
    "auto, or an environment such as vulkan1.3",
    lambda text, _: names.target_env(text),
    replaces_setting("target_env"),
)
SPIRV_VERSION: Final = Key(
    "spirv-version",
    str,
    'The version of assembly, such as "1.5"',
    lambda text, _: names.spirv_version(text),
    replaces_setting("spirv_version"),
)
PROFILES: Final = Key(
    "profiles", list[str], "The devices that a module must pass on", as_written, _apply_profiles
)
OPTIONS: Final = Key(
    "options",
    list[str],
    "spirv-val's options, without dashes",
    lambda texts, _: parse_options(texts),
    add_options,
)
INCLUDE: Final = Key(
    "include",
    list[str],
    "Globs to check beside *.spv and *.spvasm",
    _parse_globs,
    lambda draft, globs, _: draft.includes.append(globs),
    adds_up=True,
    phase=OUTLINE,
)
EXCLUDE: Final = Key(
    "exclude",
    list[str],
    "Globs to leave out",
    _parse_globs,
    lambda draft, globs, _: draft.excludes.append(globs),
    adds_up=True,
    phase=OUTLINE,
)
IGNORE: Final = Key(
    "ignore", _RULES, "Rule ids or VUIDs to mute", _parse_rules, _apply_ignore, adds_up=True
)

KEYS: Final = (
    TARGET_ENV,
    SPIRV_VERSION,
    PROFILES,
    Key(
        "assume",
        list[str],
        "Features, extensions or a version that the application tests for before it loads these",
        _parse_assumptions,
        _apply_assumptions,
        adds_up=True,
        phase=LAST,
    ),
    OPTIONS,
    Key(
        "universal-limits",
        dict[str, int],
        "Such as max-struct-members",
        _parse_limits,
        add_options,
        adds_up=True,
        phase=AMENDMENT,
    ),
    *APPLICATION_KEYS,
    INCLUDE,
    EXCLUDE,
    IGNORE,
    Key("warn", _RULES, "Rules to report as warnings", _parse_rules, _sets_severity("warn")),
    Key("error", _RULES, "Rules to report as errors", _parse_rules, _sets_severity("error")),
    Key(
        "per-file-ignores",
        dict[str, list[str | int]],
        "Rules to mute, by glob",
        _parse_per_file_ignores,
        adds_glob_layers,
        adds_up=True,
        phase=OUTLINE,
    ),
)
