"""The FPFastMathDefault execution mode, and the older controls that it replaces."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_mode
from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.wording import defined_here
from spvguard.rules.shared.operand_shapes import is_int32
from spvguard.spirv import grammar, modes
from spvguard.spirv.enums import Decoration, ExecutionMode, FPFastMathMode, Op
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import EntryPoint

_FAST_MATH: Final = Topic(
    "fast-math defaults",
    why="The old and the new controls of floating-point optimizations could contradict each other.",
    link=extension_link("SPV_KHR_float_controls2"),
)

OPERANDS: Final = _FAST_MATH.rule(
    "fast-math-default-operands",
    "FPFastMathDefault takes a float scalar type and a 32-bit constant of fast-math flags. The "
    "flags exclude Fast, and AllowTransform needs AllowContract and AllowReassoc.",
)
CONFLICT: Final = _FAST_MATH.rule(
    "fast-math-default-conflict",
    "An entry point with FPFastMathDefault does not use ContractionOff, SignedZeroInfNanPreserve, "
    "NoContraction or the flag Fast.",
    fix="Replace it with the equivalent flags of FPFastMathDefault and FPFastMathMode.",
)

_REARRANGING: Final = FPFastMathMode.AllowContract | FPFastMathMode.AllowReassoc
_REPLACED_MODES: Final = modes.named("ContractionOff SignedZeroInfNanPreserve")


@checks(Op.ExecutionModeId)
def operands(cx: Context, inst: Instruction) -> None:
    if inst.literal(1) != ExecutionMode.FPFastMathDefault:
        return
    _, type, flags = inst.ids(3)
    if fault := _operand_fault(type, flags):
        cx.report(OPERANDS, inst, fault)


def _operand_fault(type: Instruction, flags: Instruction) -> str:
    if not (isinstance(type, Type) and type.is_float):
        return f"the target type of FPFastMathDefault is {type}, but must be a float scalar type"
    if not (isinstance(flags.value, int) and is_int32(flags.type)):
        return f"the flags {flags} must be a 32-bit integer constant that cannot be specialized"
    known = sum(grammar.kind("FPFastMathMode").enumerants.rows)
    if flags.value & ~known:
        return f"the flags {flags} have bits that are not fast-math flags"
    if flags.value & FPFastMathMode.Fast:
        return f"the flags {flags} include Fast, which FPFastMathDefault does not allow"
    if flags.value & FPFastMathMode.AllowTransform and ~flags.value & _REARRANGING:
        return (
            f"the flags {flags} include AllowTransform, which needs AllowContract and AllowReassoc"
        )
    return ""


@checks_mode(ExecutionMode.FPFastMathDefault)
def conflicts(cx: Context, entry: EntryPoint) -> None:
    default = entry.modes[ExecutionMode.FPFastMathDefault]
    if default in cx.broken:
        return
    notes = [(default, "FPFastMathDefault is declared here"), *defined_here(entry.inst)]
    found = [(entry.modes[m], modes.name(m)) for m in _REPLACED_MODES if m in entry.modes]
    used = _used_by(entry)
    for kind in Decoration.NoContraction, Decoration.FPFastMathMode:
        for annotation in cx.module.annotations.get(kind, ()):
            if annotation.target not in used:
                continue
            if kind == Decoration.NoContraction:
                found.append((annotation.target, f"NoContraction on {annotation.target}"))
            elif annotation.value & FPFastMathMode.Fast:
                found.append((annotation.target, f"the flag Fast on {annotation.target}"))
    for inst, what in found:
        message = f"{entry} has FPFastMathDefault, so it cannot also have {what}"
        cx.report(CONFLICT, inst, message, related=notes, entry=entry)


def _used_by(entry: EntryPoint) -> set[Instruction]:
    """The instructions that an entry point runs, and the constants that they use."""
    pending = [inst for function in entry.functions for inst in function.instructions]
    used = set(pending)
    while pending:
        constants = [
            operand for operand in pending.pop().refs if operand.is_constant and operand not in used
        ]
        used.update(constants)
        pending += constants
    return used
