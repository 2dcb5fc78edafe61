"""Functions, their parameters and their returns."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_structure
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.wording import defined_here
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Op
from spvguard.spirv.instruction import ExtInst, Instruction
from spvguard.spirv.module import Module

_FUNCTIONS: Final = Topic(
    "functions",
    why="Callers rely on a function's declared type, so its parameters and returns must match that "
    "type.",
    link=f"{SPIRV_SPEC}#_function_instructions",
)

TYPE: Final = _FUNCTIONS.rule(
    "function-type",
    "The type of an OpFunction must be an OpTypeFunction whose return type is the function's "
    "result type.",
)
PARAMETERS: Final = _FUNCTIONS.rule(
    "function-parameters",
    "A function's parameters must match those of its function type, in number and order.",
)
MISUSE: Final = _FUNCTIONS.rule(
    "function-misuse",
    "A function is not a value: it can only be called, used as an entry point or callback, or "
    "named in debug information and decorations. A function type can be used only to declare "
    "functions.",
)
RETURN: Final = _FUNCTIONS.rule(
    "function-return",
    "A void function must return with OpReturn. Any other function must return a value of its "
    "return type.",
)

_TAKE_FUNCTION_TYPES: Final = opcodes.DEBUG | opcodes.ANNOTATIONS | {Op.Function, Op.AsmINTEL}
_TAKE_FUNCTIONS: Final = (
    opcodes.EXECUTION_MODES
    | opcodes.DECORATE
    | opcodes.named(
        "Name GroupDecorate EntryPoint ConditionalEntryPointINTEL FunctionCall EnqueueKernel "
        "GetKernelNDrangeSubGroupCount GetKernelNDrangeMaxSubGroupSize GetKernelWorkGroupSize "
        "GetKernelPreferredWorkGroupSizeMultiple GetKernelLocalSizeForSubgroupCount "
        "GetKernelMaxNumSubgroups CooperativeMatrixPerElementOpNV CooperativeMatrixReduceNV "
        "CooperativeMatrixLoadTensorNV ConstantFunctionPointerINTEL TaskSequenceCreateINTEL"
    )
)


def _only_describes(user: Instruction) -> bool:
    return user.is_non_semantic or (isinstance(user, ExtInst) and "DebugInfo" in user.family)


@checks(Op.Function)
def declaration(cx: Context, inst: Instruction) -> None:
    for user in inst.users:
        if user.opcode not in _TAKE_FUNCTIONS and not _only_describes(user):
            message = f"{user.opname} cannot take the function {inst} as an operand"
            cx.report(MISUSE, user, message, related=defined_here(inst))
    signature = inst.ref(1)
    if signature.opcode != Op.TypeFunction:
        # An entry point has a stricter rule of its own.
        if all(user.opcode != Op.EntryPoint for user in inst.users):
            message = f"the type of {inst} must be an OpTypeFunction, but is an {signature.opname}"
            cx.report(TYPE, inst, message, related=defined_here(signature))
        return
    returned, expected = signature.refs[0], signature.refs[1:]
    if inst.type is not returned:
        message = (
            f"{inst} has the result type {inst.type}, but its function type returns {returned}"
        )
        cx.report(TYPE, inst, message, related=defined_here(signature))
    if inst.function is None or inst.function in cx.broken:
        return
    parameters = inst.function.parameters
    if len(parameters) > len(expected):
        message = (
            f"{inst} has {len(parameters)} parameter(s), but its function type has {len(expected)}"
        )
        cx.report(PARAMETERS, parameters[len(expected)], message, related=defined_here(signature))
        return
    for position, parameter in enumerate(parameters):
        type = expected[position]
        if parameter.type is not type:
            message = (
                f"the parameter {parameter} is {parameter.type}, but the function type of {inst} "
                "expects "
                f"{type}"
            )
            cx.report(PARAMETERS, parameter, message, related=defined_here(signature))
            return


@checks(Op.TypeFunction)
def function_type_uses(cx: Context, inst: Instruction) -> None:
    for user in inst.users:
        if user.opcode in _TAKE_FUNCTION_TYPES or _only_describes(user):
            continue
        if not (user.opcode == Op.TypePointer and cx.module.has(Capability.FunctionPointersINTEL)):
            message = f"{user.opname} cannot take a function type as an operand"
            cx.reject(MISUSE, user, message, related=defined_here(inst))


@checks_structure
def function_values(cx: Context, module: Module) -> None:
    for inst in module.function_values:
        message = f"the result type of {inst.opname} is a function type, which no value can have"
        cx.reject(MISUSE, inst, message, related=defined_here(inst.type))


@checks(Op.Return)
def plain_return(cx: Context, inst: Instruction) -> None:
    function = inst.function
    if function and function.inst.type.opcode != Op.TypeVoid and function.inst not in cx.broken:
        message = f"OpReturn returns no value, but {function} returns {function.inst.type}"
        cx.report(RETURN, inst, message, related=defined_here(function.inst))


@checks(Op.ReturnValue)
def returned_value(cx: Context, inst: Instruction) -> None:
    function, value = inst.function, inst.refs[0]
    if function is None or function.inst in cx.broken:
        return
    if value.type.opcode == Op.TypeVoid:
        cx.report(RETURN, inst, f"{value} is void, so it cannot be returned", help="use OpReturn")
    elif value.type is not function.inst.type:
        message = f"{value} is {value.type}, but {function} returns {function.inst.type}"
        cx.report(RETURN, inst, message, related=defined_here(function.inst))
