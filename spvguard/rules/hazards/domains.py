"""The operands for which each instruction is defined, and a quick test for those outside."""

from collections.abc import Callable, Sequence
from typing import Final, NamedTuple, final

from spvguard.analysis.constants.folding import constant_value, part_of
from spvguard.analysis.constants.operations import COMPONENTWISE
from spvguard.analysis.dataflow.estimates import Estimates
from spvguard.analysis.dataflow.intervals import fits
from spvguard.analysis.dataflow.uses import (
    arguments_for,
    is_copy,
    is_derived_pointer,
    stored_values,
)
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import ExtInst, Instruction, Type
from spvguard.spirv.module import Module
from spvguard.spirv.numbers import wrap

#: How many instructions `_may_be_constant` looks at before it leaves the question to the graph.
_MOST_STEPS: Final = 64


class Domain(NamedTuple):
    #: The operands that must be constants for the test to apply.
    positions: tuple[int, ...]
    #: Is given the width of the result, then one component of each of those operands.
    is_outside: Callable[..., bool]
    #: What the instruction does. The operands fill in {0} and {1}.
    problem: str
    #: Whether integer operands are signed.
    signed: bool = False


_SHIFT: Final = Domain(
    (1,), lambda width, n: not 0 <= n < width, "shifts by {0}, but the value has {width} bits", True
)
_DIVISION: Final = Domain((1,), lambda _, n: n == 0, "divides by zero")
_CLAMP: Final = Domain(
    (1, 2),
    lambda _, low, high: low > high,
    "has the lower limit {0}, which is above its upper limit {1}",
)
_POSITIVE: Final = Domain((0,), lambda _, x: x <= 0, "takes {0}, but is defined only above zero")
_UNIT: Final = Domain((0,), lambda _, x: abs(x) > 1, "takes {0}, but is defined only from -1 to 1")
_FIELD: Final = Domain(
    (1, 2),
    lambda width, at, n: at + n > width,
    "takes {1} bits from bit {0} on, but the value has {width} bits",
)

_BY_OPCODE: Final = opcodes.expand(
    {
        "ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic": _SHIFT,
        "UDiv SDiv UMod SRem SMod FRem FMod": _DIVISION,
        "BitFieldSExtract BitFieldUExtract": _FIELD,
        "BitFieldInsert": _FIELD._replace(positions=(2, 3)),
    }
)
_BY_FUNCTION: Final = {
    **dict.fromkeys(["FClamp", "NClamp", "UClamp"], _CLAMP),
    "SClamp": _CLAMP._replace(signed=True),
    "SmoothStep": Domain(
        (0, 1),
        lambda _, low, high: low >= high,
        "has the first edge {0}, which is not below its second edge {1}",
    ),
    "Pow": Domain((0,), lambda _, x: x < 0, "has the negative base {0}"),
    "Sqrt": Domain((0,), lambda _, x: x < 0, "takes the negative number {0}"),
    **dict.fromkeys(["InverseSqrt", "Log", "Log2"], _POSITIVE),
    **dict.fromkeys(["Asin", "Acos"], _UNIT),
    "Acosh": Domain((0,), lambda _, x: x < 1, "takes {0}, but is defined only from 1 on"),
    "Atanh": Domain(
        (0,), lambda _, x: abs(x) >= 1, "takes {0}, but is defined only between -1 and 1"
    ),
    "Atan2": Domain((0, 1), lambda _, y, x: y == x == 0, "takes zero for both coordinates"),
}


@final
class Floor:
    """The least operand for which a result is defined."""

    __slots__ = ("least", "noun", "positions")

    def __init__(self, noun: str, positions: tuple[int, ...] = (0,), least: float = 0.0) -> None:
        #: How a message names the operand.
        self.noun = noun
        self.positions = positions
        self.least = least


#: The fraction is dropped first.
CONVERSION: Final = Floor("value", least=-0.99999)
REMAINDER: Final = Floor("operand", (0, 1))
_FLOORS: Final = {
    "Pow": Floor("base"),
    **dict.fromkeys(["Sqrt", "InverseSqrt", "Log", "Log2"], Floor("argument")),
    "OpConvertFToU": CONVERSION,
    **dict.fromkeys(["OpSMod", "OpSRem"], REMAINDER),
}


def negative_operands(module: Module) -> list[tuple[Instruction, int, Floor]]:
    """The operations with an operand that may visibly be below its floor, and its position."""
    candidates = [
        inst
        for opcode in (Op.ExtInst, Op.ConvertFToU, Op.SMod, Op.SRem)
        for inst in module.by_opcode.get(opcode, ())
        if inst.spec.name in _FLOORS
        and (not isinstance(inst, ExtInst) or inst.family == "GLSL.std.450")
    ]
    if not candidates:
        return []
    from spvguard.analysis.dataflow.feasibility.reach import VisibleRanges

    found = []
    for inst in candidates:
        floor = _FLOORS[inst.spec.name]
        for position in floor.positions:
            if module.fact(VisibleRanges).least(inst.refs[position]) < floor.least:
                found.append((inst, position, floor))
    return found


