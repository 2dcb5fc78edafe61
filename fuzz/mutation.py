"""Changes a binary so that it mostly still decodes, which lets mutants reach the rules."""

import struct
from collections.abc import Callable
from random import Random
from typing import Final

from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.grammar import GrammarEntry, Kind, OperandSpec
from spvguard.spirv.header import HEADER_WORDS
from spvguard.spirv.instruction import ExtInst, Instruction
from spvguard.spirv.module import Module

_EDGES: Final = (0, 0, 1, 1, 2, 3, 4, 8, 16, 32, 64, 255, 0xFFFF, 2**31 - 1, 2**31, 2**32 - 1)
_OPCODES: Final = list(grammar.INSTRUCTIONS.rows)
_CONSTANT_OPERATIONS: Final = sorted(opcodes.CONSTANT_OPERATIONS)
_ID: Final = grammar.kind("IdRef")


def mutate(parent: Module, random: Random) -> bytes:
    mutant = _Mutant(parent, random)
    if parent.instructions:
        for change in random.choices(_CHANGES, _WEIGHTS, k=random.choice((1, 1, 1, 2, 2, 3, 6))):
            change(mutant, random.choice(parent.instructions))
    words = mutant.header + [word for group in mutant.groups for word in group]
    return struct.pack(f"<{len(words)}I", *words)


