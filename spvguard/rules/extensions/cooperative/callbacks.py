"""The functions that cooperative matrix instructions call for each element."""

from collections.abc import Sequence
from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.signatures import Shape
from spvguard.engine.wording import defined_here
from spvguard.rules.extensions.cooperative import MATRICES
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction, Refs, Type

CALLBACK: Final = MATRICES.rule(
    "cooperative-matrix-callback",
    "A function that combines, maps or decodes the elements of a matrix returns the component "
    "type, and has exactly the parameters that the instruction passes to it.",
    fix="Change the parameters or the return type of the function.",
)


def exactly(type: Type) -> Shape:
    return Shape(str(type), lambda t, _: t is type)


def check_callback(
    cx: Context, inst: Instruction, function: Instruction, returns: Type, takes: Sequence[Shape]
) -> None:
    if function.opcode != Op.Function:
        fault = f"is an {function.opname}, not a function"
    elif (function_type := function.ref(1)).opcode != Op.TypeFunction:
        return
    else:
        fault = _mismatch(inst, function_type.refs, returns, takes)
    if fault:
        message = f"{inst.opname} calls {function}, which {fault}"
        cx.report(CALLBACK, inst, message, related=defined_here(function))


def _mismatch(inst: Instruction, declared: Refs, returns: Type, takes: Sequence[Shape]) -> str:
    returned, *parameters = declared
    if returned is not returns:
        return f"returns {returned}, but must return {returns}"
    if len(parameters) != len(takes):
        return f"has {len(parameters)} parameter(s), but must have {len(takes)}"
    for number, (found, shape) in enumerate(zip(parameters, takes, strict=True), 1):
        if isinstance(found, Type) and not shape.accepts(found, inst):
            return f"has {found} as parameter {number}, but must have {shape.text}"
    return ""
