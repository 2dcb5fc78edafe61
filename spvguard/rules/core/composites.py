"""Building composites, taking them apart and copying them."""

from typing import Final

from spvguard.analysis.pointers import INDEXABLE
from spvguard.analysis.types.matching import match_logically
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import (
    INT,
    NOT_VOID,
    OF_RESULT_COMPONENTS,
    RESULT,
    VECTOR,
    Shape,
    Signature,
    checks_signatures,
    expect_operand,
    expect_result,
    of_opcode,
)
from spvguard.engine.wording import defined_here
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Op
from spvguard.spirv.instruction import Instruction, Type

COMPOSITES: Final = Topic(
    "composites",
    why="The driver moves constituents by their index and declared type, without checking either.",
    link=f"{SPIRV_SPEC}#_composite_instructions",
)

RESULT_TYPE: Final = COMPOSITES.rule(
    "composite-result",
    "The result type of a composite instruction must be the type that it builds or extracts.",
)
OPERAND_TYPE: Final = COMPOSITES.rule(
    "composite-operand",
    "Each constituent must have the type of the member, element or component that it fills.",
)
PART_COUNT: Final = COMPOSITES.rule(
    "composite-count",
    "A composite must be built from exactly as many constituents as its type has.",
)
INDEX: Final = COMPOSITES.rule(
    "composite-index",
    "The literal indices of an extract, insert or shuffle must be in range. An extract or insert "
    "takes 1 to 255 indices.",
)

_MAX_INDICES: Final = 255
_UNDEFINED_COMPONENT: Final = 0xFFFFFFFF

_SEQUENCES: Final = INDEXABLE - opcodes.named("TypeRuntimeArray TypeNodePayloadArrayAMDX")
_COMPOSITE: Final = Shape("a composite", lambda t, _: t.is_struct or t.opcode in _SEQUENCES)
_ELEMENT: Final = Shape("the element type of {result}", lambda t, i: t is i.type.element)
_SOURCE_VECTOR: Final = VECTOR & Shape(
    OF_RESULT_COMPONENTS.text, lambda t, i: t.element is i.type.element
)
_VECTOR_PART: Final = _ELEMENT | _SOURCE_VECTOR
_SHORT_VECTOR_PART: Final = _ELEMENT | _SOURCE_VECTOR & of_opcode(
    Op.TypeVector, "that is not cooperative"
)
_SHUFFLE: Final = Signature(VECTOR, _SOURCE_VECTOR, _SOURCE_VECTOR)

checks_signatures(
    __name__,
    RESULT_TYPE,
    OPERAND_TYPE,
    {
        "VectorExtractDynamic": Signature(
            Shape("a scalar", lambda t, _: t.is_scalar or t.is_pointer),
            VECTOR & Shape("of {result}", lambda t, i: t.element is i.type),
            INT,
        ),
        "VectorInsertDynamic": Signature(VECTOR, RESULT, _ELEMENT, INT),
        "CopyObject": Signature(NOT_VOID, RESULT),
        "Transpose": Signature(
            Shape("a matrix", lambda t, _: t.is_matrix),
            Shape(
                "a matrix whose rows are the columns of {result}",
                lambda t, i: (
                    t.is_matrix
                    and t.component is i.type.component
                    and (t.count, t.element.count) == (i.type.element.count, i.type.count)
                ),
            ),
        ),
    },
)


@checks(Op.CompositeConstruct)
def construct(cx: Context, inst: Instruction) -> None:
    type, parts = inst.type, inst.refs
    if type.is_vector:
        _check_vector_parts(cx, inst)
        return
    if not expect_result(cx, RESULT_TYPE, inst, _COMPOSITE):
        return
    wanted = len(type.members) if type.is_struct else type.count or int(type.is_cooperative_matrix)
    if (wanted or type.is_struct) and len(parts) != wanted:
        _report_count(cx, inst, len(parts), wanted)
        return
    for position, part in enumerate(parts):
        if not _expect_part(cx, inst, part, position):
            return


@checks(Op.CompositeConstructReplicateEXT)
def replicate(cx: Context, inst: Instruction) -> None:
    if inst.type.opcode == Op.TypeTensorARM or expect_result(cx, RESULT_TYPE, inst, _COMPOSITE):
        for position in range(len(inst.type.members) if inst.type.is_struct else 1):
            if not _expect_part(cx, inst, inst.refs[0], position):
                return


def _expect_part(cx: Context, inst: Instruction, part: Instruction, position: int) -> bool:
    type = inst.type
    wanted = type.members[position] if type.is_struct else type.element
    if part.type is not wanted:
        place = type.member_label(position) if type.is_struct else f"an element of {type}"
        message = f"{part} is {part.type}, but {place} is {wanted}"
        cx.report(OPERAND_TYPE, inst, message, related=defined_here(part))
    return part.type is wanted


