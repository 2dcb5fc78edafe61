"""Where a pointer comes from and leads to, and which variables an entry point uses."""

from typing import Final

from spvguard.analysis.types.layout import is_block
from spvguard.spirv import opcodes
from spvguard.spirv.enums import AddressingModel, Capability, Op, StorageClass
from spvguard.spirv.instruction import NO_TYPE, Instruction, Refs, Type
from spvguard.spirv.module import EntryPoint, Function, Module

#: The access chains whose first index steps over whole objects, as in pointer arithmetic.
ELEMENT_CHAINS: Final = opcodes.named(
    "PtrAccessChain InBoundsPtrAccessChain UntypedPtrAccessChainKHR "
    "UntypedInBoundsPtrAccessChainKHR"
)
#: The instructions whose pointer result is a variable pointer.
CHOOSERS: Final = opcodes.named(
    "Select Phi FunctionCall PtrAccessChain UntypedPtrAccessChainKHR Load ConstantNull"
)
#: The storage classes that variable pointers can point to, with the capability for each.
VARIABLE_POINTER_CAPABILITY: Final[dict[int, int]] = {
    StorageClass.StorageBuffer: Capability.VariablePointersStorageBuffer,
    StorageClass.Workgroup: Capability.VariablePointers,
}
LOGICAL_MODELS: Final = (AddressingModel.Logical, AddressingModel.PhysicalStorageBuffer64)
#: The composites whose elements all have the same type.
INDEXABLE: Final = opcodes.named(
    "TypeVector TypeVectorIdEXT TypeMatrix TypeArray TypeRuntimeArray TypeCooperativeMatrixKHR "
    "TypeCooperativeMatrixNV TypeNodePayloadArrayAMDX"
)


def is_logical(module: Module, type: Type) -> bool:
    """Whether this is a logical pointer type, that is, one without a numeric address."""
    return (
        type.is_pointer
        and type.storage != StorageClass.PhysicalStorageBuffer
        and module.addressing_model in LOGICAL_MODELS
    )


def may_vary(module: Module, storage: int) -> bool:
    """Whether the module's capabilities allow variable pointers to this storage class."""
    return VARIABLE_POINTER_CAPABILITY.get(storage) in module.capabilities


def is_block_array(type: Type) -> bool:
    return type.is_array and is_block(type.element)


def indexed_type(composite: Type, index: Instruction) -> Type:
    """The part that an index of an access chain selects; NO_TYPE if it selects none."""
    if not index.type.is_int:
        return NO_TYPE
    if composite.is_struct:
        member = index.value
        if isinstance(member, int) and 0 <= member < len(composite.members):
            return composite.members[member]
        return NO_TYPE
    return composite.element if composite.opcode in INDEXABLE else NO_TYPE


def chain_start(chain: Instruction) -> tuple[Type, Refs]:
    """The type that an access chain starts from, and the indices that lead into it."""
    skipped = int(chain.opcode in ELEMENT_CHAINS)
    if chain.opcode in opcodes.TYPED_ACCESS_CHAINS:
        return chain.refs[0].type.pointee, chain.refs[1 + skipped :]
    return chain.type_ref(0), chain.refs[2 + skipped :]


def chain_steps(chain: Instruction) -> list[tuple[Type, Instruction]]:
    """Each composite that an access chain enters, with the index into it."""
    reached, indices = chain_start(chain)
    steps = []
    for index in indices:
        steps.append((reached, index))
        reached = indexed_type(reached, index)
    return steps


def derived_from(module: Module, origin: Instruction) -> list[Instruction]:
    """A pointer and all its access chains and copies, each after its base."""
    found = [origin]
    seen = {origin}
    for pointer in found:
        for user in pointer.users:
            if user not in seen and base_of(module, user) is pointer:
                seen.add(user)
                found.append(user)
    return found


def base_of(module: Module, pointer: Instruction) -> Instruction | None:
    """What an access chain or a copy is derived from; None for any other instruction."""
    if pointer in module.broken:
        return None
    if pointer.opcode in opcodes.TYPED_ACCESS_CHAINS or pointer.opcode == Op.CopyObject:
        return pointer.refs[0]
    return pointer.refs[1] if pointer.opcode in opcodes.UNTYPED_ACCESS_CHAINS else None


def root_of(module: Module, pointer: Instruction) -> Instruction:
    """The variable, parameter or other origin behind all access chains and copies."""
    return module.fact(_roots).get(pointer, pointer)


def _roots(module: Module) -> dict[Instruction, Instruction]:
    roots: dict[Instruction, Instruction] = {}
    for inst in module.all(Op.CopyObject, *opcodes.ACCESS_CHAINS):
        if base := base_of(module, inst):
            roots[inst] = roots.get(base, base)
    return roots


def data_type(variable: Instruction) -> Type:
    """The type stored in a variable; NO_TYPE for an untyped variable without a data type."""
    if variable.opcode == Op.UntypedVariableKHR and len(variable.operands) > 1:
        return variable.type_ref(1)
    return variable.type.pointee


def initializer_of(variable: Instruction) -> Instruction | None:
    return variable.optional_ref(1 if variable.opcode == Op.Variable else 2)


def used_globals(module: Module, entry: EntryPoint) -> dict[Instruction, Instruction]:
    """The global variables that an entry point uses statically, each with one use."""
    by_function = module.fact(_globals_by_function)
    used: dict[Instruction, Instruction] = {}
    for function in reversed(entry.functions):
        if own := by_function.get(function):
            used.update(own)
    return used


def _globals_by_function(module: Module) -> dict[Function, dict[Instruction, Instruction]]:
    found: dict[Function, dict[Instruction, Instruction]] = {}
    for variable in module.globals:
        latest = None
        for user in variable.users:
            function = user.function
            if function is None or function is latest or user.is_non_semantic:
                continue
            latest = function
            if variable not in module.broken:
                found.setdefault(function, {}).setdefault(variable, user)
    return found
