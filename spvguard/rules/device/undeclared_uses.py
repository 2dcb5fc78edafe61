"""Features that the code needs although the module does not declare their capability.

Compilers leave these capabilities out, and the validation layers then notice nothing.
"""

from typing import Final

from spvguard.analysis.flow.reachability import can_run
from spvguard.analysis.interface.builtins import accesses_of, declared_builtins
from spvguard.analysis.interface.descriptor_arrays import dynamic_indexing
from spvguard.device.tables.spirv import CAPABILITIES
from spvguard.engine.registry import checks_device
from spvguard.engine.wording import capability_name
from spvguard.model.diagnostic import WARNING
from spvguard.rules.device.needs import FEATURES, Needs
from spvguard.spirv import stages
from spvguard.spirv.enums import BuiltIn, Capability
from spvguard.spirv.module import Module

BUILT_IN_USE: Final = FEATURES.rule(
    "builtin-use-capability",
    "Accessing ClipDistance or CullDistance, or PointSize in a tessellation or geometry shader, "
    "needs a feature even where the module does not declare the capability. Declaring the "
    "built-in without accessing it needs nothing.",
    severity=WARNING,
)
DYNAMIC_INDEXING: Final = FEATURES.rule(
    "device-dynamic-indexing",
    "Indexing an array of descriptors with a run-time value needs the dynamic indexing feature for "
    "that kind of descriptor, even where the module does not declare the capability.",
    severity=WARNING,
)

_DISTANCES: Final[dict[int, int]] = {
    BuiltIn.ClipDistance: Capability.ClipDistance,
    BuiltIn.CullDistance: Capability.CullDistance,
}
_POINT_SIZE_BY_STAGE: Final[dict[int, int]] = {
    **dict.fromkeys(stages.TESSELLATION, Capability.TessellationPointSize),
    **dict.fromkeys(stages.GEOMETRY, Capability.GeometryPointSize),
}


@checks_device()
def built_ins(needs: Needs, module: Module) -> None:
    for entry in needs.entries:
        for builtin in declared_builtins(module, entry):
            capability = _DISTANCES.get(builtin.kind)
            if builtin.kind == BuiltIn.PointSize:
                capability = _POINT_SIZE_BY_STAGE.get(entry.model)
            if capability is None or module.has(capability):
                continue
            for access in accesses_of(module, entry, builtin):
                if can_run(module, access.inst):
                    what = f"{'writing' if access.writes else 'reading'} {builtin.name}, though "
                    what += f"the {capability_name(capability)} capability is not declared,"
                    needs.any_of(BUILT_IN_USE, access.inst, what, CAPABILITIES[capability])
                    break


@checks_device()
def descriptor_arrays(needs: Needs, module: Module) -> None:
    for indexing in module.fact(dynamic_indexing):
        if not module.has(indexing.capability) and can_run(module, indexing.chain):
            what = f"indexing {indexing.variable} with a run-time value"
            needs.any_of(DYNAMIC_INDEXING, indexing.chain, what, CAPABILITIES[indexing.capability])
