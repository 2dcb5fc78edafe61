"""Operands that Vulkan requires to be dynamically uniform, whatever their decorations."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvguard.analysis.dataflow import nodes, variation
from spvguard.analysis.dataflow.executions import Execution, executions
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.paths import backward_slice
from spvguard.analysis.dataflow.uniformity import uniformity_of
from spvguard.analysis.dataflow.uses import CHAINS
from spvguard.analysis.pointers import chain_steps, derived_from
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_capability
from spvguard.engine.rule import Rule
from spvguard.model.diagnostic import WARNING
from spvguard.rules.hazards.topics import hazard_topic, should_check
from spvguard.rules.shared.chains import call_notes, chain_notes, source_name
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

_OPERANDS: Final = hazard_topic(
    "Some GPUs keep such an operand in a register that the invocations share, so all of them get "
    "the value of one.",
    "spirvenv-module-validation-runtime",
    "Compute the operand from uniform data, or loop over its values.",
)

PUSH_CONSTANT: Final = _OPERANDS.rule(
    "push-constant-nonuniform",
    "All invocations use the same index into an array of push constants.",
    "04745",
    fix="Move the array to a uniform buffer (a cbuffer in HLSL), or copy it to a local array and "
    "index that.",
    severity=WARNING,
)
WEIGHTED: Final = _OPERANDS.rule(
    "image-processing-nonuniform",
    "The invocations of a quad take a weighted sample from the same two images.",
    "06979",
    severity=WARNING,
)
BOX: Final = WEIGHTED.tagged("06990", "A box filter has a uniform image and box size.")
BLOCK: Final = WEIGHTED.tagged("06982", "A quad matches blocks of one size, in the same images.")
WINDOW: Final = WEIGHTED.tagged(
    "09219", "A quad that matches a window, or gathers matches, uses one size and the same images."
)


class _UniformOperands(NamedTuple):
    rule: Rule
    positions: tuple[int, ...]


_IMAGE_PROCESSING: Final = opcodes.expand(
    {
        "ImageSampleWeightedQCOM": _UniformOperands(WEIGHTED, (0, 2)),
        "ImageBoxFilterQCOM": _UniformOperands(BOX, (0, 2)),
        "ImageBlockMatchSADQCOM ImageBlockMatchSSDQCOM": _UniformOperands(BLOCK, (0, 2, 4)),
        "ImageBlockMatchWindowSADQCOM ImageBlockMatchWindowSSDQCOM ImageBlockMatchGatherSADQCOM "
        "ImageBlockMatchGatherSSDQCOM": _UniformOperands(WINDOW, (0, 2, 4)),
    }
)


def check_push_constants(cx: Context, variable: Instruction) -> None:
    if not should_check(cx, PUSH_CONSTANT):
        return
    role = "this index into an array of push constants"
    for chain in derived_from(cx.module, variable):
        if chain.opcode not in CHAINS:
            continue
        for composite, index in chain_steps(chain):
            if index.is_constant or not composite.is_array:
                continue
            for execution in executions(cx.module, chain):
                if _report(
                    cx, PUSH_CONSTANT, execution, execution.values(index), variation.SUBGROUP, role
                ):
                    return


@checks_capability(
    Capability.TextureSampleWeightedQCOM,
    Capability.TextureBoxFilterQCOM,
    Capability.TextureBlockMatchQCOM,
    Capability.TextureBlockMatch2QCOM,
)
def image_processing_is_uniform(cx: Context, module: Module) -> None:
    for inst in module.all(*_IMAGE_PROCESSING):
        rule, positions = _IMAGE_PROCESSING[inst.opcode]
        if not should_check(cx, rule):
            continue
        for execution in executions(module, inst):
            for position in positions:
                operand = inst.refs[position]
                values = execution.values(operand)
                if operand.type.opcode in opcodes.HANDLES:
                    values = _descriptor_indices(values)
                role = f"the {inst.operand_name(position)} of {inst.opname}"
                if _report(cx, rule, execution, values, variation.QUAD, role):
                    break


def _descriptor_indices(handles: list[Value]) -> list[Value]:
    parts = [part for handle in handles for part in backward_slice(handle) or ()]
    return [index for part in parts if part.kind == nodes.READ for index in part.operands]


def _report(
    cx: Context, rule: Rule, execution: Execution, values: list[Value], scope: int, role: str
) -> bool:
    """Reports the first value that is known to diverge, and returns whether there is one."""
    module, frame, inst = execution
    uniformity = uniformity_of(module, frame.entry, scope)
    for value in values:
        if uniformity.level(value) == variation.VARYING:
            chain = uniformity.chain(value)
            message = f"{role} depends on {source_name(chain)}, but must be uniform"
            notes = chain_notes(chain) + call_notes(frame)
            cx.report(rule, inst, message, related=notes, entry=frame.entry)
            return True
    return False
