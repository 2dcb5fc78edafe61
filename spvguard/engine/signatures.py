"""Signatures as data: what the result and the operands of a regular instruction must be."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Final, final

from spvguard.engine.context import Context
from spvguard.engine.registry import register
from spvguard.engine.rule import Rule
from spvguard.engine.wording import defined_here, either, role_of
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import NO_TYPE, ExtInst, Instruction, Refs, Type

#: Each is also given the instruction that is being checked.
TypeTest = Callable[[Type, Instruction], bool]
OperandTest = Callable[[Instruction, Instruction], bool]


@final
class Shape:
    """What a result or an operand must be. Combine with `&` and `|`.

    Most shapes test only a type. Those from `operand_shape` test the instruction that defines the
    operand. In `text`, `{result}` is the result type and `{0}`, `{1}`... are the operands' types.
    """

    __slots__ = ("accepts", "adjective", "alternatives", "applies_to", "operand_test", "text")

    def __init__(
        self, text: str, accepts: TypeTest, operand_test: OperandTest | None = None
    ) -> None:
        self.text = text
        self.accepts = accepts
        #: Replaces `accepts` for an operand, where its type alone does not decide.
        self.operand_test = operand_test
        #: For a qualifier: a word such as "32-bit" that goes before the noun, in place of `text`.
        self.adjective = ""
        #: The two sides of a `|`.
        self.alternatives: tuple[Shape, ...] = ()
        #: A test of the result type. If it fails, messages do not offer this alternative.
        self.applies_to: TypeTest | None = None

    def fits(self, operand: Instruction, inst: Instruction) -> bool:
        """Whether `operand`, as `inst` uses it, has this shape."""
        test = self.operand_test
        return self.accepts(operand.type, inst) if test is None else test(operand, inst)

    def __and__(self, other: Shape) -> Shape:
        first, second = self.accepts, other.accepts
        both = Shape(_qualified(self.text, other), lambda t, i: first(t, i) and second(t, i))
        if self.operand_test or other.operand_test:
            both = operand_shape(both.text, lambda x, i: self.fits(x, i) and other.fits(x, i))
        both.applies_to = self.applies_to
        return both

    def __or__(self, other: Shape) -> Shape:
        first, second = self.accepts, other.accepts
        union = Shape(f"{self.text}, or {other.text}", lambda t, i: first(t, i) or second(t, i))
        if self.operand_test or other.operand_test:
            union = operand_shape(union.text, lambda x, i: self.fits(x, i) or other.fits(x, i))
        union.alternatives = self, other
        return union

    def only_if_result(self, result: Shape) -> Shape:
        """The same shape, which messages offer as an alternative only for such a result."""
        shape = Shape(self.text, self.accepts, self.operand_test)
        shape.applies_to = result.accepts
        return shape

    def describe(self, inst: Instruction) -> str:
        offered = [
            shape.describe(inst)
            for shape in self.alternatives
            if shape.applies_to is None or shape.applies_to(inst.type, inst)
        ]
        if offered:
            return ", or ".join(offered)
        types = [
            operand.type if isinstance(operand, Instruction) else operand
            for operand in inst.operands
        ]
        return self.text.format(*types, result=inst.type)


def _qualified(text: str, qualifier: Shape) -> str:
    article, _, noun = text.partition(" ")
    if qualifier.adjective and article in ("a", "an") and ", or " not in noun:
        return f"{'an' if qualifier.adjective[0] == '8' else 'a'} {qualifier.adjective} {noun}"
    if qualifier.text.startswith("with ") and " with " in text:
        return f"{text} and {qualifier.text.removeprefix('with ')}"
    return f"{text} {qualifier.text}"


def operand_shape(text: str, test: OperandTest) -> Shape:
    """A shape that depends on what defines the operand. No bare type has such a shape."""
    return Shape(text, lambda _type, _inst: False, test)


VOID: Final = Shape("void", lambda t, _: t.opcode == Op.TypeVoid)
NOT_VOID: Final = Shape("a type other than void", lambda t, _: t.opcode != Op.TypeVoid)
POINTER: Final = Shape("a pointer", lambda t, _: t.is_pointer)
UNTYPED_POINTER: Final = Shape(
    "an untyped pointer", lambda t, _: t.opcode == Op.TypeUntypedPointerKHR
)

# A singular name is a scalar; a plural one is a scalar or a vector.
BOOL: Final = Shape("a bool", lambda t, _: t.is_bool)
INT: Final = Shape("an integer scalar", lambda t, _: t.is_int)
UINT: Final = Shape("an unsigned integer scalar", lambda t, _: t.is_int and not t.signed)
FLOAT: Final = Shape("a float scalar", lambda t, _: t.is_float)
BOOLS: Final = Shape(
    "a bool scalar or vector", lambda t, _: t.is_bool or (t.is_vector and t.component.is_bool)
)
INTS: Final = Shape(
    "an integer scalar or vector", lambda t, _: t.is_int or (t.is_vector and t.component.is_int)
)
UINTS: Final = Shape(
    "an unsigned integer scalar or vector",
    lambda t, _: (t.is_int or (t.is_vector and t.component.is_int)) and not t.signed,
)
FLOATS: Final = Shape(
    "a float scalar or vector", lambda t, _: t.is_float or (t.is_vector and t.component.is_float)
)
INT_VECTOR: Final = Shape("an integer vector", lambda t, _: t.is_vector and t.component.is_int)
FLOAT_VECTOR: Final = Shape("a float vector", lambda t, _: t.is_vector and t.component.is_float)
FLOAT_MATRIX: Final = Shape("a float matrix", lambda t, _: t.is_matrix and t.component.is_float)

RESULT: Final = Shape("the result type {result}", lambda t, i: t is i.type)
RESULT_COMPONENT: Final = Shape(
    "the component type of {result}", lambda t, i: t is i.type.component
)

# Qualifiers, which follow a shape after `&`.
RESULT_COUNT: Final = Shape(
    "with as many components as {result}", lambda t, i: same_count(t, i.type)
)
RESULT_WIDTH: Final = Shape("with the bit width of {result}", lambda t, i: t.width == i.type.width)


def same_count(first: Type, second: Type) -> bool:
    """Whether two scalars or vectors can have the same length. A specialized one matches any."""
    if first.count and second.count:
        return first.count == second.count
    return first.is_vector == second.is_vector


def same_vector_kind(first: Type, second: Type) -> bool:
    """Whether both or neither are an OpTypeVectorIdEXT, the long or cooperative vector."""
    return (first.opcode == Op.TypeVectorIdEXT) == (second.opcode == Op.TypeVectorIdEXT)


def bits(*widths: int) -> Shape:
    """A qualifier: the components have one of these widths."""
    text = f"with {either(widths)}-bit components"
    qualifier = Shape(text, lambda t, _: t.width in widths)
    qualifier.adjective = f"{either(widths)}-bit"
    return qualifier


def components(*counts: int) -> Shape:
    """A qualifier: there are this many components."""
    text = f"with {either(counts)} component{'s' * (counts != (1,))}"
    return Shape(text, lambda t, _: t.count in counts)


def at_least(count: int) -> Shape:
    """A qualifier: there are at least this many components, or their number is specialized."""
    return Shape(f"with at least {count} components", lambda t, _: not 0 < t.count < count)


def same_as(position: int) -> Shape:
    return Shape(
        f"the type of operand {position + 1}, {{{position}}}",
        lambda t, i: t is i.ref(position).type,
    )


def of_opcode(opcode: int, text: str) -> Shape:
    return Shape(text, lambda t, _: t.opcode == opcode)


INT32: Final = Shape("a 32-bit integer scalar", lambda t, _: t.is_int and t.width == 32)
UINT32: Final = UINT & bits(32)
FLOAT32: Final = Shape("a 32-bit float scalar", lambda t, _: t.is_float and t.width == 32)
NUMBER: Final = Shape("an integer or float scalar", lambda t, _: t.is_int or t.is_float)
NUMBERS: Final = Shape(
    "an integer or float scalar or vector",
    lambda t, _: (t.is_scalar or t.is_vector) and (t.component.is_int or t.component.is_float),
)
POINTERS: Final = Shape(
    "a pointer or a vector of pointers",
    lambda t, _: t.is_pointer or (t.is_vector and t.element.is_pointer),
)
VECTOR: Final = Shape("a vector", lambda t, _: t.is_vector)
OF_FLOATS: Final = Shape("of floats", lambda t, _: t.component.is_float)
OF_INTS: Final = Shape("of integers", lambda t, _: t.component.is_int)
OF_UINTS: Final = Shape("of unsigned integers", lambda t, _: t.component.is_int and not t.signed)
OF_RESULT_COMPONENTS: Final = Shape(
    "with the component type of {result}", lambda t, i: t.component is i.type.component
)


def float_encoding(type: Type) -> int | None:
    """The FPEncoding of a type's components; None for IEEE floats and for other types."""
    scalar = type.component
    return scalar.literal(1) if scalar.is_float and len(scalar.operands) > 1 else None


