"""Turns words into a module whose ids are resolved."""

from __future__ import annotations

import sys
from array import array
from typing import Any, Final

from spvguard.spirv import grammar, numbers, opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.errors import DecodeError
from spvguard.spirv.grammar import Entry, Kind, Operand
from spvguard.spirv.instruction import NO_TYPE, ExtInst, Instruction, Type
from spvguard.spirv.linker import link
from spvguard.spirv.module import Module

MAGIC: Final = 0x07230203
HEADER_WORDS: Final = 5
_MAGIC_BYTES: Final = {MAGIC.to_bytes(4, "little"): "little", MAGIC.to_bytes(4, "big"): "big"}
_VALUED: Final = opcodes.named("Constant ConstantTrue ConstantFalse ConstantNull")
_NEEDS_CARE: Final = opcodes.TYPES | opcodes.EXTENDED | _VALUED | {Op.ExtInstImport}


def has_magic(data: bytes) -> bool:
    return data[:4] in _MAGIC_BYTES


def decode(data: bytes) -> Module:
    """Decode a binary of either byte order. Raises DecodeError."""
    if not has_magic(data):
        raise DecodeError("the file does not start with the SPIR-V magic number")
    if len(data) % 4:
        raise DecodeError(f"the file is truncated: {len(data)} bytes are no whole number of words")
    words = array("I", data)
    if _MAGIC_BYTES[data[:4]] != sys.byteorder:
        words.byteswap()
    return decode_words(words.tolist())


def decode_words(words: list[int]) -> Module:
    if len(words) < HEADER_WORDS:
        raise DecodeError("the file is truncated: it ends inside the header")
    module = Module(words)
    decoder = _Decoder(module, words)
    decoder.read_instructions()
    decoder.resolve_forward_references()
    link(module)
    return module


def constant_value(type: Type, bits: int) -> int | float | None:
    """What the bits of a scalar constant stand for."""
    width = type.operands[0]
    if type.is_int:
        return numbers.wrap(bits, min(width, 64), type.operands[1] != 0)
    format = numbers.float_format(type.operands)
    return format.value(bits) if format else None


