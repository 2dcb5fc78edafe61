"""Names, lists and notes shared by messages, so that all rules word them the same way."""

from collections.abc import Iterable

from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Annotation, Instruction, Type
from spvguard.spirv.module import EntryPoint

#: A related instruction that a finding points at, and the text to show there.
Note = tuple[Instruction, str]


def either(words: Iterable[object], conjunction: str = "or") -> str:
    """A list in prose: "a, b or c"."""
    *most, last = map(str, words)
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def any_of(kind: str, values: Iterable[int]) -> str:
    """Enumerants in prose: "Input or Output"."""
    return either(grammar.name_of(kind, value) for value in sorted(values))


def storage_name(storage: int) -> str:
    return grammar.name_of("StorageClass", storage)


def capability_name(capability: int) -> str:
    return grammar.name_of("Capability", capability)


def target_name(target: Instruction, member: int | None) -> str:
    """The name of a decoration's target: an id, or one member of a struct."""
    if member is not None and isinstance(target, Type):
        return target.member_label(member)
    return str(target)


def role_of(inst: Instruction, position: int, name: str = "") -> str:
    """Names an operand, by default as the grammar does: "'Base' of OpBitCount"."""
    return f"'{name or inst.operand_name(position)}' of {inst.opname}"


def defined_here(*subjects: Instruction) -> list[Note]:
    """Notes that point at values, types, variables, labels or entry points."""
    return [(subject, _introduction(subject)) for subject in subjects]


def _introduction(inst: Instruction) -> str:
    if inst.opcode in (Op.EntryPoint, Op.ConditionalEntryPointINTEL):
        return "the entry point is declared here"
    if inst.opcode == Op.Label:
        return f"{inst} starts here"
    is_declaration = isinstance(inst, Type) or inst.opcode in opcodes.VARIABLES
    return f"{inst} is {'declared' if is_declaration else 'defined'} here"


def applied_here(annotation: Annotation) -> list[Note]:
    return [(annotation.inst, f"{annotation} is applied here")]


def run_by(inst: Instruction, entry: EntryPoint) -> list[Note]:
    """Notes that lead from an entry point to an instruction that it runs."""
    notes = [(entry.function.inst, f"{entry} starts here")]
    if inst.function is not None and inst.function is not entry.function:
        notes.append((inst.function.inst, f"it calls {inst.function}"))
    return notes