def _check_vector_parts(cx: Context, inst: Instruction) -> None:
    type, given = inst.type, 0
    is_count_known = type.count > 0
    has_long_vectors = cx.module.has(Capability.LongVectorEXT)
    shape = _VECTOR_PART if has_long_vectors else _SHORT_VECTOR_PART
    for position, part in enumerate(inst.refs):
        if part.type is type.element:
            given += 1
        elif expect_operand(cx, OPERAND_TYPE, inst, position, shape):
            given += part.type.count
            is_count_known = is_count_known and part.type.count > 0
        else:
            return
    if is_count_known and given != type.count:
        _report_count(cx, inst, given, type.count)
    elif len(inst.operands) < 2 and type.opcode == Op.TypeVector and not has_long_vectors:
        cx.report(PART_COUNT, inst, f"{inst.opname} needs at least 2 constituents to build {type}")


def _report_count(cx: Context, inst: Instruction, given: int, wanted: int) -> None:
    message = f"{inst.type} has {wanted} {_parts_of(inst.type)}, but {inst.opname} supplies {given}"
    cx.report(PART_COUNT, inst, message)


def _parts_of(type: Type) -> str:
    if type.is_vector:
        return "component(s)"
    if type.is_matrix:
        return "column(s)"
    return "member(s)" if type.is_struct else "element(s)"


@checks(Op.CompositeExtract)
def extract(cx: Context, inst: Instruction) -> None:
    vector = inst.refs[0].type
    is_component = vector.is_vector and vector.element is inst.type and len(inst.operands) == 2
    if is_component and inst.literal(1) < vector.count:
        return
    part = _indexed_part(cx, inst, 0)
    if part is not None and part is not inst.type:
        composite = inst.refs[0]
        message = f"the result is {inst.type}, but the indexed part of {composite} is {part}"
        cx.report(RESULT_TYPE, inst, message, related=defined_here(composite))


@checks(Op.CompositeInsert)
def insert(cx: Context, inst: Instruction) -> None:
    if not expect_operand(cx, OPERAND_TYPE, inst, 1, RESULT):
        return
    part = _indexed_part(cx, inst, 1)
    value, composite = inst.ids(2)
    if part is not None and part is not value.type:
        message = f"{value} is {value.type}, but the indexed part of {composite} is {part}"
        cx.report(OPERAND_TYPE, inst, message, related=defined_here(value))


def _indexed_part(cx: Context, inst: Instruction, position: int) -> Type | None:
    """The type that the indices after the composite at `position` lead to."""
    composite = inst.refs[position]
    indices = inst.literals(position + 1)
    if not 0 < len(indices) <= _MAX_INDICES:
        message = f"{inst.opname} has {len(indices)} indices, but takes 1 to {_MAX_INDICES}"
        cx.report(INDEX, inst, message)
        return None
    type = composite.type
    for index in indices:
        if type.opcode in INDEXABLE and (index < type.count or _is_unbounded(type)):
            type = type.element
        elif index < len(type.members):
            type = type.members[index]
        else:
            count = type.count if type.opcode in INDEXABLE else len(type.members)
            is_composite = type.is_struct or type.opcode in INDEXABLE
            extent = f"has {count} {_parts_of(type)}" if is_composite else "is not a composite"
            message = f"the index {index} is out of range for {type}, which {extent}"
            cx.report(INDEX, inst, message, related=defined_here(composite))
            return None
    return type


def _is_unbounded(type: Type) -> bool:
    return not type.count or type.opcode == Op.TypeVectorIdEXT


@checks(Op.VectorShuffle)
def shuffle(cx: Context, inst: Instruction) -> None:
    first, second = inst.refs[0], inst.refs[1]
    is_swizzle = first is second and first.type.is_vector and inst.type.is_vector
    types_fit = is_swizzle and first.type.element is inst.type.element
    if not (types_fit or _SHUFFLE.check(cx, inst, RESULT_TYPE, OPERAND_TYPE)):
        return
    picked = inst.literals(2)
    if inst.type.count not in (0, len(picked)):
        _report_count(cx, inst, len(picked), inst.type.count)
    if not (first.type.count and second.type.count):
        return
    available = first.type.count + second.type.count
    for index in picked:
        if index >= available and index != _UNDEFINED_COMPONENT:
            message = (
                f"the index {index} is out of range: the two vectors have {available} components "
                "in total"
            )
            cx.report(INDEX, inst, message)
            return


@checks(Op.CopyLogical)
def copy_logical(cx: Context, inst: Instruction) -> None:
    source = inst.refs[0]
    if source.type is inst.type:
        message = f"{inst.opname} must change the type, but {source} is already {inst.type}"
        cx.report(OPERAND_TYPE, inst, message, help="use OpCopyObject")
    elif not match_logically(cx.module, source.type, inst.type):
        message = f"{source} is {source.type}, which differs from {inst.type} in more than layout"
        cx.report(OPERAND_TYPE, inst, message, related=defined_here(source))
