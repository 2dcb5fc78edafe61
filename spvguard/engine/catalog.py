"""Finds rules by the names that users know: an id, a VUID, or a VUID's number."""

from typing import Final

from spvguard.engine import input_rules, registry  # noqa: F401  (importing declares its rules)
from spvguard.engine.rule import RULES, Rule, vuid_names
from spvguard.engine.tables import index
from spvguard.engine.tables.vuids import ALIASES
from spvguard.model.errors import SetupError, nearest

#: VUIDs that Khronos has retired, with the number of the one that took each over.
RENAMED: Final = {
    "VUID-StandaloneSpirv-None-04639": "07321",
    "VUID-StandaloneSpirv-Offset-04663": "10213",
    "VUID-StandaloneSpirv-Base-04781": "10824",
    "VUID-StandaloneSpirv-Component-04924": "10583",
    "VUID-RuntimeSpirv-storageInputOutput16-06334": "11162",
    "VUID-StandaloneSpirv-LocalSize-06426": "10685",
    "VUID-StandaloneSpirv-SubgroupVoteKHR-06997": "07951",
    "VUID-RuntimeSpirv-MeshEXT-07728": "09218",
    "VUID-RuntimeSpirv-MeshEXT-09189": "09218",
    "VUID-StandaloneSpirv-MemorySemantics-10874": "13551",
    "VUID-RuntimeSpirv-MeshEXT-10883": "12380",
}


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
