"""Splits the words of an instruction into operands, as the grammar describes them."""

from __future__ import annotations

from typing import final

from spvguard.spirv import grammar, opcodes
from spvguard.spirv.grammar import GrammarEntry, Kind, OperandSpec
from spvguard.spirv.instruction import Operand


class OperandError(Exception):
    """Its message continues a sentence that starts with the instruction's name."""


@final
class Tail:
    """The operands after an instruction's leading ids."""

    __slots__ = (
        "has_ids", "inner_ids", "is_restricted", "kinds", "last_ids", "operands", "restricted",
        "unknown", "width",
    )  # fmt: skip

    def __init__(self, spec: GrammarEntry, words: list[int], data: bytes, width: int) -> None:
        """`data` holds the same words, in little-endian order."""
        reader = _Reader(spec, words, data, width)
        #: The kinds of all operands, including the leading ids.
        self.kinds = reader.kinds
        #: The enumerants that need a version, capability or extension.
        self.restricted = tuple(reader.restricted)
        self.is_restricted = bool(reader.restricted)
        #: The kind and the number of each enumerant, mask bit or opcode that the grammar lacks.
        self.unknown = tuple(reader.unknown)
        #: That of the literal numbers of a constant or a switch, in bits.
        self.width = width
        ids, count = reader.ids, len(reader.operands)
        self.has_ids = bool(ids)
        are_last = self.has_ids and ids[0][0] + len(ids) == count and not reader.is_cut_short
        #: The number of ids, if they are the last words. `operands` then ends before them.
        self.last_ids = len(ids) if are_last else 0
        #: Otherwise each id with its position in `operands`, where it is still a number.
        self.inner_ids: tuple[tuple[int, int], ...] = () if are_last else tuple(ids)
        self.operands = tuple(reader.operands[: count - self.last_ids])


@final
class _Reader:
    def __init__(self, spec: GrammarEntry, words: list[int], data: bytes, width: int) -> None:
        self.operands: list[Operand] = []
        self.kinds = [operand.kind for operand in spec.operands[: spec.leading_ids]]
        self.ids: list[tuple[int, int]] = []
        self.restricted: list[tuple[Kind, GrammarEntry]] = []
        self.width = width
        self.unknown: list[tuple[str, int]] = []
        #: Whether one of those may have parameters, so that the words after it were not read.
        self.is_cut_short = False
        self._words = words
        self._data = data
        self._at = 0
        self._read(spec.operands[spec.leading_ids :])
        if self._at < len(words):
            raise OperandError(f"has {len(words) - self._at} extra word(s) after its last operand")

    def _read(self, expected: tuple[OperandSpec, ...]) -> None:
        end = len(self._words)
        for operand in expected:
            if self._at < end:
                self._read_one(operand.kind)
                while operand.repeats and self._at < end:
                    self._read_one(operand.kind)
            elif not (operand.optional or self.is_cut_short):
                raise OperandError(f"is missing its operand '{operand.name}'")

    def _read_one(self, kind: Kind) -> None:
        encoding = kind.encoding
        if encoding == grammar.PAIR:
            self._read(kind.parts)
            return
        word = self._words[self._at]
        self._at += 1
        self.kinds.append(kind)
        self.operands.append(word)
        if encoding == grammar.ID:
            self.ids.append((len(self.operands) - 1, word))
        elif encoding == grammar.VALUE:
            self._read_enumerant(kind, word)
        elif encoding == grammar.STRING:
            self.operands[-1] = self._read_string()
        elif encoding == grammar.MASK:
            for bit in grammar.bits(word):
                self._read_enumerant(kind, bit)
        elif encoding == grammar.NUMBER:
            self.operands[-1] = self._read_number()
        elif encoding == grammar.CONSTANT_OPCODE:
            self._read_operation(word)

    def _read_operation(self, opcode: int) -> None:
        if opcode in opcodes.CONSTANT_OPERATIONS:
            self._read(grammar.INSTRUCTIONS[opcode].operands)
        elif opcode >> 16 or grammar.INSTRUCTIONS.get(opcode):
            raise OperandError(f"has the opcode {opcode}, which is not a constant operation")
        else:
            self.unknown.append(("opcode", opcode))
            self._skip_rest()

    def _skip_rest(self) -> None:
        self._at, self.is_cut_short = len(self._words), True

    def _read_enumerant(self, kind: Kind, value: int) -> None:
        entry = kind.enumerants.get(value)
        if entry is None:
            if not kind.may_gain(value):
                raise OperandError(f"has the value {value}, which is not a known {kind.name}")
            self.unknown.append((kind.name, value))
            if kind.has_parameters():
                self._skip_rest()
            return
        if entry.is_restricted and (kind, entry) not in self.restricted:
            self.restricted.append((kind, entry))
        self._read(entry.operands)

    def _read_string(self) -> str:
        start = 4 * (self._at - 1)
        end = self._data.find(b"\0", start)
        if end < 0:
            raise OperandError("has a string that is not null-terminated")
        self._at = end // 4 + 1
        return self._data[start:end].decode("utf-8", "surrogateescape")

    def _read_number(self) -> int:
        """The bits of a literal, including the padding that fills its last word."""
        start = self._at - 1
        self._at = start + (self.width + 31) // 32
        if not start < self._at <= len(self._words):
            raise OperandError(f"has too few words for a {self.width}-bit literal")
        if self._at == start + 1:
            return self._words[start]
        return int.from_bytes(self._data[4 * start : 4 * self._at], "little")
