"""The types and constituents of constants, and the operations of OpSpecConstantOp."""

from collections.abc import Sequence
from typing import Final

from spvguard.engine import registry
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.wording import defined_here
from spvguard.model.diagnostic import WARNING
from spvguard.rules.shared.remedies import compile_for
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Capability, Op, StorageClass
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module

_CONSTANTS: Final = Topic(
    "constants",
    why="A driver folds constants as it compiles, and reads as many constituents as their type "
    "has.",
    link=f"{SPIRV_SPEC}#_constant_creation_instructions",
)

TYPE: Final = _CONSTANTS.rule(
    "constant-type",
    "The result type of a constant must suit its instruction: OpConstantTrue needs bool, "
    "OpConstantComposite a composite, and so on.",
)
COUNT: Final = _CONSTANTS.rule(
    "constant-part-count",
    "A composite constant must have exactly as many constituents as its type, and a data constant "
    "exactly as many words.",
)
ARRAY_COUNT: Final = _CONSTANTS.rule(
    "constant-array-length",
    "An array constant must have as many elements as its type, even if the length is not a 32-bit "
    "integer. Other validators do not check this.",
    severity=WARNING,
)
PART_TYPE: Final = _CONSTANTS.rule(
    "constant-part-type",
    "Each constituent of a constant must have the type of the member, element or component that it "
    "fills.",
)
OPERAND: Final = _CONSTANTS.rule(
    "constant-operand",
    "The constituents of a constant must be constants or OpUndef. Only a specialization constant "
    "can have specialization constants as constituents.",
)
OPERATION: Final = _CONSTANTS.rule(
    "constant-operation",
    "Only kernels can use float arithmetic, float conversions and pointer operations in "
    "OpSpecConstantOp. Shaders can use UConvert there from SPIR-V 1.4 on.",
    fix="Compute the value in the shader's body, or make it a specialization constant of its own.",
)

_NULLABLE: Final = opcodes.named(
    "TypeBool TypeInt TypeFloat TypeEvent TypeDeviceEvent TypeReserveId TypeQueue"
)
_KERNEL_OPERATIONS: Final = opcodes.ACCESS_CHAINS | opcodes.named(
    "ConvertFToS ConvertSToF ConvertFToU ConvertUToF ConvertPtrToU ConvertUToPtr GenericCastToPtr "
    "PtrCastToGeneric Bitcast FNegate FAdd FSub FMul FDiv FRem FMod"
)


def _reject_type(cx: Context, inst: Instruction, expected: str) -> None:
    message = f"the type of {inst.opname} is {inst.type}, but must be {expected}"
    cx.reject(TYPE, inst, message, related=defined_here(inst.type))


@checks(Op.ConstantTrue, Op.ConstantFalse, Op.SpecConstantTrue, Op.SpecConstantFalse)
def boolean(cx: Context, inst: Instruction) -> None:
    if not inst.type.is_bool:
        _reject_type(cx, inst, "bool")


@checks(Op.ConstantSampler)
def sampler(cx: Context, inst: Instruction) -> None:
    if inst.type.opcode != Op.TypeSampler:
        _reject_type(cx, inst, "a sampler")


@checks(Op.ConstantFunctionPointerINTEL)
def function_pointer(cx: Context, inst: Instruction) -> None:
    function = inst.refs[0]
    if function.opcode != Op.Function:
        cx.reject(
            OPERAND, inst, f"{inst.opname} needs a function, but {function} is an {function.opname}"
        )
    elif inst.type.pointee is not function.ref(1):
        _reject_type(cx, inst, f"a pointer to the type of {function}")


@checks(Op.ConstantNull)
def null(cx: Context, inst: Instruction) -> None:
    if not inst.type.is_scalar and inst.type not in cx.module.fact(_nullable_types):
        _reject_type(cx, inst, "a type that has a null value")


def _nullable_types(module: Module) -> set[Type]:
    nullable = {
        type
        for type in module.types
        if type.opcode in _NULLABLE
        or (type.is_pointer and type.storage != StorageClass.PhysicalStorageBuffer)
    }
    for type in module.types:
        if _is_composite(type) and nullable.issuperset(_part_types(type)):
            nullable.add(type)
    return nullable


def _is_composite(type: Type) -> bool:
    """Whether a constant of this type can be built from constituents."""
    if type.opcode == Op.TypeTensorARM:
        return len(type.operands) == 3
    is_numeric = type.is_vector or type.is_matrix or type.is_cooperative_matrix
    return is_numeric or type.is_struct or type.opcode == Op.TypeArray


def _part_types(type: Type) -> Sequence[Type]:
    return type.members if type.is_struct else [type.element]


