"""Splits the words of an instruction into operands, as the grammar describes them."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Sequence
from typing import Any, Final

from spvguard.spirv import grammar, opcodes
from spvguard.spirv.grammar import Entry, Kind, Operand

_LONGEST_REMEMBERED: Final = 10
_MOST_REMEMBERED: Final = 20_000


class OperandError(Exception):
    """Its text is a predicate, to follow the instruction's name."""


class Tail:
    """The operands after an instruction's leading ids. Ids are still numbers here."""

    def __init__(self, spec: Entry, words: Sequence[int], width: int) -> None:
        self.operands: list[Any] = []
        #: Of all operands, the leading ids too.
        self.kinds = [each.kind for each in spec.operands[: spec.leading_ids]]
        #: Where the ids are, counted among all operands.
        self.id_positions: list[int] = []
        #: The enumerants that need a version, capability or extension.
        self.restricted: list[tuple[Kind, Entry]] = []
        self._words = words
        self._width = width
        self._at = 0
        self._read(spec.operands[spec.leading_ids :])
        if self._at < len(words):
            raise OperandError(f"has {len(words) - self._at} word(s) after its last operand")

    def _read(self, expected: tuple[Operand, ...]) -> None:
        end = len(self._words)
        for operand in expected:
            if self._at < end:
                self._read_one(operand.kind)
                while operand.repeats and self._at < end:
                    self._read_one(operand.kind)
            elif not operand.optional:
                raise OperandError(f"ends before its operand '{operand.name}'")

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
            self.id_positions.append(len(self.kinds) - 1)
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
            if word not in opcodes.CONSTANT_OPERATIONS:
                raise OperandError(f"holds the opcode {word}, which is no constant operation")
            self._read(grammar.INSTRUCTIONS[word].operands)

    def _read_enumerant(self, kind: Kind, value: int) -> None:
        entry = kind.enumerants.get(value)
        if entry is None:
            raise OperandError(f"has the value {value}, which is no known {kind.name}")
        if entry.is_restricted:
            self.restricted.append((kind, entry))
        self._read(entry.operands)

    def _read_string(self) -> str:
        start = self._at - 1
        packed = array("I", self._words[start:])
        if sys.byteorder == "big":
            packed.byteswap()
        text, terminator, _ = packed.tobytes().partition(b"\0")
        if not terminator:
            raise OperandError("has a string without a closing null")
        self._at = start + len(text) // 4 + 1
        return text.decode("utf-8", "surrogateescape")

    def _read_number(self) -> int:
        """The bits of a literal, with those that pad it to whole words."""
        start = self._at - 1
        self._at = start + (self._width + 31) // 32
        if not start < self._at <= len(self._words):
            raise OperandError(f"does not hold a number of {self._width} bits")
        parts = [word.to_bytes(4, "little") for word in self._words[start : self._at]]
        return int.from_bytes(b"".join(parts), "little")


#: By spec, width, and the one word or the tuple of several. The same names, decorations and
#: masks recur in and across modules.
KNOWN_TAILS: Final[dict[tuple[object, ...], Tail]] = {}


def read_tail(spec: Entry, width: int, words: list[int]) -> Tail:
    """`width` is that of the numbers among the operands. Raises OperandError."""
    tail = Tail(spec, words, width)
    if len(words) <= _LONGEST_REMEMBERED:
        if len(KNOWN_TAILS) == _MOST_REMEMBERED:
            KNOWN_TAILS.clear()
        KNOWN_TAILS[spec, width, words[0] if len(words) == 1 else tuple(words)] = tail
    return tail
