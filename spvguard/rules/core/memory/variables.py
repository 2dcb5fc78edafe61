"""Variables: their type, their storage class and their initializer."""

from typing import Final

from spvguard.analysis import pointers
from spvguard.analysis.types import small_numbers
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.wording import capability_name, storage_name
from spvguard.model import options
from spvguard.rules.shared.remedies import declare
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Decoration, Op, StorageClass
from spvguard.spirv.instruction import NO_TYPE, Instruction, Type, type_mask
from spvguard.spirv.module import Module
from spvguard.spirv.storage_classes import INPUT_OUTPUT

_VARIABLES: Final = Topic(
    "variables",
    why="The storage class decides where a driver puts a variable, and each class supports only "
    "some types.",
    link=f"{SPIRV_SPEC}#OpVariable",
)

TYPE: Final = _VARIABLES.rule(
    "variable-type",
    "The result of OpVariable must be a typed pointer, and that of OpUntypedVariableKHR an untyped "
    "one. An untyped variable in Function, Private or Workgroup storage needs a data type.",
)
STORAGE: Final = _VARIABLES.rule(
    "variable-storage-class",
    "A variable's storage class must match its pointer type. It must be Function inside a function "
    "and anything else outside, and can never be Generic or PhysicalStorageBuffer.",
)
INITIALIZER: Final = _VARIABLES.rule(
    "variable-initializer",
    "An initializer must be a constant or a global variable, and must have the variable's data "
    "type.",
)
INITIALIZED_STORAGE: Final = _VARIABLES.rule(
    "variable-initializer-storage",
    "Inputs and task payloads get their values from another stage, and cannot have an initializer.",
    fix="Remove the initializer.",
)
VULKAN_INITIALIZED_STORAGE: Final = INITIALIZED_STORAGE.tagged(
    "04651",
    "In Vulkan, only Output, Private, Function and Workgroup variables can have an initializer.",
)
WORKGROUP_INITIALIZER: Final = INITIALIZED_STORAGE.tagged(
    "04734", "In Vulkan, the initializer of a Workgroup variable must be OpConstantNull."
)
BOOL: Final = _VARIABLES.rule(
    "variable-bool",
    "A bool has no defined size or bit pattern, so it cannot be in memory that the application can "
    "access.",
    fix="Keep the value in an integer, and compare that with zero.",
)
INTERFACE_BOOL: Final = BOOL.tagged("07290", "Only built-in inputs and outputs can be bools.")
HOLDS_POINTER: Final = _VARIABLES.rule(
    "variable-holds-pointer",
    "A variable can contain a logical pointer only with a variable pointers capability, and only "
    "in Function or Private storage.",
    fix="Let the optimizer legalize the module, which removes such variables from HLSL output.",
)
COOPERATIVE: Final = _VARIABLES.rule(
    "variable-cooperative",
    "Cooperative matrices and vectors can be only in Function or Private storage.",
    fix="Keep the data in a plain array, and use the cooperative load and store instructions.",
)
SMALL_NUMBER: Final = _VARIABLES.rule(
    "variable-small-number",
    "An 8- or 16-bit number in a variable needs the arithmetic capability for its type, or the "
    "storage capability for that storage class.",
    fix="Enable the matching 8- or 16-bit extension in the shader, or use a 32-bit type.",
)

_LOCAL: Final = (StorageClass.Function, StorageClass.Private)
_ALLOCATED: Final = (*_LOCAL, StorageClass.Workgroup)
_MAY_HOLD_BOOLS: Final = (
    *_ALLOCATED,
    StorageClass.CrossWorkgroup,
    StorageClass.UniformConstant,
    StorageClass.RayPayloadKHR,
    StorageClass.IncomingRayPayloadKHR,
    StorageClass.HitAttributeKHR,
    StorageClass.CallableDataKHR,
    StorageClass.IncomingCallableDataKHR,
    StorageClass.TaskPayloadWorkgroupEXT,
    StorageClass.HitObjectAttributeNV,
    StorageClass.HitObjectAttributeEXT,
    StorageClass.NodePayloadAMDX,
)
_COOPERATIVE: Final = opcodes.named(
    "TypeCooperativeMatrixKHR TypeCooperativeMatrixNV TypeVectorIdEXT"
)
_COOPERATIVE_MASK: Final = type_mask(_COOPERATIVE)
_BOOL_MASK: Final = type_mask([Op.TypeBool])
_POINTER_MASK: Final = type_mask(opcodes.POINTERS)


