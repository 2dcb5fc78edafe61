"""Checks the names that users give in flags, configs and calls."""

from collections.abc import Iterable

from spvguard.engine.rule_groups import GROUPS
from spvguard.model.errors import SetupError, nearest
from spvguard.model.settings import AUTO
from spvguard.spirv.environment import ENVIRONMENTS, UNIVERSAL
from spvguard.spirv.grammar import Version


def target_env(text: str) -> str:
    name = text.strip().lower()
    if name != AUTO and name not in ENVIRONMENTS:
        hint = nearest(name, [AUTO, *ENVIRONMENTS])
        raise SetupError(f"unknown target environment '{text}'{hint}")
    return name


def spirv_version(text: str) -> Version:
    versions = {
        e.name.removeprefix(UNIVERSAL): e for e in ENVIRONMENTS.values() if e.family == UNIVERSAL
    }
    if text.strip() not in versions:
        raise SetupError(f"unknown SPIR-V version '{text}'; the choices are {', '.join(versions)}")
    return versions[text.strip()].spirv


def rule_keys(names: Iterable[str | int]) -> frozenset[str]:
    """The ids and VUID numbers that these rules, VUIDs and groups stand for."""
    from spvguard.engine.catalog import rule_key

    return frozenset(
        key for name in names for key in GROUPS.get(str(name).lower()) or [rule_key(str(name))]
    )