class _Mutant:
    def __init__(self, parent: Module, random: Random) -> None:
        self.parent = parent
        self.random = random
        self.header = list(parent.words[:HEADER_WORDS])
        self.defined = [inst for inst in parent.instructions if inst.id] or parent.instructions
        #: For each instruction of the parent, the words that now stand in its place.
        self.groups = [self.words_of(inst) for inst in parent.instructions]

    def words_of(self, inst: Instruction) -> list[int]:
        words = self.parent.words
        return list(words[inst.offset : inst.offset + (words[inst.offset] >> 16)])

    def put(self, inst: Instruction, words: list[int]) -> None:
        self.groups[inst.index - 1] = _counted(words)

    def new_id(self) -> int:
        self.header[3] = self.header[3] + 1 & 0xFFFFFFFF
        return max(self.header[3] - 1, 0)

    def id_for(self, user: Instruction, old: object = None) -> int:
        """A random id, usually defined before `user` and often of the same kind as `old`."""
        pool = self.random.choices(self.defined, k=12)
        if self.random.random() < 0.9:
            pool = [inst for inst in pool if inst.index < user.index] or pool
        if self.random.random() < 0.8:
            is_value = bool(old.type.id) if isinstance(old, Instruction) else True
            pool = [inst for inst in pool if bool(inst.type.id) == is_value] or pool
        if isinstance(old, Instruction) and self.random.random() < 0.5:
            pool = [inst for inst in pool if inst.opcode == old.opcode] or pool
        return pool[0].id

    def operands(self, user: Instruction, expected: tuple[OperandSpec, ...]) -> list[int]:
        words = []
        for operand in expected:
            count = self.random.randrange(4 if operand.repeats else 2) if operand.optional else 1
            if not count:
                break
            for _ in range(count):
                words += self.operand(user, operand.kind)
        return words

    def operand(self, user: Instruction, kind: Kind, old: object = None) -> list[int]:
        random = self.random
        if kind.encoding == grammar.ID:
            return [self.id_for(user, old)]
        if kind.encoding == grammar.PAIR:
            return self.operands(user, kind.parts)
        if kind.encoding == grammar.CONSTANT_OPCODE:
            opcode = random.choice(_CONSTANT_OPERATIONS)
            return [opcode, *self.operands(user, grammar.INSTRUCTIONS[opcode].operands)]
        if kind.encoding in (grammar.VALUE, grammar.MASK) and kind.enumerants.rows:
            count = random.randint(1, 3) if kind.encoding == grammar.MASK else 1
            values = sorted(set(random.choices(list(kind.enumerants.rows), k=count)))
            parameters = [self.operands(user, kind.enumerants[value].operands) for value in values]
            return [sum(values), *[word for words in parameters for word in words]]
        if kind.encoding == grammar.STRING:
            return [random.getrandbits(24)]
        if isinstance(old, int) and random.random() < 0.4:
            return [old + random.choice((-4, -1, 1, 4)) & 0xFFFFFFFF]
        return [random.choice(_EDGES)]

    def head(self, user: Instruction, spec: GrammarEntry, id: int) -> list[int]:
        type = user.type.id or self.id_for(user, user.type)
        return [spec.number, *[type] * spec.has_type, *[id] * spec.has_result]

    def change_operand(self, inst: Instruction) -> None:
        if not inst.operands:
            return
        words, position = self.words_of(inst), self.random.randrange(len(inst.operands))
        old, kind = inst.operands[position], inst.kinds[position] if inst.kinds else _ID
        at = max(1, len(words) - sum(map(_word_count, inst.operands[position:])))
        has_parameters = any(row[1] for row in kind.enumerants.rows.values())
        is_last = has_parameters or kind.encoding == grammar.CONSTANT_OPCODE
        words[at : len(words) if is_last else at + _word_count(old)] = self.operand(inst, kind, old)
        self.put(inst, words)

    def change_type(self, inst: Instruction) -> None:
        if inst.type.id:
            self.put(inst, [inst.opcode, self.id_for(inst, inst.type), *self.words_of(inst)[2:]])

    def change_opcode(self, inst: Instruction) -> None:
        """Picks a nearby opcode, which is usually of the same family."""
        words = self.words_of(inst)
        step = self.random.randint(-8, 8)
        if isinstance(inst, ExtInst):
            self.put(inst, [*words[:4], abs(words[4] + step) & 0xFFFFFFFF, *words[5:]])
        elif spec := grammar.INSTRUCTIONS.get(inst.opcode + step):
            head = self.head(inst, spec, inst.id or self.new_id())
            alike = [o.kind for o in spec.operands] == [o.kind for o in inst.spec.operands]
            kept = words[1 + inst.spec.has_type + inst.spec.has_result :]
            self.put(inst, head + (kept if alike else self.operands(inst, spec.operands)))

    def change_length(self, inst: Instruction) -> None:
        words = self.words_of(inst)
        if inst.spec.operands and inst.spec.operands[-1].optional:
            longer = words + self.operand(inst, inst.spec.operands[-1].kind)
            self.put(inst, self.random.choice((longer, words[:-1] or words)))

    def change_version(self, _: Instruction) -> None:
        self.header[1] = 1 << 16 | self.random.randrange(7) << 8

    def insert(self, inst: Instruction) -> None:
        spec = grammar.INSTRUCTIONS[self.random.choice(_OPCODES)]
        words = self.head(inst, spec, self.new_id()) + self.operands(inst, spec.operands)
        self.groups[inst.index - 1] += _counted(words)

    def decorate(self, inst: Instruction) -> None:
        of_member = inst.opcode == Op.TypeStruct and self.random.random() < 0.7
        head = [Op.MemberDecorate, inst.id, self.random.randrange(3)]
        words = head if of_member else [Op.Decorate, inst.id or self.id_for(inst)]
        place = (self.parent.types or [inst])[0].index - 1
        self.groups[place][:0] = _counted(words + self.operand(inst, grammar.kind("Decoration")))

    def delete(self, inst: Instruction) -> None:
        self.groups[inst.index - 1] = []

    def repeat(self, inst: Instruction) -> None:
        words = self.words_of(inst)
        if inst.id:
            words[2 if isinstance(inst, ExtInst) else 1 + inst.spec.has_type] = self.new_id()
        self.groups[inst.index - 1] += words

    def move(self, inst: Instruction) -> None:
        words, self.groups[inst.index - 1] = self.groups[inst.index - 1], []
        distance = self.random.choice((2, 5, len(self.groups)))
        place = inst.index + self.random.randint(-distance, distance)
        self.groups[place % len(self.groups)] += words


_WEIGHTED: Final[dict[Callable[[_Mutant, Instruction], None], int]] = {
    _Mutant.change_operand: 20,
    _Mutant.change_type: 6,
    _Mutant.change_opcode: 4,
    _Mutant.change_length: 4,
    _Mutant.change_version: 1,
    _Mutant.insert: 3,
    _Mutant.decorate: 3,
    _Mutant.delete: 2,
    _Mutant.repeat: 2,
    _Mutant.move: 2,
}
_CHANGES: Final = list(_WEIGHTED)
_WEIGHTS: Final = list(_WEIGHTED.values())


def _counted(words: list[int]) -> list[int]:
    return [min(len(words), 0xFFFF) << 16 | words[0] & 0xFFFF, *words[1:]]


def _word_count(operand: object) -> int:
    is_text = isinstance(operand, str)
    return len(str(operand).encode("utf-8", "surrogateescape")) // 4 + 1 if is_text else 1