def expect_result(cx: Context, rule: Rule, inst: Instruction, shape: Shape) -> bool:
    """Whether the result type has the shape; reports it if not."""
    if shape.accepts(inst.type, inst):
        return True
    message = f"the result of {inst.opname} is {inst.type}, but must be {shape.describe(inst)}"
    cx.report(rule, inst, message)
    return False


def expect_operand(
    cx: Context, rule: Rule, inst: Instruction, position: int, shape: Shape, name: str = ""
) -> bool:
    """Whether the id at `position` has the shape; reports it if not."""
    operand = inst.ref(position)
    if shape.fits(operand, inst):
        return True
    role, expected = role_of(inst, position, name), shape.describe(inst)
    if shape.operand_test is None and operand.type.id:
        message = f"{operand} is {operand.type}, but {role} must be {expected}"
    else:
        message = f"{role} must be {expected}, but is {_definition_of(operand)}"
    cx.report(rule, inst, message, related=defined_here(operand))
    return False


def _definition_of(operand: Instruction) -> str:
    if isinstance(operand, Type):
        return f"the type {operand}"
    if isinstance(operand, ExtInst):
        return f"{operand}, a result of {operand.spec.name}"
    of_type = f" of type {operand.type}" if operand.type.id else ""
    return f"{operand}, an {operand.opname}{of_type}"


