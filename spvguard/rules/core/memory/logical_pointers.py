"""Which instructions can produce and use logical pointers."""

from typing import Final

from spvguard.analysis import pointers
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_module
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.wording import defined_here
from spvguard.model import options
from spvguard.rules.shared.remedies import declare
from spvguard.spirv import opcodes
from spvguard.spirv.enums import AddressingModel, Capability, Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

_LOGICAL: Final = Topic(
    "logical pointers",
    why="A logical pointer has no run-time value: the driver must resolve it while compiling.",
    link=f"{SPIRV_SPEC}#_universal_validation_rules",
    fix="Choose between values or indices instead of pointers. For HLSL, let the optimizer "
    "legalize the module.",
)

RESULT: Final = _LOGICAL.rule(
    "pointer-logical-result",
    "A logical pointer must come from a variable, a parameter, an access chain or a copy. With a "
    "variable pointers capability it can also be selected, loaded, returned from a call or null.",
)
OPERAND: Final = _LOGICAL.rule(
    "pointer-logical-operand",
    "A logical pointer can only be used to access memory, be indexed, be copied or be passed to a "
    "function. With a variable pointers capability it can also be selected, compared and returned.",
)

_CHAINS: Final = opcodes.named(
    "AccessChain InBoundsAccessChain UntypedAccessChainKHR UntypedInBoundsAccessChainKHR "
    "RawAccessChainNV ImageTexelPointer UntypedImageTexelPointerEXT BufferPointerEXT CopyObject"
)
_YIELD: Final = (
    opcodes.VARIABLES
    | _CHAINS
    | opcodes.named("FunctionParameter AllocateNodePayloadsAMDX ConstantFunctionPointerINTEL")
)
_YIELD_VARIABLE: Final = pointers.CHOOSERS | {Op.Function}
_TAKE: Final = (
    opcodes.VARIABLES
    | opcodes.NAMES
    | opcodes.ANNOTATIONS
    | opcodes.EXTENDED
    | _CHAINS
    | opcodes.named(
        "Load Store FunctionCall CopyMemory CopyMemorySized ArrayLength UntypedArrayLengthKHR "
        "EntryPoint ConditionalEntryPointINTEL EmitMeshTasksEXT"
    )
)
#: Name prefixes of instructions that access memory, or opaque objects, through a pointer.
_TAKING_FAMILIES: Final = (
    "OpAtomic",
    "OpCooperativeMatrixLoad",
    "OpCooperativeMatrixStore",
    "OpCooperativeVector",
    "OpRayQuery",
    "OpHitObject",
    "OpReorderThreadWithHitObject",
    "OpTrace",
    "OpExecuteCallable",
    "OpEnqueueNodePayloads",
    "OpNodePayload",
    "OpFinishWritingNodePayload",
    "OpIsNodePayloadValid",
    "OpGraph",
    "OpPredicated",
)
_TAKE_VARIABLE: Final = opcodes.named(
    "Select Phi ReturnValue PtrAccessChain UntypedPtrAccessChainKHR PtrEqual PtrNotEqual PtrDiff"
)


@checks_module
def logical_pointers(cx: Context, module: Module) -> None:
    # Skip instructions with a finding: most already reject a pointer where they need a number.
    faulted = {finding.inst for finding in cx.findings}
    for pointer in module.instructions:
        if not pointer.type.is_pointer or (len(module.broken) and pointer in module.broken):
            continue
        # The tests for the commonest opcodes spare a look-up in a set.
        is_common = pointer.opcode in (Op.Variable, Op.AccessChain)
        if not (is_common or pointer.opcode in _YIELD or pointer in faulted):
            _check_origin(cx, pointer, faulted)
        for user in pointer.users:
            if user.opcode in (Op.Load, Op.Store, Op.AccessChain) or user.spec.describes:
                continue
            if user.opcode not in _TAKE and user not in faulted and pointer not in faulted:
                _check_use(cx, pointer, user, faulted)


def is_strictly_logical(cx: Context, pointer: Instruction) -> bool:
    is_logical = pointers.is_logical(cx.module, pointer.type)
    return is_logical and not cx.allows(options.RELAX_LOGICAL_POINTER)


def _help(pointer: Instruction, varies: bool) -> str:
    capability = pointers.VARIABLE_POINTER_CAPABILITY.get(pointer.type.storage)
    return declare(capability) if varies and capability else ""


def _check_origin(cx: Context, pointer: Instruction, faulted: set[Instruction | None]) -> None:
    module = cx.module
    varies = pointer.opcode in _YIELD_VARIABLE
    if varies and pointers.may_vary(module, pointer.type.storage):
        return
    if pointer.opcode != Op.Undef and is_strictly_logical(cx, pointer):
        faulted.add(pointer)
        message = (
            f"{pointer.opname} cannot produce a logical pointer, but its result is {pointer.type}"
        )
        cx.report(RESULT, pointer, message, help=_help(pointer, varies))
    elif module.addressing_model == AddressingModel.Logical and not (
        varies and module.has(Capability.VariablePointersStorageBuffer)
    ):
        # Such a pointer is tolerated as long as it is not dereferenced.
        for user in pointer.users:
            if user.opcode in (Op.Load, Op.Store) and user.refs[0] is pointer:
                message = (
                    f"{user.opname} cannot dereference a pointer that comes from {pointer.opname}"
                )
                cx.report(RESULT, user, message, related=defined_here(pointer))


def _check_use(
    cx: Context, pointer: Instruction, user: Instruction, faulted: set[Instruction | None]
) -> None:
    varies = user.opcode in _TAKE_VARIABLE
    if varies and pointers.may_vary(cx.module, pointer.type.storage):
        return
    if pointer.opcode == Op.Function or user.opname.startswith(_TAKING_FAMILIES):
        return
    if is_strictly_logical(cx, pointer):
        faulted.add(user)
        message = f"{user.opname} cannot take a logical pointer, but {pointer} is {pointer.type}"
        cx.report(
            OPERAND, user, message, help=_help(pointer, varies), related=defined_here(pointer)
        )
