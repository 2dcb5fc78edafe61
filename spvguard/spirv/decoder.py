"""Turns words into a module whose ids are resolved."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import Final

from spvguard.spirv import grammar, numbers, opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.errors import DecodeError
from spvguard.spirv.grammar import GrammarEntry
from spvguard.spirv.header import HEADER_WORDS, has_magic, word_format
from spvguard.spirv.instruction import NO_TYPE, ExtInst, Instruction, Type
from spvguard.spirv.module import Module
from spvguard.spirv.operands import KNOWN_TAILS, OperandError, Tail, TailKey, read_tail
from spvguard.spirv.structure import link

_VALUED: Final = opcodes.named("Constant ConstantTrue ConstantFalse ConstantNull")
_NULL_VALUES: Final[dict[int, int | float]] = {Op.TypeBool: False, Op.TypeInt: 0, Op.TypeFloat: 0.0}
_WITH_NUMBERS: Final = opcodes.named("Constant SpecConstant Switch")
_SPECIAL: Final = opcodes.TYPES | opcodes.EXTENDED | _VALUED | _WITH_NUMBERS | {Op.ExtInstImport}

# What an instruction's first word determines: its grammar entry, its opcode, the number of words
# before its operands, the positions of its leading ids, the position of the operands after those,
# its length, and whether it is in _SPECIAL. Positions count words from that first one.
_Shape = tuple[GrammarEntry, int, int, tuple[int, ...], int, int, bool]
_Words = tuple[int, ...]
#: A cache keyed by that first word.
_SHAPES: Final[dict[int, _Shape]] = {}
_MAX_CACHED_WORDS: Final = 32
#: The opcode, the result type, the result id, the set and the number of the instruction in it.
_EXTENDED_HEAD: Final = 5


def decode(data: bytes) -> Module:
    """Decode a binary of either byte order. Raises DecodeError."""
    if not has_magic(data):
        raise DecodeError("the file does not start with the SPIR-V magic number")
    count, extra = divmod(len(data), 4)
    byte_order = word_format(data).format[0]
    words = struct.unpack_from(f"{byte_order}{count}I", data)
    if extra:
        raise _partial_word_error(words, extra)
    return decode_words(words)


def _partial_word_error(words: _Words, extra: int) -> DecodeError:
    """Tell a file that was cut short from a whole module with bytes appended."""
    offset, opcode = HEADER_WORDS, Op.Nop
    while offset < len(words) and words[offset] >> 16:
        length, opcode = divmod(words[offset], 1 << 16)
        offset += length
    size = f"its size, {4 * len(words) + extra} bytes, is not a multiple of 4"
    if offset < len(words):
        return DecodeError(f"the file is damaged: {size}")
    if offset == len(words) and opcode in (Op.FunctionEnd, Op.GraphEndARM):
        stray = "1 stray byte" if extra == 1 else f"{extra} stray bytes"
        return DecodeError(f"the file has {stray} after its last function: {size}")
    return DecodeError(f"the file is truncated: {size}")


def decode_words(words: Sequence[int]) -> Module:
    if len(words) < HEADER_WORDS:
        raise DecodeError("the file is truncated: it ends inside the header")
    module = Module(words)
    decoder = _Decoder(module, tuple(words))
    decoder.read_instructions()
    decoder.resolve_forward_references()
    link(module)
    return module


def constant_value(type: Type, bits: int) -> int | float | None:
    """The number that the bits of a scalar constant encode."""
    if type.is_int:
        return numbers.wrap(bits, min(type.width, 64), type.signed)
    return _float_value(bits, *type.operands)


@lru_cache(maxsize=4096)
def _float_value(bits: int, *type_operands: object) -> float | None:
    format = numbers.float_format(type_operands)
    return format.value(bits) if format else None


class _Decoder:
    def __init__(self, module: Module, words: _Words) -> None:
        self.module = module
        self.words = words
        self.defined = module.by_id
        self.types: dict[int, Type] = {}
        self.sets: dict[Instruction, tuple[str, grammar.Entries]] = {}
        # Forward references: the user, the position in its `operands` and its `refs`, and the id.
        self.later_operands: list[tuple[Instruction, int, int, int]] = []
        self.later_types: list[tuple[Instruction, int]] = []

    def read_instructions(self) -> None:  # noqa: C901
        """One long loop, because a call for each instruction would cost a tenth of a whole run."""
        words, defined, types, total = self.words, self.defined, self.types, len(self.words)
        instructions, by_opcode = self.module.instructions, self.module.by_opcode
        later_operands, restricted_operands = self.later_operands, self.module.restricted_operands
        offset, index = HEADER_WORDS, 0
        while offset < total:
            index += 1
            shape = _SHAPES.get(words[offset]) or self.shape(index, offset)
            spec, opcode, head, id_positions, tail_start, length, is_special = shape
            end = offset + length
            if end > total:
                raise self.bad_length(spec, index, offset, end)
            own = words[offset:end]
            if is_special:
                inst = self.create(spec, index, offset, own)
                if isinstance(inst, ExtInst):
                    spec = inst.spec
                    tail_start = min(_EXTENDED_HEAD + spec.leading_ids, length)
                    id_positions = tuple(range(_EXTENDED_HEAD, tail_start))
            elif head == 1:
                inst = Instruction(spec, index, offset, 0, NO_TYPE)
            elif head == 3 and (type := types.get(own[1])) is not None:
                inst = Instruction(spec, index, offset, own[2], type)
            else:
                inst = self.create(spec, index, offset, own)

            refs = inst.refs
            for position in id_positions:
                target = defined.get(own[position])
                if target is None:
                    later_operands.append((inst, len(refs), len(refs), own[position]))
                    refs.append(NO_TYPE)
                else:
                    refs.append(target)
                    target.users.append(inst)
            if tail_start < length:
                width = self.number_width(inst) if is_special else 0
                key = spec, width, own[-1] if tail_start + 1 == length else own[tail_start:]
                tail = KNOWN_TAILS.get(key) or _tail(inst, key, own[tail_start:])
                inst.operands = refs + tail.operands
                inst.kinds = tail.kinds
                if tail.ids:
                    self.link_tail(inst, tail)
                if tail.restricted:
                    restricted_operands.append((inst, tail.restricted))
            elif len(refs) < spec.fewest_operands:
                raise _error(inst, f"is missing its operand '{inst.operand_name(len(refs))}'")

            if is_special:
                self.finish(inst)
            if head > 1 and (not inst.id or defined.setdefault(inst.id, inst) is not inst):
                raise self.bad_result(inst)
            instructions.append(inst)
            if opcode in by_opcode:
                by_opcode[opcode].append(inst)
            else:
                by_opcode[opcode] = [inst]
            offset = end

    def shape(self, index: int, offset: int) -> _Shape:
        length, opcode = divmod(self.words[offset], 1 << 16)
        spec = grammar.INSTRUCTIONS.get(opcode)
        if spec is None:
            raise DecodeError(f"unknown opcode {opcode}", index, offset)
        if length < spec.head:
            raise self.bad_length(spec, index, offset, offset + length)
        tail_start = min(spec.head + spec.leading_ids, length)
        id_positions = tuple(range(spec.head, tail_start))
        shape = spec, opcode, spec.head, id_positions, tail_start, length, opcode in _SPECIAL
        if length <= _MAX_CACHED_WORDS:
            _SHAPES[self.words[offset]] = shape
        return shape

    def bad_length(self, spec: GrammarEntry, index: int, offset: int, end: int) -> DecodeError:
        if end > len(self.words):
            message = f"the file is truncated: it ends inside {spec.name}"
        else:
            message = f"{spec.name} cannot have a word count of {end - offset}"
        return DecodeError(message, index, offset)

    def bad_result(self, inst: Instruction) -> DecodeError:
        if not inst.id:
            return _error(inst, "has the result id 0, but ids start at 1")
        earlier = self.defined[inst.id]
        return _error(inst, f"has the same result id as instruction {earlier.index}")

    def create(self, spec: GrammarEntry, index: int, offset: int, own: _Words) -> Instruction:
        """Any instruction, from its words, without its operands yet."""
        id = own[spec.head - 1] if spec.has_result else 0
        if spec.number in opcodes.TYPES:
            declared = Type(spec, index, offset, id, NO_TYPE)
            self.module.types.append(declared)
            return declared
        type = self.types.get(own[1], NO_TYPE) if spec.has_type else NO_TYPE
        if spec.number in opcodes.EXTENDED:
            inst: Instruction = self.extended(ExtInst(spec, index, offset, id, type), own)
        else:
            inst = Instruction(spec, index, offset, id, type)
        if spec.has_type and type is NO_TYPE:
            self.later_types.append((inst, own[1]))
        return inst

    def finish(self, inst: Instruction) -> None:
        opcode, type = inst.opcode, inst.type
        if isinstance(inst, Type):
            self.types[inst.id] = inst
            # Constants need the width of their type before the module is linked.
            if inst.is_scalar:
                inst.settle()
        elif opcode == Op.Constant:
            inst.value = constant_value(type, inst.literal(0))
        elif opcode == Op.ConstantNull:
            inst.value = _NULL_VALUES.get(type.opcode)
        elif opcode in _VALUED:
            inst.value = opcode == Op.ConstantTrue if type.is_bool else None
        elif opcode == Op.ExtInstImport:
            name = inst.string(0)
            entries = grammar.extended_set(name)
            if entries is None:
                raise _error(inst, f"imports the unknown instruction set '{name}'")
            self.sets[inst] = grammar.set_family(name), entries

    def link_tail(self, inst: Instruction, tail: Tail) -> None:
        for position, id in tail.ids:
            target = self.defined.get(id)
            if target is None:
                self.later_operands.append((inst, position, len(inst.refs), id))
                inst.refs.append(NO_TYPE)
            else:
                inst.operands[position] = target
                inst.refs.append(target)
                target.users.append(inst)

    def number_width(self, inst: Instruction) -> int:
        """The bit width of the literals of a constant or a switch; 0 for other instructions."""
        if inst.opcode not in _WITH_NUMBERS:
            return 0
        type = inst.type
        if inst.opcode == Op.Switch:
            type = inst.refs[0].type
            if not type.is_int:
                raise _error(inst, "has cases, but its selector is not an integer defined earlier")
        elif not (type.is_int or type.is_float):
            raise _error(inst, "needs an integer or float result type that is declared earlier")
        return type.width

    def extended(self, inst: ExtInst, own: _Words) -> ExtInst:
        """Gives the instruction its set, and the grammar entry that it has in that set."""
        if len(own) < _EXTENDED_HEAD or not inst.id:
            raise _error(inst, "is missing its result id, its set or its instruction number")
        set_id, number = own[3], own[4]
        inst.set = self.defined.get(set_id, NO_TYPE)
        if inst.set not in self.sets:
            raise _error(inst, f"uses the set %{set_id}, which is not an earlier OpExtInstImport")
        inst.set.users.append(inst)
        inst.family, entries = self.sets[inst.set]
        spec = entries.get(number)
        if spec is None and not inst.is_non_semantic:
            raise _error(inst, f"uses instruction {number}, which the set does not have")
        inst.spec = spec or grammar.opaque_instruction(number)
        return inst

    def resolve_forward_references(self) -> None:
        module, defined = self.module, self.defined
        for inst, position, ref_position, id in self.later_operands:
            target = defined.get(id) or self.definition(id)
            inst.operands[position] = inst.refs[ref_position] = target
            target.users.append(inst)
            is_allowed = inst.opcode in opcodes.FORWARD_REFERENCING or (
                position and inst.opcode in opcodes.BRANCHES
            )
            if not (is_allowed and target.index):
                module.forward_references.append((inst, target))
        for inst, type_id in self.later_types:
            target = self.definition(type_id)
            if isinstance(target, Type):
                inst.type = target
            if target.index and not isinstance(target, Type):
                module.bad_result_types.append((inst, target))
            else:
                module.forward_references.append((inst, target))

    def definition(self, id: int) -> Instruction:
        """The instruction that defines an id; for an undefined id, a broken placeholder."""
        if id not in self.defined:
            self.defined[id] = Instruction(NO_TYPE.spec, 0, 0, id, NO_TYPE)
            self.module.broken.add(self.defined[id])
        return self.defined[id]


def _tail(inst: Instruction, key: TailKey, words: _Words) -> Tail:
    try:
        return read_tail(key, words)
    except OperandError as problem:
        raise _error(inst, str(problem)) from None


def _error(inst: Instruction, predicate: str) -> DecodeError:
    name = inst.opname if isinstance(inst, ExtInst) and inst.family else inst.spec.name
    return DecodeError(f"{name} {predicate}", inst.index, inst.offset)