@final
class Signature:
    """The shape of the result, then of each operand. None skips a literal or a missing result."""

    __slots__ = ("operands", "result")

    def __init__(self, result: Shape | None, *operands: Shape | None) -> None:
        self.result = result
        self.operands = [
            (position, shape, _takes_result_type(shape))
            for position, shape in enumerate(operands)
            if shape
        ]

    def check(self, cx: Context, inst: Instruction, result_rule: Rule, operand_rule: Rule) -> bool:
        """Stops at the first fault, since later shapes build on earlier ones."""
        result = self.result
        if result is not None and not result.accepts(inst.type, inst):
            return expect_result(cx, result_rule, inst, result)
        ids = _ids_by_position(inst) if inst.kinds else inst.refs
        count = len(ids)
        for position, shape, takes_result_type in self.operands:
            if position >= count:
                break
            type = ids[position].type
            if (takes_result_type and type is inst.type) or shape.accepts(type, inst):
                continue
            # A shape that tests what defines the operand may still fit.
            if not expect_operand(cx, operand_rule, inst, position, shape):
                return False
        return True


def _takes_result_type(shape: Shape) -> bool:
    """Most operands have the result type, and then need no call of the shape's tests."""
    return shape is RESULT or any(map(_takes_result_type, shape.alternatives))


def _ids_by_position(inst: Instruction) -> Refs:
    return tuple(
        [operand if isinstance(operand, Instruction) else NO_TYPE for operand in inst.operands]
    )


def checks_signatures(
    module: str,
    result_rule: Rule,
    operand_rule: Rule,
    table: Mapping[str, Signature],
    set: str = "",
) -> None:
    """Register a table whose keys are lists of names: opcodes without "Op", or those of `set`.

    `module` is the `__name__` of the rule file.
    """
    for names, signature in table.items():
        triggers = [(set, name) if set else getattr(Op, name) for name in names.split()]
        register(_checker(signature, result_rule, operand_rule), tuple(triggers), module)


def _checker(
    signature: Signature, result_rule: Rule, operand_rule: Rule
) -> Callable[[Context, Instruction], None]:
    def check_signature(cx: Context, inst: Instruction) -> None:
        signature.check(cx, inst, result_rule, operand_rule)

    return check_signature