class _Decoder:
    def __init__(self, module: Module, words: list[int]) -> None:
        self.module = module
        self.words = words
        self.defined = module.by_id
        self.sets: dict[Instruction, tuple[str, grammar.Entries]] = {}
        # Ids that are used before they are defined, as an instruction and an operand's position.
        self.later_operands: list[tuple[Instruction, int]] = []
        self.later_types: list[tuple[Instruction, int]] = []
        # The operands that are being read.
        self.at = 0
        self.end = 0
        self.kinds: list[Kind] = []

    def read_instructions(self) -> None:
        words, defined, total = self.words, self.defined, len(self.words)
        instructions, by_opcode = self.module.instructions, self.module.by_opcode
        loaded = grammar.INSTRUCTIONS.loaded
        offset, index = HEADER_WORDS, 0
        while offset < total:
            index += 1
            opcode = words[offset] & 0xFFFF
            end = offset + (words[offset] >> 16)
            spec = loaded.get(opcode) or self.first_use(opcode, index, offset)
            at = offset + 1 + spec.has_type + spec.has_result
            if not at <= end <= total:
                raise self.bad_length(spec, index, offset, end)
            id = words[at - 1] if spec.has_result else 0
            type = defined.get(words[offset + 1]) if spec.has_type else NO_TYPE
            if not isinstance(type, Type):
                inst = self.create(spec, index, offset, id, NO_TYPE)
                self.later_types.append((inst, words[offset + 1]))
            elif opcode in _NEEDS_CARE:
                inst = self.create(spec, index, offset, id, type)
            else:
                inst = Instruction(spec, index, offset, id, type)
            if spec.fewest_ids <= end - at <= spec.most_ids:
                self.read_ids(inst, words[at:end])
            else:
                self.read_operands(inst, at, end)
            if opcode in _NEEDS_CARE:
                self.finish(inst)
            if spec.has_result:
                if not id or id in defined:
                    raise self.bad_result(inst)
                defined[id] = inst
            instructions.append(inst)
            by_opcode.setdefault(opcode, []).append(inst)
            offset = end

    def first_use(self, opcode: int, index: int, offset: int) -> Entry:
        spec = grammar.INSTRUCTIONS.get(opcode)
        if spec is None:
            raise DecodeError(f"no known instruction has the opcode {opcode}", index, offset)
        return spec

    def bad_length(self, spec: Entry, index: int, offset: int, end: int) -> DecodeError:
        if end > len(self.words):
            message = f"the file is truncated: it ends inside {spec.name}"
        else:
            message = f"{spec.name} cannot have a word count of {end - offset}"
        return DecodeError(message, index, offset)

    def bad_result(self, inst: Instruction) -> DecodeError:
        if not inst.id:
            return _error(inst, "has the result id 0, but ids start at 1")
        earlier = self.defined[inst.id]
        return _error(inst, f"defines {inst} again, after instruction {earlier.index}")

    def create(self, spec: Entry, index: int, offset: int, id: int, type: Type) -> Instruction:
        if spec.number in opcodes.TYPES:
            self.module.types.append(Type(spec, index, offset, id, NO_TYPE))
            return self.module.types[-1]
        if spec.number in opcodes.EXTENDED:
            return ExtInst(spec, index, offset, id, type)
        return Instruction(spec, index, offset, id, type)

    def finish(self, inst: Instruction) -> None:
        opcode, type = inst.opcode, inst.type
        if opcode == Op.Constant:
            inst.value = constant_value(type, inst.operands[0])
        elif opcode == Op.ConstantNull:
            if type.is_scalar:
                inst.value = False if type.is_bool else 0 if type.is_int else 0.0
        elif opcode in _VALUED:
            inst.value = opcode == Op.ConstantTrue if type.is_bool else None
        elif opcode == Op.ExtInstImport:
            (name,) = inst.operands
            entries = grammar.extended_set(name)
            if entries is None:
                raise _error(inst, f"imports the unknown instruction set '{name}'")
            self.sets[inst] = grammar.set_family(name), entries

    def read_ids(self, inst: Instruction, operands: list[Any]) -> None:
        defined = self.defined
        for position, id in enumerate(operands):
            target = defined.get(id)
            if target is None:
                self.later_operands.append((inst, position))
            else:
                operands[position] = target
                target.users.append(inst)
        inst.operands = inst.refs = operands

    def read_operands(self, inst: Instruction, at: int, end: int) -> None:
        self.at, self.end = at, end
        inst.operands, inst.refs = [], []
        inst.kinds = self.kinds = []
        if isinstance(inst, ExtInst):
            self.read_extended(inst)
        else:
            self.read(inst, inst.spec.operands)
        if self.at != end:
            raise _error(inst, f"has {end - self.at} word(s) after its last operand")

    def read(self, inst: Instruction, expected: tuple[Operand, ...]) -> None:
        for operand in expected:
            if self.at < self.end:
                self.read_one(inst, operand.kind)
                while operand.repeats and self.at < self.end:
                    self.read_one(inst, operand.kind)
            elif not operand.optional:
                raise _error(inst, f"ends before its operand '{operand.name}'")

    def read_one(self, inst: Instruction, kind: Kind) -> None:
        encoding = kind.encoding
        if encoding == grammar.PAIR:
            self.read(inst, kind.parts)
            return
        operands = inst.operands
        word = self.words[self.at]
        self.at += 1
        self.kinds.append(kind)
        operands.append(word)
        if encoding == grammar.ID:
            target = self.defined.get(word)
            if target is None:
                self.later_operands.append((inst, len(operands) - 1))
            else:
                operands[-1] = target
                inst.refs.append(target)
                target.users.append(inst)
        elif encoding == grammar.VALUE:
            self.read_enumerant(inst, kind, word)
        elif encoding == grammar.STRING:
            operands[-1] = self.read_string(inst)
        elif encoding == grammar.MASK:
            for bit in grammar.bits(word):
                self.read_enumerant(inst, kind, bit)
        elif encoding == grammar.NUMBER:
            operands[-1] = self.read_number(inst)
        elif encoding == grammar.CONSTANT_OPCODE:
            if word not in opcodes.CONSTANT_OPERATIONS:
                raise _error(inst, f"holds the opcode {word}, which is no constant operation")
            self.read(inst, grammar.INSTRUCTIONS[word].operands)

    def read_enumerant(self, inst: Instruction, kind: Kind, value: int) -> None:
        entry = kind.enumerants.get(value)
        if entry is None:
            raise _error(inst, f"has the value {value}, which is no known {kind.name}")
        if entry.is_restricted:
            self.module.restricted_operands.append((inst, kind, entry))
        if entry.operands:
            self.read(inst, entry.operands)

    def read_string(self, inst: Instruction) -> str:
        start = self.at - 1
        packed = array("I", self.words[start : self.end])
        if sys.byteorder == "big":
            packed.byteswap()
        text, terminator, _ = packed.tobytes().partition(b"\0")
        if not terminator:
            raise _error(inst, "has a string without a closing null")
        self.at = start + len(text) // 4 + 1
        return text.decode("utf-8", "surrogateescape")

    def read_number(self, inst: Instruction) -> int:
        """The bits of a literal, with those that pad it to whole words."""
        type = inst.type
        if inst.opcode == Op.Switch:
            selector = inst.operands[0]
            type = selector.type if isinstance(selector, Instruction) else NO_TYPE
            if not type.is_int:
                raise _error(inst, "has cases, but its selector is not an integer defined earlier")
        elif not (type.is_int or type.is_float):
            raise _error(
                inst, "holds a number, but its type is no integer or float defined earlier"
            )
        start = self.at - 1
        self.at = start + (type.operands[0] + 31) // 32
        if not start < self.at <= self.end:
            raise _error(inst, f"does not hold a number of {type.operands[0]} bits")
        return sum([word << 32 * n for n, word in enumerate(self.words[start : self.at])])

    def read_extended(self, inst: ExtInst) -> None:
        if self.end - self.at < 2:
            raise _error(inst, "ends before it names an extended instruction")
        set_id, number = self.words[self.at : self.at + 2]
        self.at += 2
        inst.set = self.defined.get(set_id, NO_TYPE)
        if inst.set not in self.sets:
            raise _error(inst, f"names the set %{set_id}, which is no earlier OpExtInstImport")
        inst.set.users.append(inst)
        inst.family, entries = self.sets[inst.set]
        spec = entries.get(number)
        if spec is None and not inst.is_non_semantic:
            raise _error(inst, f"names instruction {number}, which that set does not have")
        inst.spec = spec or grammar.opaque_instruction(number)
        self.read(inst, inst.spec.operands)
        if inst.is_non_semantic:
            # Later revisions of such a set may add operands, and all of them are ids.
            self.read(inst, grammar.ANY_IDS)

    def resolve_forward_references(self) -> None:
        module = self.module
        for inst, position in self.later_operands:
            target = inst.operands[position] = self.definition(inst.operands[position])
            target.users.append(inst)
            if inst.refs is not inst.operands:
                inst.refs.append(target)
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
        """What defines an id, or else a broken stand-in with the index 0."""
        if id not in self.defined:
            self.defined[id] = Instruction(NO_TYPE.spec, 0, 0, id, NO_TYPE)
            self.defined[id].broken = True
        return self.defined[id]


def _error(inst: Instruction, predicate: str) -> DecodeError:
    name = inst.opname if isinstance(inst, ExtInst) and inst.family else inst.spec.name
    return DecodeError(f"{name} {predicate}", inst.index, inst.offset)
