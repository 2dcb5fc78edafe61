"""Shared memory that is read although nothing has written it."""

from typing import Final

from spvguard.analysis.dataflow.evaluation import default_constants
from spvguard.analysis.dataflow.frames import CallTree
from spvguard.analysis.pointers import derived_from
from spvguard.engine.context import Context
from spvguard.engine.wording import defined_here
from spvguard.rules.hazards.topics import should_check
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Decoration, Op
from spvguard.spirv.instruction import EntryPoint, Instruction
from spvguard.spirv.module import Module

#: These read, and what they write is undefined if what they read is.
_READS: Final = opcodes.named(
    "Load AtomicLoad AtomicIAdd AtomicISub AtomicIIncrement AtomicIDecrement AtomicSMin AtomicUMin "
    "AtomicSMax AtomicUMax AtomicOr AtomicXor AtomicFAddEXT AtomicFMinEXT AtomicFMaxEXT"
)
_ACCUMULATING: Final = opcodes.named("IAdd ISub FAdd FSub FMul")
_HELP: Final = "store a first value from one invocation, and put a barrier after that store"


def check(cx: Context, entry: EntryPoint, shared: list[Instruction]) -> None:
    module = cx.module
    for variable in shared:
        # Blocks of shared memory alias each other, so another variable may write this one.
        is_block = variable.type.pointee.without_arrays.decoration(Decoration.Block)
        if variable.refs or is_block:
            continue
        reads = _reads_if_never_written(module, variable)
        if not reads:
            continue
        # The rule's file brings in the whole search for paths, which most shaders never need.
        from spvguard.rules.hazards.uninitialized import UNINITIALIZED

        if not should_check(cx, UNINITIALIZED):
            return
        for read in reads:
            frames = module.fact(CallTree).running(read, entry)
            if not all(module.fact(default_constants).never_runs(frame, read) for frame in frames):
                message = f"the shared variable {variable} is read, but nothing gives it a value"
                cx.report(UNINITIALIZED, read, message, _HELP, defined_here(variable), entry)
                break


def _reads_if_never_written(module: Module, variable: Instruction) -> list[Instruction]:
    """The reads whose result is used; none if anything may set the variable."""
    found = []
    pointers = set(derived_from(module, variable))
    for pointer in pointers:
        for user in pointer.users:
            if user.opcode in _READS:
                if any(consumer.block for consumer in user.users):
                    found.append(user)
                continue
            may_write = user.block and user.opcode != Op.AccessChain and not user.is_non_semantic
            if may_write and not _accumulates(user, pointers):
                return []
    return sorted(found, key=lambda read: read.index)


def _accumulates(user: Instruction, pointers: set[Instruction]) -> bool:
    """Whether this is a store like that of `sum += x`, which builds on the variable itself."""
    if user.opcode != Op.Store or user.refs[1].opcode not in _ACCUMULATING:
        return False
    return any(
        operand.opcode == Op.Load and operand.refs[0] in pointers for operand in user.refs[1].refs
    )