def doubtful_operations(module: Module) -> list[tuple[Instruction, Domain]]:
    """Those whose operands may be constants outside their domain."""
    found = []
    for opcode in _BY_OPCODE.keys() & module.by_opcode.keys():
        domain = _BY_OPCODE[opcode]
        found += [(e, domain) for e in module.by_opcode[opcode] if _is_doubtful(module, e, domain)]
    for inst in module.by_opcode.get(Op.ExtInst, ()):
        if inst.spec.name in _BY_FUNCTION and isinstance(inst, ExtInst):
            domain = _BY_FUNCTION[inst.spec.name]
            if inst.family == "GLSL.std.450" and _is_doubtful(module, inst, domain):
                found.append((inst, domain))
    return found


def _is_doubtful(module: Module, inst: Instruction, domain: Domain) -> bool:
    operands = tuple([inst.refs[position] for position in domain.positions])
    if all(operand.is_constant or _is_built_of_constants(operand) for operand in operands):
        if not module.fact_for(_is_outside, domain, inst.type, operands):
            return False
    elif not _may_be_constant(module, list(operands), [_MOST_STEPS]):
        return False
    else:
        estimates = [module.fact(Estimates).at(inst, operand) for operand in operands]
        if None in estimates or (domain is _SHIFT and fits(estimates[0], inst.type.width)):
            return False
    # A select that drops the result may be the guard.
    return not inst.users or any(user.opcode != Op.Select for user in inst.users)


def _is_built_of_constants(vector: Instruction) -> bool:
    """glslang builds a vector at run time from a constant that stands for all its components."""
    is_built = vector.opcode == Op.CompositeConstruct and vector.type.is_vector
    return is_built and None not in [part.value for part in vector.refs]


def _is_outside(
    module: Module, domain: Domain, result: Type, constants: tuple[Instruction, ...]
) -> bool:
    values = [
        constant_value(module, constant)
        if constant.is_constant
        else tuple([part.value for part in constant.refs])
        for constant in constants
    ]
    for n in range(result.count):
        parts = [part_of(value, n) if isinstance(value, tuple) else value for value in values]
        if problem_with(domain, result, constants, parts):
            return True
    return False


def problem_with(
    domain: Domain, result: Type, operands: Sequence[Instruction], values: list[object]
) -> str:
    """What is wrong if one component of each operand has these values; empty if nothing is."""
    numbers: list[float] = []
    for operand, value in zip(operands, values, strict=True):
        if isinstance(value, int):
            numbers.append(wrap(value, operand.type.width, domain.signed))
        elif isinstance(value, float):
            numbers.append(value)
        else:
            return ""
    if not domain.is_outside(result.width, *numbers):
        return ""
    shown = [f"{number:g}" if isinstance(number, float) else number for number in numbers]
    return domain.problem.format(*shown, width=result.width)


def _contents(_: Module, pointer: Instruction) -> list[Instruction] | None:
    """The values or pointers of which one must be constant for a load to be; None if unknown."""
    if is_derived_pointer(pointer):
        return [pointer.refs[0]]
    if pointer.opcode == Op.FunctionParameter:
        return arguments_for(pointer)
    if pointer.opcode != Op.Variable:
        return None
    uses = [user for user in pointer.users if user.block and user.opcode != Op.Load]
    if len(uses) <= 1 or any(use.opcode != Op.Store for use in uses):
        return stored_values(pointer)
    stored = [use.refs[1] for use in uses]
    return [] if _is_counter(uses) else [value for value in stored if value.is_constant]


def _is_counter(stores: list[Instruction]) -> bool:
    """Whether a store at the end of a block builds on the variable's old value, as `i++` does."""
    return any(
        operand.opcode == Op.Load and operand.refs[0] is store.refs[0]
        for store in stores
        if store.block and store.block.instructions[-1].index == store.index + 1
        for operand in store.refs[1].refs
    )


def _may_be_constant(module: Module, operands: list[Instruction], steps: list[int]) -> bool:
    """False if an operand surely depends on run-time data. Far cheaper than asking the graph.

    `steps` holds how many instructions may still be looked at, which bounds the recursion.
    """
    for inst in operands:
        steps[0] -= 1
        if steps[0] < 0:
            break
        opcode = inst.opcode
        choices: list[Instruction] | None = None
        if inst.type.is_pointer:
            if inst.type.storage not in (StorageClass.Function, StorageClass.Private):
                return False
            choices = module.fact_for(_contents, inst)
        elif opcode == Op.FunctionParameter:
            choices = arguments_for(inst)
        elif opcode == Op.CompositeConstruct:
            choices = list(inst.refs)
        elif opcode in COMPONENTWISE or is_copy(inst):
            operands += inst.refs
        elif not inst.is_constant and opcode != Op.FunctionCall:
            return False
        if choices is not None and len(choices) == 1:
            operands += choices
        elif choices is not None and not any(
            _may_be_constant(module, [choice], steps) for choice in choices
        ):
            return False
    return True
