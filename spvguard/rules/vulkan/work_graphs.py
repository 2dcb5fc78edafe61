"""The stages that can be nodes of a work graph."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks_capability
from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.wording import defined_here
from spvguard.spirv import stages
from spvguard.spirv.enums import Capability, Op, StorageClass
from spvguard.spirv.module import Module

_WORK_GRAPHS: Final = Topic(
    "work graphs",
    why="Only compute and mesh shaders run as nodes, so other stages have no node payloads.",
    link=extension_link("SPV_AMDX_shader_enqueue"),
    fix="Move the code that handles node payloads to a compute or mesh shader.",
)

STAGE: Final = _WORK_GRAPHS.rule(
    "work-graph-stage", "ShaderEnqueueAMDX is for GLCompute and MeshEXT shaders only.", "09191"
)
PAYLOAD_STAGE: Final = STAGE.tagged(
    "09192", "Only GLCompute and MeshEXT shaders have NodePayloadAMDX variables."
)

_NODES: Final = stages.named("GLCompute MeshEXT")


@checks_capability(Capability.ShaderEnqueueAMDX)
def nodes(cx: Context, module: Module) -> None:
    others = [entry for entry in module.entry_points if entry.model not in _NODES]
    if others and len(others) == len(module.entry_points):
        message = f"ShaderEnqueueAMDX is for GLCompute or MeshEXT shaders, not for {others[0]}"
        for inst in module.all(Op.Capability):
            if inst.literal(0) == Capability.ShaderEnqueueAMDX:
                cx.report(STAGE, inst, message, related=defined_here(others[0].inst))
        return
    for entry in others:
        for variable in entry.interface:
            if variable.literal(0) == StorageClass.NodePayloadAMDX:
                message = f"{entry} has the node payload {variable}, but cannot be a graph node"
                cx.report(PAYLOAD_STAGE, variable, message, entry=entry)
    for user in module.all(Op.AllocateNodePayloadsAMDX, Op.IsNodePayloadValidAMDX):
        cx.require_stage(STAGE, user, _NODES)
