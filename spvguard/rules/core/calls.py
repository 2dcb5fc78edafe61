"""Function calls: the callee's signature, and pointer arguments under logical addressing."""

from typing import Final

from spvguard.analysis.pointers import VARIABLE_POINTER_CAPABILITY, is_logical
from spvguard.analysis.types.matching import match_logically
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.wording import defined_here, storage_name
from spvguard.model.options import BEFORE_HLSL_LEGALIZATION, RELAX_LOGICAL_POINTER
from spvguard.rules.shared.remedies import declare
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Instruction, Refs, Type

_CALLS: Final = Topic(
    "calls",
    why="Drivers inline a call by substituting each argument for its parameter, without "
    "conversion.",
    link=f"{SPIRV_SPEC}#OpFunctionCall",
)

TARGET: Final = _CALLS.rule("call-target", "The callee of OpFunctionCall must be a function.")
SIGNATURE: Final = _CALLS.rule(
    "call-signature",
    "A call must have the function's return type, and one argument of the right type for each "
    "parameter.",
)
POINTER: Final = _CALLS.rule(
    "call-pointer-argument",
    "With logical addressing, a pointer argument must be a whole variable or a parameter, in "
    "UniformConstant, Function, Private, Workgroup or AtomicCounter storage. Variable pointers "
    "also allow StorageBuffer storage, and pointers into variables.",
    fix="Copy the value into a local variable and pass that, or have the optimizer inline the "
    "function. For HLSL, run the compiler's legalization passes.",
)

_PASSABLE: Final = frozenset(
    [
        StorageClass.UniformConstant,
        StorageClass.Function,
        StorageClass.Private,
        StorageClass.Workgroup,
        StorageClass.AtomicCounter,
        StorageClass.TileImageEXT,
    ]
)
_WHOLE_OBJECTS: Final = opcodes.VARIABLES | {Op.FunctionParameter}


@checks(Op.FunctionCall)
def call(cx: Context, inst: Instruction) -> None:
    callee, *arguments = inst.refs
    if callee.opcode != Op.Function:
        message = f"{callee} is an {callee.opname}, but only a function can be called"
        cx.report(TARGET, inst, message, related=defined_here(callee))
        return
    signature = callee.ref(1)
    if signature.opcode != Op.TypeFunction:
        return
    fault = _mismatch(cx, inst, arguments, signature.refs[1:])
    if fault:
        cx.report(SIGNATURE, inst, fault, related=defined_here(callee))
        return
    for argument in arguments:
        if argument.type.is_pointer and is_logical(cx.module, argument.type):
            _pointer_argument(cx, inst, argument)


def _mismatch(cx: Context, inst: Instruction, arguments: list[Instruction], expected: Refs) -> str:
    callee = inst.refs[0]
    if inst.type is not callee.type:
        return f"the call has the result type {inst.type}, but {callee} returns {callee.type}"
    if len(arguments) != len(expected):
        return f"the call has {len(arguments)} argument(s), but {callee} takes {len(expected)}"
    for position, argument in enumerate(arguments):
        number, type = position + 1, expected[position]
        if argument.type is not type and not _is_legalizable(cx, argument.type, type):
            return f"{argument} is {argument.type}, but parameter {number} of {callee} is {type}"
    return ""


def _is_legalizable(cx: Context, given: Type, expected: Instruction) -> bool:
    """Before legalization, HLSL compilers pass pointers to types that differ only in layout."""
    if not (isinstance(expected, Type) and given.opcode == expected.opcode == Op.TypePointer):
        return False
    return (
        cx.allows(BEFORE_HLSL_LEGALIZATION)
        and match_logically(cx.module, given.pointee, expected.pointee)
        and _has_decorations_of(given, expected)
        and _has_decorations_of(given.pointee, expected.pointee)
    )


def _has_decorations_of(given: Type, expected: Type) -> bool:
    present = {
        (decoration.kind, decoration.member, *decoration.arguments)
        for decoration in given.decorations
    }
    return all(
        (decoration.kind, decoration.member, *decoration.arguments) in present
        for decoration in expected.decorations
    )


def _pointer_argument(cx: Context, inst: Instruction, argument: Instruction) -> None:
    storage = argument.type.storage
    is_whole = argument.opcode in _WHOLE_OBJECTS or storage == StorageClass.UniformConstant
    if is_whole and storage in _PASSABLE:
        return
    capability = VARIABLE_POINTER_CAPABILITY.get(storage, -1)
    if cx.module.has(capability):
        return
    if cx.allows(RELAX_LOGICAL_POINTER) or cx.allows(BEFORE_HLSL_LEGALIZATION):
        return
    if storage in _PASSABLE:
        message = (
            f"the pointer {argument} comes from {argument.opname}, but only a whole variable or a "
            "parameter can be passed"
        )
    else:
        name = storage_name(storage)
        message = f"{argument} points into {name} storage, which cannot be passed to a function"
    help = declare(capability) if capability >= 0 else ""
    cx.report(POINTER, inst, message, help, related=defined_here(argument))