@checks(*opcodes.VARIABLES)
def variable(cx: Context, inst: Instruction) -> None:
    held, storage = inst.type.pointee, inst.type.storage
    if held is NO_TYPE or inst.opcode != Op.Variable:
        if not _has_valid_type(cx, inst):
            return
        held = pointers.data_type(inst)
    if len(inst.operands) > 1 and (initializer := pointers.initializer_of(inst)):
        _check_initializer(cx, inst, initializer, held)
    is_local = inst.function is not None and storage == inst.operands[0] == StorageClass.Function
    if not (is_local or _has_valid_storage(cx, inst)):
        return
    if held.width >= 32 and (is_local or not held.held_mask & _COOPERATIVE_MASK):
        return
    if held.held_mask & _BOOL_MASK and storage not in _MAY_HOLD_BOOLS:
        _check_bool(cx, inst, held)
    if held.held_mask & _POINTER_MASK:
        _check_held_pointer(cx, inst, held)
    if held.held_mask & _COOPERATIVE_MASK and storage not in _LOCAL:
        _check_cooperative(cx, inst, held)
    _check_small_numbers(cx, inst, held)


def _has_valid_type(cx: Context, inst: Instruction) -> bool:
    is_typed = inst.opcode == Op.Variable
    if inst.type.opcode != (Op.TypePointer if is_typed else Op.TypeUntypedPointerKHR):
        wanted = "a typed" if is_typed else "an untyped"
        problem = f"the result of {inst.opname} is {inst.type}, but must be {wanted} pointer"
    elif is_typed or pointers.data_type(inst) is not NO_TYPE:
        return True
    elif len(inst.operands) > 1:
        problem = f"the data type of {inst} must be a type, but is {inst.ref(1)}"
    elif inst.literal(0) in _ALLOCATED and not cx.vulkan:
        problem = f"the {storage_name(inst.literal(0))} variable {inst} needs a Data Type operand"
    else:
        return True
    cx.reject(TYPE, inst, problem)
    return False


def _has_valid_storage(cx: Context, inst: Instruction) -> bool:
    storage = inst.literal(0)
    if storage in (StorageClass.Generic, StorageClass.PhysicalStorageBuffer):
        problem = "is only for pointers, not for variables"
    elif storage == StorageClass.Function and inst.function is None:
        problem = "is only for variables inside a function"
    elif storage != StorageClass.Function and inst.function is not None:
        problem = "is only for variables outside functions"
    elif storage != inst.type.storage:
        problem = f"differs from the storage class of its type, {inst.type}"
    else:
        return True
    cx.report(
        STORAGE, inst, f"{inst} has the storage class {storage_name(storage)}, which {problem}"
    )
    return False


def _check_initializer(cx: Context, inst: Instruction, value: Instruction, held: Type) -> None:
    storage = inst.literal(0)
    is_global = value.opcode in opcodes.VARIABLES and value.function is None
    if not (value.is_constant or is_global):
        rule, problem = INITIALIZER, "is neither a constant nor a global variable"
    elif value.type is not held:
        rule, problem = INITIALIZER, f"is {value.type}, but the variable's data type is {held}"
    elif cx.vulkan and storage == StorageClass.Workgroup and value.opcode != Op.ConstantNull:
        rule, problem = WORKGROUP_INITIALIZER, "must be an OpConstantNull in Workgroup storage"
    elif cx.vulkan and storage not in _ALLOCATED and storage != StorageClass.Output:
        rule, problem = (
            VULKAN_INITIALIZED_STORAGE,
            f"is not allowed in {storage_name(storage)} storage",
        )
    elif storage in (StorageClass.Input, StorageClass.TaskPayloadWorkgroupEXT):
        rule, problem = INITIALIZED_STORAGE, f"is not allowed in {storage_name(storage)} storage"
    else:
        return
    cx.report(rule, inst, f"the initializer {value} of {inst} {problem}")


