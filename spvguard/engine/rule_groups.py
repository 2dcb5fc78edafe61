"""Words that stand for several rules in `ignore`, `warn` and `error`."""

from typing import Final

#: Spelled out, so that reading a config imports no rule file. A test keeps it in step.
GROUPS: Final[dict[str, tuple[str, ...]]] = {
    "hazards": (
        "barrier-divergent",
        "buffer-race",
        "derivative-divergent",
        "descriptor-nonuniform",
        "descriptor-nonuniform-capability",
        "descriptor-nonuniform-flat",
        "descriptor-nonuniform-loaded",
        "index-out-of-bounds",
        "output-unwritten",
        "output-unwritten-other",
        "read-uninitialized",
        "read-uninitialized-component",
        "relaxed-precision",
        "shared-memory-race",
        "shared-memory-race-same-value",
        "subgroup-size-assumed",
        "undefined-constant-operand",
        "undefined-constant-operand-smoothstep",
        "undefined-operand",
    ),
}
