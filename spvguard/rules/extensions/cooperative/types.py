"""The declarations of cooperative matrices, and of vectors whose length is an id."""

from typing import Final

from spvguard.analysis.interface.workgroups import size_modes
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.signatures import (
    float_encoding,
)
from spvguard.engine.wording import capability_name, defined_here
from spvguard.rules.extensions.cooperative import MATRICES, VECTORS
from spvguard.rules.shared.cooperative_shapes import SCOPE, parameter
from spvguard.rules.shared.named_operands import (
    expect_declared,
)
from spvguard.rules.shared.operand_shapes import (
    CONSTANT_INT,
    CONSTANT_INT32,
    NOT_ZERO,
    SCALAR_TYPE,
    defined_by,
)
from spvguard.rules.shared.remedies import declare
from spvguard.spirv import grammar
from spvguard.spirv.enums import Capability, FPEncoding, Op, Scope
from spvguard.spirv.instruction import Type

MATRIX_TYPE: Final = MATRICES.rule(
    "cooperative-matrix-type",
    "A cooperative matrix holds integers or floats, and integer constants give its scope, its "
    "dimensions and its use.",
)
MATRIX_ENCODING: Final = MATRICES.rule(
    "cooperative-matrix-encoding",
    "A cooperative matrix of bfloat16 or of 8-bit floats needs the capability for that type.",
)
MATRIX_SCOPE: Final = MATRICES.rule(
    "cooperative-matrix-scope",
    "The scope of a cooperative matrix is Subgroup or Workgroup.",
    vuid="12243",
    fix="Declare the matrix with gl_ScopeSubgroup or gl_ScopeWorkgroup.",
)
WORKGROUP_SIZE: Final = MATRICES.rule(
    "cooperative-matrix-workgroup-size",
    "The workgroup size is declared before any matrix type with Workgroup scope.",
    fix="Declare the local size ahead of the first matrix type.",
)
VECTOR_TYPE: Final = VECTORS.rule(
    "cooperative-vector-type",
    "A long or cooperative vector holds scalars, and its length is a nonzero 32-bit constant. "
    "Only a long vector may hold bools.",
)

_NUMBER_TYPE: Final = defined_by("an integer or float type", Op.TypeInt, Op.TypeFloat)
_LENGTH: Final = CONSTANT_INT32 & NOT_ZERO
_MATRIX_SHAPES: Final = {
    "Component Type": _NUMBER_TYPE,
    **dict.fromkeys(["Scope", "Execution", "Rows", "Columns", "Use"], CONSTANT_INT),
}
_ENCODING_CAPABILITIES: Final[dict[int | None, int]] = {
    FPEncoding.BFloat16KHR: Capability.BFloat16CooperativeMatrixKHR,
    FPEncoding.Float8E4M3EXT: Capability.Float8CooperativeMatrixEXT,
    FPEncoding.Float8E5M2EXT: Capability.Float8CooperativeMatrixEXT,
}


@checks(Op.TypeCooperativeMatrixKHR, Op.TypeCooperativeMatrixNV)
def matrix_type(cx: Context, type: Type) -> None:
    if not expect_declared(cx, MATRIX_TYPE, type, _MATRIX_SHAPES):
        return
    needed = _ENCODING_CAPABILITIES.get(float_encoding(type))
    if needed is not None and not cx.module.has(needed):
        name = capability_name(needed)
        message = f"a cooperative matrix of {type.component} needs the {name} capability"
        cx.report(MATRIX_ENCODING, type, message, help=declare(needed))
    scope = parameter(type, SCOPE)
    if scope == Scope.Workgroup and type.opcode == Op.TypeCooperativeMatrixKHR:
        _check_workgroup_size_comes_first(cx, type)
    elif scope is not None and scope not in (Scope.Subgroup, Scope.Workgroup):
        found = grammar.name_of("Scope", scope)
        message = f"the scope of a cooperative matrix is {found}, but must be Subgroup or Workgroup"
        cx.report(MATRIX_SCOPE, type, message)


def _check_workgroup_size_comes_first(cx: Context, type: Type) -> None:
    for entry in cx.module.entry_points:
        modes = size_modes(entry)
        late = [size for mode in modes for size in mode.refs[1:] if size.index > type.index]
        if not modes:
            message = f"a matrix has Workgroup scope, but {entry} has no LocalSize or LocalSizeId"
            cx.report(WORKGROUP_SIZE, type, message, entry=entry)
        elif late:
            message = f"a matrix with Workgroup scope is declared before the local size {late[0]}"
            cx.report(WORKGROUP_SIZE, type, message, related=defined_here(late[0]), entry=entry)


@checks(Op.TypeVectorIdEXT)
def vector_type(cx: Context, type: Type) -> None:
    component = SCALAR_TYPE if cx.module.has(Capability.LongVectorEXT) else _NUMBER_TYPE
    shapes = {"Component Type": component, "Component Count": _LENGTH}
    expect_declared(cx, VECTOR_TYPE, type, shapes)
