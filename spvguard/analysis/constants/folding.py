"""The exact values of constants, with specialization constants at their defaults or as given.

A value is an int (negative only if its type is signed), a float, a bool, a tuple or a Repeated.
None, as a whole or as a part, is unknown or undefined.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Final

from spvguard.analysis.constants import operations
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module

_LONGEST_TUPLE: Final = 16
#: An insertion copies the other parts, so one among more than these gives an unknown value.
_MOST_COPIED: Final = 256
_SETTABLE: Final = opcodes.named("SpecConstant SpecConstantTrue SpecConstantFalse")
_COMPOSITES: Final = opcodes.named("ConstantComposite SpecConstantComposite")
_OPERATIONS: Final = operations.COMPONENTWISE | opcodes.named(
    "Select CompositeExtract CompositeInsert VectorShuffle CopyObject"
)
_FOLDABLE: Final = opcodes.CONSTANTS | opcodes.TYPES | _OPERATIONS


class Repeated:
    """A null or replicated composite that is longer than any ordinary vector."""

    __slots__ = ("count", "element", "inserted")

    def __init__(self, element: Any, count: int, inserted: Mapping[int, Any]) -> None:
        self.element = element
        self.count = count
        #: The parts that OpCompositeInsert has replaced, by index.
        self.inserted = inserted


def default_value(module: Module, inst: Instruction) -> Any:
    """The value of a constant, with specialization constants at their defaults."""
    if inst.value is not None or inst.opcode not in opcodes.CONSTANTS:
        return inst.value
    return module.fact(defaults).value(inst)


def constant_value(module: Module, inst: Instruction) -> Any:
    """The value of a constant that no specialization can change."""
    if inst.value is not None or inst.opcode not in opcodes.CONSTANTS:
        return inst.value
    folder = module.fact(defaults)
    return None if folder.is_specializable(inst) else folder.value(inst)


def default_count(module: Module, type: Type) -> int:
    """`type.count`, with a specialized length at its default; 0 where there is none."""
    return type.count or module.fact(defaults).count(type)


def defaults(module: Module) -> ConstantFolder:
    return ConstantFolder(module, {})


def part_of(composite: Any, index: int) -> Any:
    if isinstance(composite, Repeated) and index < composite.count:
        return composite.inserted.get(index, composite.element)
    return composite[index] if isinstance(composite, tuple) and index < len(composite) else None


class ConstantFolder:
    """Folds on demand. `given` has values for scalar specialization constants."""

    def __init__(self, module: Module, given: Mapping[Instruction, Any]) -> None:
        self._broken = module.broken
        self._given = given
        # That of a type is its null.
        self._values: dict[Instruction, Any] = {}
        self._specializable: set[Instruction] = set()

    def value(self, wanted: Instruction) -> Any:
        """The value of a constant, or of plain arithmetic on constants inside a function."""
        values = self._values
        pending = [wanted]
        while wanted not in values:
            inst = pending[-1]
            if inst in values:
                pending.pop()
            elif inst.value is not None or inst in self._broken or inst.opcode not in _FOLDABLE:
                values[inst] = inst.value
            elif missing := [source for source in _sources(inst) if source not in values]:
                pending += missing
            else:
                values[inst] = self._fold(inst)
                if inst.opcode in _SETTABLE or not self._specializable.isdisjoint(_sources(inst)):
                    self._specializable.add(inst)
        return values[wanted]

    def is_specializable(self, inst: Instruction) -> bool:
        self.value(inst)
        return inst in self._specializable

    def count(self, type: Type) -> int:
        """The components, columns or elements of a type; 0 where no constant gives them."""
        if type.count or type.opcode not in (Op.TypeArray, Op.TypeVectorIdEXT):
            return type.count
        length = type.ref(1)
        value = self.value(length) if length.is_constant and length.index < type.index else None
        return max(0, value) if length.type.is_int and isinstance(value, int) else 0

    def _fold(self, inst: Instruction) -> Any:
        if isinstance(inst, Type):
            return self._null(inst)
        opcode, type, known = inst.opcode, inst.type, self._values
        if opcode in _SETTABLE:
            return self._given.get(inst, _default(inst))
        if opcode == Op.ConstantNull:
            return known.get(type)
        if opcode in _COMPOSITES and not type.is_cooperative_matrix:
            return None if type.is_scalar else tuple([known.get(operand) for operand in inst.refs])
        if opcode in opcodes.REPLICATES:
            return self._repeat(type, known.get(inst.ref(0)))
        if opcode == Op.SpecConstantOp:
            return self._operate(inst.literal(0), type, inst.operands[1:])
        return self._operate(opcode, type, inst.operands)

    def _null(self, type: Type) -> Any:
        if type.is_scalar:
            return False if type.is_bool else 0 if type.is_int else 0.0
        if type.is_struct:
            return tuple([self._values.get(member) for member in type.members])
        return self._repeat(type, self._values.get(type.element))

    def _repeat(self, type: Type, element: Any) -> Any:
        count = len(type.members) or self.count(type)
        if type.is_scalar or not count:
            return None
        return (element,) * count if count <= _LONGEST_TUPLE else Repeated(element, count, {})

    def _operate(self, opcode: int, result: Type, operands: tuple[Any, ...]) -> Any:
        if opcode not in _OPERATIONS:
            return None
        ids = [operand for operand in operands if isinstance(operand, Instruction)]
        values = [
            None if isinstance(operand, Type) else self._values.get(operand) for operand in ids
        ]
        literals = operands[len(ids) :]
        if opcode in operations.COMPONENTWISE:
            return _componentwise(opcode, result, ids, values)
        if opcode == Op.Select:
            value = _select(*values)
        elif opcode == Op.CompositeInsert:
            value = _insert(values[0], values[1], literals)
        elif opcode == Op.VectorShuffle:
            value = _shuffle(values[0], values[1], literals)
        else:
            value = values[0]
            for index in literals:
                value = part_of(value, index)
        return value if _suits(result, value) else None


def _sources(inst: Instruction) -> list[Instruction]:
    """What a value is worked out from. Only earlier instructions count, so there is no cycle."""
    sized_by_type = inst.opcode == Op.ConstantNull or inst.opcode in opcodes.REPLICATES
    sources = [*inst.refs, inst.type] if sized_by_type else inst.refs
    return [source for source in sources if source.index < inst.index]


def _default(inst: Instruction) -> Any:
    if inst.opcode == Op.SpecConstant:
        return operations.from_bits(inst.type, inst.literal(0))
    return inst.opcode == Op.SpecConstantTrue if inst.type.is_bool else None


def _suits(type: Type, value: object) -> bool:
    if isinstance(value, bool):
        return type.is_bool
    if isinstance(value, int):
        return type.is_int
    return type.is_float if isinstance(value, float) else not type.is_scalar


def _componentwise(opcode: int, result: Type, ids: list[Instruction], values: list[Any]) -> Any:
    types = [operand.type.component for operand in ids]
    if result.is_scalar:
        return operations.apply(opcode, result, types, values)
    if not all(isinstance(operand, tuple) and len(operand) == len(values[0]) for operand in values):
        return None
    lanes = zip(*values, strict=True)
    return tuple([operations.apply(opcode, result.component, types, lane) for lane in lanes])


def _select(condition: Any, if_true: Any, if_false: Any) -> Any:
    if isinstance(condition, tuple):
        choices = [(part_of(if_false, n), part_of(if_true, n)) for n in range(len(condition))]
        lanes = zip(condition, choices, strict=True)
        return tuple([pair[pick] if isinstance(pick, bool) else None for pick, pair in lanes])
    return (if_false, if_true)[condition] if isinstance(condition, bool) else None


def _shuffle(first: Any, second: Any, picks: Sequence[int]) -> Any:
    if not isinstance(first, tuple):
        return None
    both = first + second if isinstance(second, tuple) else first
    return tuple([part_of(both, pick) for pick in picks])


def _insert(value: Any, composite: Any, indexes: Sequence[int]) -> Any:
    path = []
    for index in indexes:
        path.append((composite, index))
        composite = part_of(composite, index)
    while path:
        outer, index = path.pop()
        if isinstance(outer, Repeated) and len(outer.inserted) < _MOST_COPIED:
            value = Repeated(outer.element, outer.count, {**outer.inserted, index: value})
        elif isinstance(outer, tuple) and index < len(outer) <= _MOST_COPIED:
            value = (*outer[:index], value, *outer[index + 1 :])
        else:
            value = None
    return value
