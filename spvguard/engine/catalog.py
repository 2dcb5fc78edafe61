"""Finds rules by the names that users know: an id, a VUID, or a VUID's number."""

from spvguard.engine import input_rules, registry  # noqa: F401  (importing declares its rules)
from spvguard.engine.retired_vuids import RENAMED
from spvguard.engine.rule import RULES, Rule, vuid_names
from spvguard.engine.tables import index
from spvguard.engine.tables.vuids import ALIASES
from spvguard.model.errors import SetupError, nearest


def all_rules() -> list[Rule]:
    """Every rule, once for each of its VUIDs, sorted."""
    registry.load_all()
    return sorted(RULES, key=lambda rule: (rule.id, rule.vuid_number))


def former_vuids(rule: Rule) -> list[str]:
    return [old for old, number in RENAMED.items() if number == rule.vuid_number]


def rule_key(name: str) -> str:
    """The id or the five digits that a name stands for. Raises SetupError if it is unknown."""
    vuids = vuid_names()
    wanted = name.strip().lower()
    number = wanted.rpartition("-")[2].zfill(5)
    for vuid, key in [*ALIASES.items(), (vuids.get(number, ""), number), *RENAMED.items()]:
        if vuid.endswith(number) and (wanted.isdecimal() or wanted == vuid.lower()):
            return key
    ids = index.RULE_IDS.split()
    if wanted in ids:
        return wanted
    known = vuids if wanted.isdecimal() else vuids.values() if wanted[:4] == "vuid" else ids
    raise SetupError(f"unknown rule '{name}'{nearest(name, known)}")
