"""The non-uniform instructions: votes, ballots, shuffles and arithmetic across a subgroup."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import (
    BOOL,
    BOOLS,
    FLOATS,
    INT_VECTOR,
    INTS,
    RESULT,
    UINT,
    UINTS,
    Signature,
    checks_signatures,
    components,
    expect_operand,
)
from spvguard.engine.wording import any_of, defined_here, role_of
from spvguard.rules.shared.remedies import compile_for
from spvguard.rules.shared.scopes import check_scope, scope_name
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import GroupOperation, Op, Scope
from spvguard.spirv.instruction import Instruction

_SUBGROUPS: Final = Topic(
    "subgroups",
    why="These map to cross-lane hardware operations, which take fixed types and work within one "
    "subgroup.",
    link=f"{SPIRV_SPEC}#_non_uniform_instructions",
)

RESULT_TYPE: Final = _SUBGROUPS.rule(
    "subgroup-result",
    "The result type of a subgroup instruction must be the kind of value that it operates on.",
)
OPERAND_TYPE: Final = _SUBGROUPS.rule(
    "subgroup-operand",
    "Each operand of a subgroup instruction must have the type that its role needs: the result "
    "type for a value, bool for a predicate, four unsigned integers for a ballot, and an unsigned "
    "integer for an index.",
)
SCOPE: Final = _SUBGROUPS.rule(
    "subgroup-scope",
    "A subgroup instruction must have the Subgroup scope. Outside Vulkan, a rotate can also have "
    "the Workgroup scope.",
    vuid="04642",
)
CONSTANT: Final = _SUBGROUPS.rule(
    "subgroup-constant",
    "A cluster size and the direction of a quad swap must be constants. Before SPIR-V 1.5, the "
    "invocation id of a broadcast must be a constant too.",
    fix="Pass a constant. For a broadcast, target SPIR-V 1.5 or use a shuffle.",
)
OPERATION: Final = _SUBGROUPS.rule(
    "subgroup-operation",
    "A clustered operation needs a cluster size operand, and a partitioned operation needs a "
    "ballot operand.",
)
BIT_COUNT_OPERATION: Final = OPERATION.tagged(
    "04685",
    "In Vulkan, OpGroupNonUniformBallotBitCount must use Reduce, InclusiveScan or ExclusiveScan.",
)
CLUSTER_SIZE: Final = _SUBGROUPS.rule(
    "subgroup-cluster-size",
    "The cluster size of a rotate must be a power of two.",
    fix="Use a cluster size of 1, 2, 4, 8 and so on.",
)

_VALUES: Final = INTS | FLOATS | BOOLS
_BALLOT: Final = UINTS & components(4)
_PARTITION: Final = INT_VECTOR & components(4)
_WHOLE_SUBGROUP: Final = (
    GroupOperation.Reduce,
    GroupOperation.InclusiveScan,
    GroupOperation.ExclusiveScan,
)
_PARTITIONED: Final = (
    GroupOperation.PartitionedReduceEXT,
    GroupOperation.PartitionedInclusiveScanEXT,
    GroupOperation.PartitionedExclusiveScanEXT,
)


def _prefixed(table: dict[str, Signature]) -> dict[str, Signature]:
    return {
        " ".join(f"GroupNonUniform{name}" for name in names.split()): signature
        for names, signature in table.items()
    }


_ARITHMETIC: Final = _prefixed(
    {
        "IAdd IMul SMin SMax BitwiseAnd BitwiseOr BitwiseXor": Signature(INTS, None, None, RESULT),
        "UMin UMax": Signature(UINTS, None, None, RESULT),
        "FAdd FMul FMin FMax": Signature(FLOATS, None, None, RESULT),
        "LogicalAnd LogicalOr LogicalXor": Signature(BOOLS, None, None, RESULT),
    }
)
_SIGNATURES: Final = _ARITHMETIC | _prefixed(
    {
        "Elect": Signature(BOOL),
        "All Any": Signature(BOOL, None, BOOL),
        "AllEqual": Signature(BOOL, None, _VALUES),
        "Broadcast BroadcastFirst Shuffle ShuffleXor ShuffleUp ShuffleDown QuadBroadcast QuadSwap "
        "RotateKHR": Signature(_VALUES, None, RESULT, UINT, UINT),
        "Ballot": Signature(_BALLOT, None, BOOL),
        "InverseBallot BallotBitExtract": Signature(BOOL, None, _BALLOT, UINT),
        "BallotBitCount": Signature(UINT, None, None, _BALLOT),
        "BallotFindLSB BallotFindMSB": Signature(UINT, None, _BALLOT),
    }
)

checks_signatures(__name__, RESULT_TYPE, OPERAND_TYPE, _SIGNATURES)


@checks(*opcodes.named(" ".join(_SIGNATURES)))
def execution_scope(cx: Context, inst: Instruction) -> None:
    scope = check_scope(cx, inst, inst.refs[0])
    if scope is None or scope == Scope.Subgroup:
        return
    if cx.vulkan or scope != Scope.Workgroup or inst.opcode != Op.GroupNonUniformRotateKHR:
        message = f"{inst.opname} has the scope {scope_name(scope)}, but must have Subgroup"
        cx.report(SCOPE, inst, message)


@checks(*opcodes.named(" ".join(_ARITHMETIC)))
def cluster_or_partition(cx: Context, inst: Instruction) -> None:
    operation = inst.literal(1)
    is_partitioned = operation in _PARTITIONED
    if len(inst.operands) < 4:
        if operation not in _WHOLE_SUBGROUP:
            found = (
                f"{inst.opname} has the operation {grammar.name_of('GroupOperation', operation)}"
            )
            missing = "ballot" if is_partitioned else "cluster size"
            cx.report(OPERATION, inst, f"{found}, but no {missing} operand")
    elif is_partitioned:
        expect_operand(cx, OPERAND_TYPE, inst, 3, _PARTITION, "Ballot")
    elif expect_operand(cx, OPERAND_TYPE, inst, 3, UINT):
        _expect_constant(cx, inst, 3)


@checks(Op.GroupNonUniformBallotBitCount)
def bit_count_operation(cx: Context, inst: Instruction) -> None:
    if cx.vulkan and inst.literal(1) not in _WHOLE_SUBGROUP:
        found = grammar.name_of("GroupOperation", inst.literal(1))
        allowed = any_of("GroupOperation", _WHOLE_SUBGROUP)
        message = f"{inst.opname} has the operation {found}, but must have {allowed}"
        cx.report(BIT_COUNT_OPERATION, inst, message)


@checks(Op.GroupNonUniformBroadcast, Op.GroupNonUniformQuadBroadcast)
def broadcast_source(cx: Context, inst: Instruction) -> None:
    if cx.module.version < (1, 5):
        _expect_constant(cx, inst, 2, help=f"pass a constant, or {compile_for(cx.module, (1, 5))}")


@checks(Op.GroupNonUniformQuadSwap)
def swap_direction(cx: Context, inst: Instruction) -> None:
    _expect_constant(cx, inst, 2)


@checks(Op.GroupNonUniformRotateKHR)
def rotation_cluster(cx: Context, inst: Instruction) -> None:
    if len(inst.operands) < 4:
        return
    _expect_constant(cx, inst, 3)
    size = inst.refs[3].int_value
    if size is not None and size.bit_count() != 1:
        message = f"the cluster size of {inst.opname} is {size}, but must be a power of two"
        cx.report(CLUSTER_SIZE, inst, message)


def _expect_constant(cx: Context, inst: Instruction, position: int, help: str = "") -> None:
    operand = inst.ref(position)
    if not operand.is_constant and UINT.accepts(operand.type, inst):
        role = role_of(inst, position)
        message = f"{operand} is an {operand.opname}, but {role} must be a constant"
        cx.report(CONSTANT, inst, message, help, defined_here(operand))
