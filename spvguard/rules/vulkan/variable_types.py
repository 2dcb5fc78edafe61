"""Types that a variable cannot hold because its memory has, or lacks, an explicit layout."""

from typing import Final

from spvguard.analysis.interface.heaps import heap_of
from spvguard.analysis.pointers import data_type
from spvguard.analysis.types.nesting import holders
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_capability, checks_module
from spvguard.engine.wording import applied_here, defined_here, storage_name, target_name
from spvguard.rules.vulkan.layout import LAYOUT
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Decoration, Op, StorageClass
from spvguard.spirv.instruction import Annotation, Instruction, Type
from spvguard.spirv.module import Module

FORBIDDEN: Final = LAYOUT.rule(
    "layout-forbidden",
    "The driver lays out descriptors, Workgroup variables that are not blocks and, from SPIR-V "
    "1.5, Function and Private variables. Their types have no offsets, strides or Block.",
    "10684",
    fix="Rebuild with a current compiler: older ones reuse a buffer's types for other variables.",
)
SPECIALIZED_VECTOR: Final = LAYOUT.rule(
    "layout-specialized-vector",
    "A vector whose length is a specialization constant is not part of a block.",
    "12294",
    fix="Give the vector a constant length, or use an array.",
)

_LAYOUT_DECORATIONS: Final = frozenset(
    [
        Decoration.Block,
        Decoration.BufferBlock,
        Decoration.Offset,
        Decoration.OffsetIdEXT,
        Decoration.ArrayStride,
        Decoration.ArrayStrideIdEXT,
        Decoration.MatrixStride,
        Decoration.RowMajor,
        Decoration.ColMajor,
    ]
)
_AGGREGATES: Final = opcodes.ARRAYS | {Op.TypeStruct}
_BUFFERS: Final = (StorageClass.Uniform, StorageClass.StorageBuffer, StorageClass.PushConstant)


def _layout_holders(module: Module) -> dict[Type, Type]:
    return holders(module, lambda type: _layout_decoration(module, type))


def _layout_decoration(module: Module, type: Type) -> Annotation | None:
    if type.is_struct or type.is_array:
        for decoration in type.decorations:
            if decoration.kind in _LAYOUT_DECORATIONS and decoration.inst not in module.broken:
                return decoration
    return None


def _is_workgroup_block(variable: Instruction) -> bool:
    in_workgroup = variable.literal(0) == StorageClass.Workgroup
    return in_workgroup and bool(data_type(variable).without_arrays.decoration(Decoration.Block))


def _is_laid_out_by_driver(module: Module, variable: Instruction) -> bool:
    storage = variable.literal(0)
    if storage in (StorageClass.Function, StorageClass.Private):
        return module.version > (1, 4)
    if storage == StorageClass.Workgroup:
        return not _is_workgroup_block(variable)
    return storage == StorageClass.UniformConstant and not heap_of(variable)


@checks_module
def forbidden_layout(cx: Context, module: Module) -> None:
    reported = set()
    for variable in module.all(Op.Variable, Op.UntypedVariableKHR):
        if variable.type.pointee.width or not _is_laid_out_by_driver(module, variable):
            continue
        held = data_type(variable)
        if held.held_opcodes.isdisjoint(_AGGREGATES):
            continue
        type = module.fact(_layout_holders).get(held)
        if type is None or type in reported:
            continue
        if found := _layout_decoration(module, type):
            reported.add(type)
            storage = storage_name(variable.literal(0))
            what = f"the {storage} variable {variable} cannot have an explicit layout"
            message = f"{what}, but {target_name(type, found.member)} in it has {found}"
            cx.report(FORBIDDEN, variable, message, related=applied_here(found))


def _is_specialized_vector(type: Type) -> bool:
    return type.opcode == Op.TypeVectorIdEXT and type.ref(1).is_spec_constant


@checks_capability(Capability.LongVectorEXT, Capability.CooperativeVectorNV)
def specialized_vector(cx: Context, module: Module) -> None:
    vectors = module.fact_for(holders, _is_specialized_vector)
    for variable in module.globals:
        vector = vectors.get(data_type(variable))
        if vector and (variable.literal(0) in _BUFFERS or _is_workgroup_block(variable)):
            message = (
                f"the block {variable} holds {vector}, whose length is a specialization constant"
            )
            cx.report(SPECIALIZED_VECTOR, variable, message, related=defined_here(vector))