def _check_bool(cx: Context, inst: Instruction, held: Type) -> None:
    storage = storage_name(inst.type.storage)
    if inst.type.storage not in INPUT_OUTPUT:
        cx.report(BOOL, inst, f"{inst} contains a bool, which is not allowed in {storage} storage")
    elif not inst.decoration(Decoration.BuiltIn) and held in cx.module.fact(_with_user_bools):
        cx.report(
            INTERFACE_BOOL,
            inst,
            f"the {storage} variable {inst} contains a bool, but is not a built-in",
        )


def _with_user_bools(module: Module) -> set[Type]:
    """The types that hold a bool outside a block of built-ins."""
    found: set[Type] = set()
    for type in module.types:
        holds_one = type.is_bool or type.element in found or not found.isdisjoint(type.members)
        if holds_one and all(
            decoration.kind != Decoration.BuiltIn for decoration in type.decorations
        ):
            found.add(type)
    return found


def _check_held_pointer(cx: Context, inst: Instruction, held: Type) -> None:
    pointer = cx.module.fact(_logical_pointers_held).get(held)
    if pointer is None or cx.allows(options.RELAX_LOGICAL_POINTER):
        return
    capability = pointers.VARIABLE_POINTER_CAPABILITY.get(pointer.storage)
    if capability is None:
        problem = "only pointers to StorageBuffer or Workgroup storage can be stored in a variable"
    elif not cx.module.has(capability):
        problem = f"that needs the {capability_name(capability)} capability"
    elif inst.type.storage not in _LOCAL:
        problem = "only a Function or Private variable can"
    else:
        return
    cx.report(HOLDS_POINTER, inst, f"{inst} contains the logical pointer {pointer}, but {problem}")


def _logical_pointers_held(module: Module) -> dict[Type, Type]:
    """Maps each type to a logical pointer type that it is or contains, forbidden ones first."""
    found: dict[Type, Type] = {}
    for type in module.types:
        if pointers.is_logical(module, type):
            found[type] = type
        elif inner := [found[part] for part in (type.element, *type.members) if part in found]:
            found[type] = min(inner, key=lambda pointer: pointers.may_vary(module, pointer.storage))
    return found


def _check_cooperative(cx: Context, inst: Instruction, held: Type) -> None:
    has_matrix = held.held_opcodes & _COOPERATIVE != {Op.TypeVectorIdEXT}
    if has_matrix or not cx.module.has(Capability.LongVectorEXT):
        what, storage = "matrix" if has_matrix else "vector", storage_name(inst.type.storage)
        message = f"{inst} contains a cooperative {what}, which is not allowed in {storage} storage"
        cx.report(COOPERATIVE, inst, message)


def _check_small_numbers(cx: Context, inst: Instruction, held: Type) -> None:
    storage = inst.type.storage
    for scalar in small_numbers.storage_only_in(cx.module, held):
        # The loop ends, since no cycle of pointers leads to a scalar.
        while held.is_pointer:
            storage, held = held.storage, held.pointee
        is_old_buffer = (
            storage == StorageClass.Uniform
            and held.without_arrays.decoration(Decoration.BufferBlock) is not None
        )
        acts_as = StorageClass.StorageBuffer if is_old_buffer else storage
        capability = small_numbers.STORAGE_CAPABILITY.get((scalar.width, acts_as))
        if capability not in cx.module.capabilities:
            needed = capability or small_numbers.arithmetic_capability(scalar)
            message = (
                f"{inst} has {scalar} in {storage_name(storage)} storage, which needs the "
                f"{capability_name(needed)} capability"
            )
            cx.report(SMALL_NUMBER, inst, message, declare(needed))
            return
