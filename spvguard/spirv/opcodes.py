"""Groups of opcodes that several layers need."""

from collections.abc import Mapping
from typing import Final, TypeVar

from spvguard.spirv.enums import Op
from spvguard.spirv.tables.core import INSTRUCTIONS

_Row = TypeVar("_Row")
#: Quicker than `getattr`, whose cache misses a name that was made at run time.
_BY_NAME: Final[dict[str, int]] = dict(vars(Op))


def _with_result(*prefixes: str) -> frozenset[int]:
    return frozenset(
        [
            n
            for n, row in INSTRUCTIONS.items()
            if row[0].startswith(prefixes) and "IdResult" in row[1]
        ]
    )


def named(names: str) -> frozenset[int]:
    """The opcodes of a list of names without their "Op", for groups too long to spell out."""
    return frozenset([_BY_NAME[name] for name in names.split()])


def expand(table: Mapping[str, _Row]) -> dict[int, _Row]:
    """Turn a table keyed by such lists of names into one keyed by opcode."""
    return {opcode: row for names, row in table.items() for opcode in named(names)}


TYPES: Final = _with_result("OpType")
#: The instructions that have a result id but no result type, such as types and labels.
WITHOUT_RESULT_TYPE: Final = frozenset(
    [n for n, row in INSTRUCTIONS.items() if row[1].partition("|")[0] == "IdResult"]
)
ARRAYS: Final = named("TypeArray TypeRuntimeArray")
POINTERS: Final = named("TypePointer TypeUntypedPointerKHR")
#: The opaque types that BindlessTextureNV makes ordinary values.
HANDLES: Final = named("TypeImage TypeSampler TypeSampledImage")
SPEC_CONSTANTS: Final = _with_result("OpSpecConstant")
#: Includes the specialization constants.
CONSTANTS: Final = _with_result("OpConstant", "OpSpecConstant") - {Op.ConstantPipeStorage}
REPLICATES: Final = named("ConstantCompositeReplicateEXT SpecConstantCompositeReplicateEXT")
VARIABLES: Final = named("Variable UntypedVariableKHR")
UNDEFINED: Final = named("Undef PoisonKHR")
EXTENDED: Final = named("ExtInst ExtInstWithForwardRefsKHR")
LINES: Final = named("Line NoLine")
NAMES: Final = named("Name MemberName")
DEBUG: Final = (
    NAMES | LINES | named("Source SourceContinued SourceExtension String ModuleProcessed")
)
DECORATE: Final = named("Decorate DecorateId DecorateString")
MEMBER_DECORATE: Final = named("MemberDecorate MemberDecorateString MemberDecorateIdEXT")
ANNOTATIONS: Final = DECORATE | MEMBER_DECORATE | named("GroupDecorate GroupMemberDecorate")
EXECUTION_MODES: Final = named("ExecutionMode ExecutionModeId")
MERGES: Final = named("SelectionMerge LoopMerge")
BRANCHES: Final = named("Branch BranchConditional Switch")
RETURNS: Final = named("Return ReturnValue")
ABORTS: Final = named(
    "Kill Unreachable TerminateInvocation TerminateRayKHR IgnoreIntersectionKHR EmitMeshTasksEXT "
    "AbortKHR"
)
TERMINATORS: Final = BRANCHES | RETURNS | ABORTS
TYPED_ACCESS_CHAINS: Final = named(
    "AccessChain InBoundsAccessChain PtrAccessChain InBoundsPtrAccessChain"
)
UNTYPED_ACCESS_CHAINS: Final = named(
    "UntypedAccessChainKHR UntypedInBoundsAccessChainKHR UntypedPtrAccessChainKHR "
    "UntypedInBoundsPtrAccessChainKHR"
)
ACCESS_CHAINS: Final = TYPED_ACCESS_CHAINS | UNTYPED_ACCESS_CHAINS

#: The instructions that may use any id before its definition.
FORWARD_REFERENCING: Final = (
    NAMES
    | DECORATE
    | MEMBER_DECORATE
    | EXECUTION_MODES
    | MERGES
    | named(
        "EntryPoint ConditionalEntryPointINTEL GraphEntryPointARM Branch Phi TypeForwardPointer "
        "ConditionalCapabilityINTEL ConditionalExtensionINTEL"
    )
)

#: The operations that OpSpecConstantOp allows; some of them need a capability.
CONSTANT_OPERATIONS: Final = ACCESS_CHAINS | named(
    "SConvert UConvert FConvert ConvertFToS ConvertSToF ConvertFToU ConvertUToF ConvertPtrToU "
    "ConvertUToPtr GenericCastToPtr PtrCastToGeneric Bitcast QuantizeToF16 SNegate Not IAdd ISub "
    "IMul UDiv SDiv UMod SRem SMod ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical "
    "BitwiseOr BitwiseAnd BitwiseXor FNegate FAdd FSub FMul FDiv FRem FMod VectorShuffle "
    "CompositeExtract CompositeInsert LogicalOr LogicalAnd LogicalNot LogicalEqual "
    "LogicalNotEqual Select IEqual INotEqual ULessThan SLessThan UGreaterThan SGreaterThan "
    "ULessThanEqual SLessThanEqual UGreaterThanEqual SGreaterThanEqual CooperativeMatrixLengthNV "
    "CooperativeMatrixLengthKHR"
)
