"""Conversions of a cooperative matrix to another Use, and transposition."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_decoration
from spvguard.engine.signatures import (
    Shape,
    Signature,
    checks_signatures,
    expect_operand,
)
from spvguard.engine.wording import defined_here
from spvguard.rules.core.conversions import CONVERSIONS, OPERAND_TYPE, RESULT_TYPE
from spvguard.rules.extensions.cooperative import KHR_MATRIX
from spvguard.rules.shared.cooperative_shapes import (
    ACCUMULATOR,
    COLUMNS,
    ROWS,
    SCOPE,
    TRANSPOSED,
    USE,
    parameter,
    same_shape,
)
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, CooperativeMatrixUse, Decoration, Op
from spvguard.spirv.instruction import Annotation, Instruction, Type

TRANSPOSE: Final = CONVERSIONS.rule(
    "conversion-matrix-transpose",
    "CooperativeMatrixTransposeEXT decorates the conversion of a cooperative matrix.",
)


def _has_like_components(type: Type, inst: Instruction) -> bool:
    """Whether the component types match, ignoring the signedness of integers."""
    source, result = type.component, inst.type.component
    return source is result or (source.is_int and result.is_int and source.width == result.width)


def _used_as(text: str, *uses: int) -> Shape:
    return Shape(text, lambda t, _: parameter(t, USE) in (None, *uses))


_ACCUMULATOR_MATRIX: Final = KHR_MATRIX & _used_as("that is an accumulator", ACCUMULATOR)
_A_OR_B: Final = KHR_MATRIX & Shape(
    "with the Use A or B", lambda t, _: parameter(t, USE) != ACCUMULATOR
)
_ALIKE: Final = Shape("with the component type of {result}", _has_like_components)
_SIZED_ALIKE: Final = _ALIKE & Shape(
    "and the same scope, rows and columns", lambda t, i: same_shape(t, i.type, SCOPE, ROWS, COLUMNS)
)
_TO_A_OR_B: Final = Signature(_A_OR_B, _ACCUMULATOR_MATRIX & _SIZED_ALIKE)
_TO_ACCUMULATOR: Final = Signature(KHR_MATRIX, _A_OR_B & _SIZED_ALIKE)
_TRANSPOSITION: Final = Signature(_A_OR_B, _ACCUMULATOR_MATRIX & TRANSPOSED)
_TRANSPOSING: Final = opcodes.named(
    "ConvertFToU ConvertFToS ConvertSToF ConvertUToF UConvert SConvert FConvert "
    "CooperativeMatrixConvertUseEXT"
)

checks_signatures(
    __name__,
    RESULT_TYPE,
    OPERAND_TYPE,
    {
        "CooperativeMatrixTransposeNV": Signature(
            KHR_MATRIX & _used_as("with the Use B", CooperativeMatrixUse.MatrixBKHR),
            _ACCUMULATOR_MATRIX & TRANSPOSED,
        ),
    },
)


@checks(Op.CooperativeMatrixConvertUseEXT)
def change_of_use(cx: Context, inst: Instruction) -> None:
    source = inst.ref(0).type
    if inst.decoration(Decoration.CooperativeMatrixTransposeEXT):
        expect_operand(cx, OPERAND_TYPE, inst, 0, KHR_MATRIX & _ALIKE)
        return
    is_reversed = (
        cx.module.has(Capability.CooperativeMatrixConversionsEXT)
        and _A_OR_B.accepts(source, inst)
        and _ACCUMULATOR_MATRIX.accepts(inst.type, inst)
    )
    (_TO_ACCUMULATOR if is_reversed else _TO_A_OR_B).check(cx, inst, RESULT_TYPE, OPERAND_TYPE)


@checks_decoration(Decoration.CooperativeMatrixTransposeEXT)
def transposition(cx: Context, annotation: Annotation) -> None:
    target = annotation.target
    if target.opcode in _TRANSPOSING and target.type.is_cooperative_matrix:
        _TRANSPOSITION.check(cx, target, RESULT_TYPE, OPERAND_TYPE)
    else:
        message = f"{annotation} is on {target}, which is not a cooperative matrix conversion"
        cx.report(TRANSPOSE, annotation.inst, message, related=defined_here(target))
