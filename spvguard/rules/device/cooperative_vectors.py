"""Cooperative vectors and long vectors."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Final

from spvguard.analysis.constants.folding import default_count, default_value
from spvguard.engine.registry import checks_device
from spvguard.engine.rule import Rule
from spvguard.rules.device.component_types import component_names, interpretation_name
from spvguard.rules.device.needs import (
    FEATURES,
    LIMITS,
    Needs,
    by_stage,
    default_integer,
    stages_using,
)
from spvguard.rules.device.requirements import PropertyTest, Within
from spvguard.spirv import opcodes
from spvguard.spirv.enums import (
    Capability,
    ComponentType,
    CooperativeVectorMatrixLayout,
    Op,
    StorageClass,
)
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module

LONG_LENGTH: Final = LIMITS.rule(
    "device-vector-length",
    "A long or cooperative vector has no more components than the device's limit for its kind.",
    "12296",
)
COOPERATIVE_LENGTH: Final = LONG_LENGTH.tagged("10094")
COMPONENT: Final = LIMITS.rule(
    "device-vector-types",
    "Cooperative vectors, and their products with matrices, have types that the device lists. "
    "This is judged only where the profile gives that list.",
    "10095",
    fix="Choose a combination of types that the device lists.",
)
PRODUCT: Final = COMPONENT.tagged("10089")
STAGES: Final = FEATURES.rule(
    "device-vector-stage",
    "Cooperative vectors are used only in the stages of cooperativeVectorSupportedStages.",
    "10091",
)
SUM: Final = FEATURES.rule(
    "device-vector-training",
    "Training instructions accumulate into a storage buffer, in 16- or 32-bit floats as far as the "
    "device supports them. An outer product takes 16-bit floats and the TrainingOptimalNV layout.",
    "10092",
)
OUTER_PRODUCT: Final = SUM.tagged("10093")

_LIST: Final = "VkCooperativeVectorPropertiesNV"
_TRAINING: Final = "cooperativeVectorTraining"
_OPERATIONS: Final = opcodes.named(
    "CooperativeVectorLoadNV CooperativeVectorStoreNV CooperativeVectorMatrixMulNV "
    "CooperativeVectorMatrixMulAddNV CooperativeVectorReduceSumAccumulateNV "
    "CooperativeVectorOuterProductAccumulateNV"
)
_BUFFERS: Final = (StorageClass.StorageBuffer, StorageClass.PhysicalStorageBuffer)
_WIDTHS: Final[dict[int | None, int]] = {ComponentType.Float16NV: 16, ComponentType.Float32NV: 32}


@checks_device(Capability.LongVectorEXT, Capability.CooperativeVectorNV)
def long_and_cooperative_vectors(needs: Needs, module: Module) -> None:
    is_long = module.has(Capability.LongVectorEXT)
    for type in module.types:
        if type.is_vector and type not in module.broken:
            _type(needs, type, is_long)
    # Long and cooperative vectors share one type, so with both only the instructions count.
    users = list(by_stage(needs.all(_OPERATIONS)))
    if not is_long:
        users += stages_using(needs, Op.TypeVectorIdEXT)
    for inst, entry in users:
        key = "cooperativeVectorSupportedStages"
        needs.stage_in(STAGES, inst, "a cooperative vector", key, entry)
    for inst in module.all(Op.CooperativeVectorMatrixMulNV, Op.CooperativeVectorMatrixMulAddNV):
        _product(needs, inst)
    for inst in module.all(Op.CooperativeVectorReduceSumAccumulateNV):
        component = inst.ref(2).type.component
        _accumulation(needs, SUM, inst, component.width if component.is_float else 0)
    for inst in module.all(Op.CooperativeVectorOuterProductAccumulateNV):
        _outer_product(needs, inst)


def _type(needs: Needs, type: Type, is_long: bool) -> None:
    count = default_count(needs.module, type)
    what = f"a vector has {count} components"
    if is_long:
        needs.within(LONG_LENGTH, type, what, Within("maxVectorComponents", count))
    elif type.opcode == Op.TypeVectorIdEXT:
        needs.within(
            COOPERATIVE_LENGTH, type, what, Within("maxCooperativeVectorComponents", count)
        )
        names = component_names(type.component)
        limit = PropertyTest(
            _LIST, lambda rows: any(n in row.values() for row in rows for n in names)
        )
        message = f"a cooperative vector holds {type.component}, which the device must support"
        needs.add(COMPONENT, type, message, limit)


def _product(needs: Needs, inst: Instruction) -> None:
    module, operands = needs.module, inst.refs
    has_bias = inst.opcode == Op.CooperativeVectorMatrixMulAddNV
    positions = {"inputInterpretation": 1, "matrixInterpretation": 4}
    if has_bias:
        positions["biasInterpretation"] = 7
    transposed = default_value(module, operands[11 if has_bias else 8]) is True

    def fits(row: Mapping[str, Any]) -> bool:
        return (
            row["inputType"] in component_names(operands[0].type.component)
            and row["resultType"] in component_names(inst.type.component)
            and (row["transpose"] or not transposed)
            and all(
                interpretation_name(default_integer(module, operands[position]))
                in (None, row[member])
                for member, position in positions.items()
            )
        )

    message = f"{inst.opname} needs the device to support its combination of types"
    needs.add(PRODUCT, inst, message, PropertyTest(_LIST, lambda rows: any(map(fits, rows))))


def _outer_product(needs: Needs, inst: Instruction) -> None:
    _, _, left, right, layout, interpretation, *_ = inst.refs
    training = CooperativeVectorMatrixLayout.TrainingOptimalNV
    value = default_integer(needs.module, interpretation)
    if not all(
        operand.type.component.is_float and operand.type.width == 16 for operand in (left, right)
    ):
        message = f"{inst.opname} takes 16-bit floats, not {left.type} and {right.type}"
        needs.never(OUTER_PRODUCT, inst, message, _TRAINING)
    elif default_integer(needs.module, layout) not in (None, training):
        message = f"{inst.opname} takes the layout TrainingOptimalNV ({training}), not {layout}"
        needs.never(OUTER_PRODUCT, inst, message, _TRAINING)
    elif value is not None:
        _accumulation(needs, OUTER_PRODUCT, inst, _WIDTHS.get(value, 0))


def _accumulation(needs: Needs, rule: Rule, inst: Instruction, width: int) -> None:
    pointer = inst.ref(0)
    if pointer.type.storage not in _BUFFERS:
        message = f"{inst.opname} accumulates into {pointer}, which is not in a storage buffer"
        needs.never(rule, inst, message, _TRAINING)
    elif width not in _WIDTHS.values():
        message = f"{inst.opname} accumulates only 16- and 32-bit floats"
        needs.never(rule, inst, message, _TRAINING)
    else:
        option = f"cooperativeVectorTrainingFloat{width}Accumulation="
        needs.any_of(rule, inst, f"{inst.opname} in {width}-bit floats", option)