@checks(Op.ConstantComposite, Op.SpecConstantComposite, *opcodes.REPLICATES)
def composite(cx: Context, inst: Instruction) -> None:
    type, parts = inst.type, inst.refs
    if not (_is_composite(type) or type.is_array):
        # A tensor of unknown shape has nothing to compare the constituents with.
        if type.opcode != Op.TypeTensorARM:
            _reject_type(cx, inst, "a composite")
        return
    is_replicated = inst.opcode in opcodes.REPLICATES
    count = _part_count(type)
    if not is_replicated and count is not None and len(parts) != count:
        message = f"{type} takes {count} constituent(s), but {inst.opname} has {len(parts)}"
        if not type.is_array or type.refs[1].type.width == 32:
            cx.reject(COUNT, inst, message)
            return
        cx.report(ARRAY_COUNT, inst, message)
    if is_replicated and type.is_struct:
        parts = parts * len(type.members)
    for position, part in enumerate(parts):
        if part.opcode not in opcodes.CONSTANTS or part.opcode in opcodes.SPEC_CONSTANTS:
            _check_constituent(cx, inst, part)
        expected = _mismatch(type, position, part.type)
        if expected:
            message = f"constituent {position} of {type} must be {expected}, but is {part.type}"
            cx.reject(PART_TYPE, inst, message, related=defined_here(part))
            return


def _check_constituent(cx: Context, inst: Instruction, part: Instruction) -> None:
    if part.opcode not in opcodes.UNDEFINED and not (part.is_constant and inst.is_spec_constant):
        message = f"{inst.opname} cannot have the constituent {part}, which is an {part.opname}"
        cx.reject(OPERAND, inst, message, related=defined_here(part))


def _part_count(type: Type) -> int | None:
    """The number of constituents; None if it is a specialization constant."""
    if type.is_struct:
        return len(type.members)
    if type.is_cooperative_matrix:
        return 1
    if type.opcode == Op.TypeTensorARM:
        return next(iter(_shape(type)), None)
    return type.count or None


def _shape(tensor: Type) -> list[int | None]:
    shape = tensor.refs[2] if len(tensor.operands) == 3 else tensor
    is_listed = shape.opcode in (Op.ConstantComposite, Op.SpecConstantComposite)
    return [operand.int_value for operand in shape.refs] if is_listed else []


def _mismatch(type: Type, position: int, found: Type) -> str:
    """The type that a constituent must have, as text; "" if `found` is that type."""
    if type.opcode != Op.TypeTensorARM or type.refs[1].int_value == 1:
        expected = type.members[position] if type.is_struct else type.element
        return "" if found is expected else str(expected)
    rank = type.refs[1].int_value
    if rank is None:
        return ""
    if found.opcode == Op.TypeTensorARM and found.element is type.element:
        sizes = zip(_shape(type)[1:], _shape(found), strict=False)
        ranks = [operand.int_value for operand in found.refs[1:2]]
        if ranks in ([], [None], [rank - 1]) and all(None in p or p[0] == p[1] for p in sizes):
            return ""
    return f"a tensor of {type.element} with the {rank - 1} inner dimension(s) of that type"


@checks(Op.ConstantDataKHR, Op.SpecConstantDataKHR)
def data(cx: Context, inst: Instruction) -> None:
    type, words = inst.type, len(inst.operands)
    if type.opcode != Op.TypeArray or not type.element.is_int:
        _reject_type(cx, inst, "an array of integers")
        return
    needed = (type.count * type.element.width + 31) // 32
    if not words or (needed and words != needed):
        message = f"{type} takes {needed or 'at least 1'} word(s), but {inst.opname} has {words}"
        cx.reject(COUNT, inst, message)


@checks(Op.SpecConstantOp)
def operation(cx: Context, inst: Instruction) -> None:
    opcode = inst.literal(0)
    if needed := _needed_for(cx.module, opcode):
        message = f"{grammar.opcode_name(opcode)} in OpSpecConstantOp needs {needed}"
        help = compile_for(cx.module, (1, 4)) if opcode == Op.UConvert else ""
        cx.report(OPERATION, inst, message, help)
        return
    if opcode in opcodes.ACCESS_CHAINS:
        return  # spirv-val accepts any constant address, whatever its indices
    # The operation obeys the rules of the instruction that it is named after.
    inner = Instruction(grammar.INSTRUCTIONS[opcode], inst.index, inst.offset, inst.id, inst.type)
    inner.set_operands(inst.operands[1:], inst.kinds[1:])
    inner.name = inst.name
    # If a check rejects the operation, it also rejects everything that uses the constant.
    inner.users = inst.users
    for check in registry.checks_of(("core", "extensions"))[opcode]:
        if inner not in cx.broken:
            check(cx, inner)
    if inner in cx.broken:
        cx.module.invalidate(inst)


def _needed_for(module: Module, opcode: int) -> str:
    """What the module would need in order to use this operation in a constant; "" if nothing."""
    if opcode == Op.QuantizeToF16:
        return "" if module.has(Capability.Shader) else "the capability Shader"
    if module.has(Capability.Kernel):
        return ""
    if opcode == Op.UConvert:
        is_enabled = module.version >= (1, 4) or "SPV_AMD_gpu_shader_int16" in module.extensions
        return "" if is_enabled else "SPIR-V 1.4 or the capability Kernel"
    return "the capability Kernel" if opcode in _KERNEL_OPERATIONS else ""
