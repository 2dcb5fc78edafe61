from spvguard.engine.catalog import all_rules
from spvguard.engine.rule_groups import GROUPS

FAMILIES = (
    "descriptor-nonuniform",
    "barrier-divergent",
    "derivative-divergent",
    "read-uninitialized",
    "output-unwritten",
    "index-out-of-bounds",
    "shared-memory-race",
    "buffer-race",
    "subgroup-size-assumed",
    "undefined-constant-operand",
    "undefined-operand",
    "relaxed-precision",
)


def test_the_group_holds_the_families_with_all_their_variants():
    ids = {rule.id for rule in all_rules() if rule.id.startswith(FAMILIES)}
    assert sorted(GROUPS["hazards"]) == sorted(ids)
    assert ids >= set(FAMILIES)
