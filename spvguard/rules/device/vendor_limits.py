"""Tile shading, tensors, work graphs, wait queues and hit objects."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.constants.folding import constant_value, default_count
from spvguard.analysis.flow.reachability import can_run
from spvguard.analysis.pointers import data_type, used_globals
from spvguard.analysis.types.layout import extent
from spvguard.engine.registry import checks_device
from spvguard.rules.device.image_processing import BLOCK_MATCHES
from spvguard.rules.device.needs import (
    FEATURES,
    LIMITS,
    Needs,
    default_integer,
    reached_from,
    stages_using,
)
from spvguard.rules.device.requirements import Within
from spvguard.spirv import opcodes
from spvguard.spirv.enums import (
    Capability,
    ExecutionMode,
    ExecutionModel,
    LoopControl,
    Op,
    StorageClass,
)
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import EntryPoint, Module

TILE_COMPUTE: Final = FEATURES.rule(
    "device-tile-shading",
    "Tile shading in compute shaders, in fragment shaders, with atomics and with image processing "
    "each needs its own feature.",
    "10698",
)
TILE_ATOMICS: Final = TILE_COMPUTE.tagged("10706")
TILE_PROCESSING: Final = TILE_COMPUTE.tagged("10712")
TILE_RATE: Final = LIMITS.rule(
    "device-tile-shading-rate", "A tile shading rate is within maxTileShadingRate.", "10702"
)
TENSOR_STAGES: Final = FEATURES.rule(
    "device-tensor-stage",
    "Tensors are used only in the stages of shaderTensorSupportedStages.",
    "09901",
)
TENSOR_ELEMENTS: Final = LIMITS.rule(
    "device-tensor-access",
    "One read or write of a tensor is within the device's limits on elements and on bytes.",
    "09903",
)
TENSOR_BYTES: Final = TENSOR_ELEMENTS.tagged("09904")
INPUT_PAYLOAD: Final = LIMITS.rule(
    "device-node-payload-size",
    "The payloads that a node takes and allocates fit maxExecutionGraphShaderPayloadSize, each "
    "alone and all together.",
    "09193",
)
OUTPUT_PAYLOAD: Final = INPUT_PAYLOAD.tagged("09194")
ALL_PAYLOADS: Final = INPUT_PAYLOAD.tagged("09195")
PAYLOAD_COUNT: Final = LIMITS.rule(
    "device-node-payload-count",
    "A node allocates no more payloads, and in no more places, than the device allows.",
    "09196",
)
OUTPUT_NODES: Final = PAYLOAD_COUNT.tagged("09197")
WAIT_QUEUES: Final = LIMITS.rule(
    "device-wait-queues", "A loop asks for at most maxShaderWaitQueues wait queues.", "12426"
)
RECORD_INDEX: Final = LIMITS.rule(
    "hit-object-record-index",
    "The shader binding table index given to a hit object is within the device's limit.",
    vuid="11888",
    fix="Use a smaller index, or raise the limit in the profile if the device allows it.",
)

_TILE_STAGES: Final = {
    ExecutionModel.GLCompute: (TILE_COMPUTE, "tileShading"),
    ExecutionModel.Fragment: (TILE_COMPUTE.tagged("10699"), "tileShadingFragmentStage"),
}
_TILE_RATE_RULES: Final = TILE_RATE, TILE_RATE.tagged("10703")
_TEXEL_POINTERS: Final = opcodes.named("ImageTexelPointer UntypedImageTexelPointerEXT")
_IMAGE_PROCESSING: Final = BLOCK_MATCHES | opcodes.named(
    "ImageSampleWeightedQCOM ImageBoxFilterQCOM"
)
_PAYLOAD_SIZE: Final = "maxExecutionGraphShaderPayloadSize"


@checks_device(Capability.MultipleWaitQueuesQCOM)
def wait_queues(needs: Needs, module: Module) -> None:
    for inst in module.all(Op.LoopMerge):
        count = inst.mask_literal(2, LoopControl.MultipleWaitQueuesQCOM)
        if count is not None:
            what = f"the loop asks for {count} wait queues"
            needs.within(WAIT_QUEUES, inst, what, Within("maxShaderWaitQueues", count))


@checks_device(Capability.ShaderInvocationReorderEXT)
def record_indices(needs: Needs, module: Module) -> None:
    for inst in module.all(Op.HitObjectSetShaderBindingTableRecordIndexEXT):
        index = constant_value(module, inst.ref(1))
        if isinstance(index, int) and can_run(module, inst):
            index &= 0xFFFFFFFF
            what = f"the hit object is given the record index {index}"
            limit = Within("maxShaderBindingTableRecordIndex", index)
            needs.within(RECORD_INDEX, inst, what, limit)


@checks_device(Capability.TileShadingQCOM)
def tile_shading(needs: Needs, module: Module) -> None:
    for entry in needs.entries:
        if entry.model in _TILE_STAGES:
            rule, feature = _TILE_STAGES[entry.model]
            needs.any_of(rule, entry.inst, f"tile shading in {entry}", feature, entry)
        if mode := entry.modes.get(ExecutionMode.TileShadingRateQCOM):
            rate = mode.literals(2)
            what = f"the tile shading rate of {entry} is {rate[0]} x {rate[1]}"
            for axis, rule in enumerate(_TILE_RATE_RULES):
                needs.within(
                    rule, mode, what, Within("maxTileShadingRate", rate[axis], axis), entry
                )
    for inst in needs.all(_TEXEL_POINTERS | _IMAGE_PROCESSING):
        if any(_is_tile_attachment(needs.module, operand) for operand in inst.refs):
            what = f"{inst.opname} on a tile attachment"
            if inst.opcode in _TEXEL_POINTERS:
                needs.any_of(TILE_ATOMICS, inst, what, "tileShadingAtomicOps")
            else:
                needs.any_of(TILE_PROCESSING, inst, what, "tileShadingImageProcessing")


def _is_tile_attachment(module: Module, operand: Instruction) -> bool:
    """Whether this is a pointer to a tile attachment, or an image loaded from one."""
    for step in (Op.SampledImage, Op.Load):
        if operand.opcode == step and operand not in module.broken:
            operand = operand.ref(0)
    return operand.type.storage == StorageClass.TileAttachmentQCOM


@checks_device(Capability.TensorsARM)
def tensors(needs: Needs, module: Module) -> None:
    for inst, entry in stages_using(needs, Op.TypeTensorARM):
        needs.stage_in(TENSOR_STAGES, inst, "a tensor", "shaderTensorSupportedStages", entry)
    for inst in module.all(Op.TensorReadARM, Op.TensorWriteARM):
        moved = inst.type if inst.opcode == Op.TensorReadARM else inst.ref(2).type
        count = default_count(module, moved)
        size = count * max(1, moved.without_arrays.width // 8)
        what = f"{inst.opname} moves {count} elements in {size} bytes"
        needs.within(TENSOR_ELEMENTS, inst, what, Within("maxTensorShaderAccessArrayLength", count))
        needs.within(TENSOR_BYTES, inst, what, Within("maxTensorShaderAccessSize", size))


@checks_device(Capability.ShaderEnqueueAMDX)
def work_graph_nodes(needs: Needs, module: Module) -> None:
    for entry in needs.entries:
        _node(needs, entry)


def _node(needs: Needs, entry: EntryPoint) -> None:
    module = needs.module
    used = used_globals(module, entry)
    inputs = [
        variable for variable in used if variable.type.storage == StorageClass.NodePayloadAMDX
    ]
    outputs = reached_from(entry, module.all(Op.AllocateNodePayloadsAMDX))
    total = 0
    for inst in inputs + outputs:
        size = _payload_size(module, data_type(inst))
        rule = OUTPUT_PAYLOAD if inst.function else INPUT_PAYLOAD
        what = f"a payload of {inst} takes {size} bytes"
        needs.within(rule, inst, what, Within(_PAYLOAD_SIZE, size), entry)
        total += size
    if len(inputs + outputs) > 1:
        what = f"the payloads of {entry} take {total} bytes"
        needs.within(ALL_PAYLOADS, entry.inst, what, Within(_PAYLOAD_SIZE, total), entry)
    count = sum([max(0, default_integer(module, inst.ref(1)) or 0) for inst in outputs])
    what = f"{entry} allocates {count} payloads"
    limit = Within("maxExecutionGraphShaderPayloadCount", count)
    needs.within(PAYLOAD_COUNT, entry.inst, what, limit, entry)
    what = f"{entry} allocates payloads in {len(outputs)} places"
    limit = Within("maxExecutionGraphShaderOutputNodes", len(outputs))
    needs.within(OUTPUT_NODES, entry.inst, what, limit, entry)


def _payload_size(module: Module, held: Type) -> int:
    return extent(module, held.element if held.opcode == Op.TypeNodePayloadArrayAMDX else held)
