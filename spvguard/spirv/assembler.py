"""Assembles text in the syntax of spirv-as into words."""

from __future__ import annotations

import re
from typing import Final

from spvguard.model.errors import nearest
from spvguard.spirv import grammar, numbers, opcodes
from spvguard.spirv.assembly import Assembly
from spvguard.spirv.enums import Op
from spvguard.spirv.errors import AssemblyError
from spvguard.spirv.grammar import GrammarEntry, Kind, OperandSpec
from spvguard.spirv.header import HEADER_WORDS

_TOKEN: Final = re.compile(
    r';[^\n]*|(?:[^\s;,()"\\]+|\\.|"[^"\\]*(?:\\.[^"\\]*)*")+|\S', re.DOTALL | re.ASCII
)
_ID: Final = re.compile(r"%\w+", re.ASCII)
_STRING: Final = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"', re.DOTALL)
_ESCAPE: Final = re.compile(r"\\(.)", re.DOTALL)
_LEADING_COMMENTS: Final = re.compile(r"\s*(?:;[^\n]*\s*)*")
_VERSION: Final = re.compile(r";\s*Version:\s*(\d)\.(\d)\b", re.IGNORECASE)
_LONGEST_INSTRUCTION: Final = 0xFFFF
_RESULT_TYPE: Final = (OperandSpec("IdResultType"),)


def declared_version(text: str) -> grammar.Version | None:
    """The version that a `; Version: 1.N` line among the leading comments gives."""
    comments = _LEADING_COMMENTS.match(text)
    match = _VERSION.search(comments[0]) if comments else None
    return (int(match[1]), int(match[2])) if match else None


def assemble(text: str, version: grammar.Version) -> Assembly:
    """Raises AssemblyError."""
    assembly = Assembly(text, version)
    _Assembler(assembly).run()
    assembly.words[3] = len(assembly.ids) + 1
    return assembly


class _Assembler:
    def __init__(self, assembly: Assembly) -> None:
        self.assembly = assembly
        self.words = assembly.words
        matches = [token for token in _TOKEN.finditer(assembly.text) if token[0][0] != ";"]
        # Empty tokens past the end let the parser look ahead freely.
        self.tokens = [match[0] for match in matches] + [""] * 5
        self.places = [match.start() for match in matches] + [len(assembly.text.rstrip())] * 5
        self.at = 0
        #: The opcode and operands of each integer and float type.
        self.number_types: dict[int, tuple[int, list[int]]] = {}
        self.value_types: dict[int, int] = {}
        self.sets: dict[int, str] = {}
        # The instruction that is being written.
        self.spec = grammar.INSTRUCTIONS[Op.Nop]
        self.start = HEADER_WORDS
        #: After a `!` immediate the grammar no longer says what the operands are.
        self.raw = False

    def error(self, message: str, back: int = 1) -> AssemblyError:
        line, column = self.assembly.position(self.places[self.at - back])
        return AssemblyError(message, line, column, self.assembly.line(line))

    def bad_token(self, predicate: str) -> AssemblyError:
        token = self.tokens[self.at - 1]
        if token == '"':
            return self.error("this string has no closing quote")
        return self.error(f"'{token[:60]}' {predicate}" if token else "unexpected end of the text")

    def take(self) -> str:
        self.at += 1
        return self.tokens[self.at - 1]

    def has_operand(self) -> bool:
        token = self.tokens[self.at]
        if token[:1] == "%":
            return self.tokens[self.at + 1] != "="
        return bool(token) and not (token[:2] == "Op" and token[2:3].isupper())

    def run(self) -> None:
        while self.tokens[self.at]:
            self.start = len(self.words)
            self.assembly.starts[self.start] = self.places[self.at]
            self.raw = False
            if self.tokens[self.at][0] == "!":
                self.raw_operands()
            elif self.tokens[self.at] == "OpUnknown":
                self.unknown_instruction()
            else:
                self.instruction()

    def instruction(self) -> None:
        first = self.at
        result = self.take() if self.tokens[self.at][0] == "%" else ""
        if result and self.take() != "=":
            self.at -= 1
            raise self.bad_token("is either an extra operand or a result id without '='")
        spec = self.spec = self.entry(grammar.INSTRUCTIONS, self.take(), "instruction")
        if spec.has_result != bool(result):
            needs = "needs a result, as in '%name = ...'" if spec.has_result else "has no result"
            raise self.error(f"{spec.name} {needs}")
        self.words.append(0)
        if spec.has_type:
            self.operands(_RESULT_TYPE)
        if result:
            self.words.append(self.id(result, back=self.at - first))
        self.operands(spec.operands)
        if self.raw:
            self.raw_operands()
        count = len(self.words) - self.start
        if count > _LONGEST_INSTRUCTION:
            message = f"{spec.name} is {count} words long, but the limit is {_LONGEST_INSTRUCTION}"
            raise self.error(message, back=self.at - first)
        self.words[self.start] = count << 16 | spec.number
        self.remember(spec)

    def remember(self, spec: GrammarEntry) -> None:
        words, start = self.words, self.start
        if spec.has_type:
            self.value_types[words[start + 2]] = words[start + 1]
        elif spec.number in (Op.TypeInt, Op.TypeFloat) and len(words) > start + 2:
            self.number_types[words[start + 1]] = spec.number, words[start + 2 :]
        elif spec.number == Op.ExtInstImport:
            name = self.sets[words[start + 1]] = self.tokens[self.at - 1].strip('"')
            if not self.raw and grammar.extended_set(name) is None:
                raise self.bad_token("is not a known extended instruction set")

    def unknown_instruction(self) -> None:
        self.at += 1
        opening, opcode, comma, count, closing = self.tokens[self.at : self.at + 5]
        if (opening, comma, closing) != ("(", ",", ")"):
            raise self.bad_token("must be written as OpUnknown(opcode, word count)")
        self.at += 5
        self.words.append(self.integer(count, 16) << 16 | self.integer(opcode, 16))
        self.raw_operands()

    def entry(self, entries: grammar.Entries, name: str, what: str) -> GrammarEntry:
        entry = entries.named(name)
        if entry is None:
            hint = nearest(name, entries.numbers())
            raise self.bad_token(f"is not a known {what}{hint}")
        return entry

    def operands(self, expected: tuple[OperandSpec, ...]) -> None:
        for operand in expected:
            if self.raw:
                return
            if self.has_operand():
                self.operand(operand.kind)
                while operand.repeats and not self.raw and self.has_operand():
                    self.operand(operand.kind)
            elif not operand.optional:
                raise self.error(f"{self.spec.name} is missing its operand '{operand.name}'")

    def operand(self, kind: Kind) -> None:
        encoding = kind.encoding
        if encoding == grammar.PAIR:
            self.operands(kind.parts)
            return
        token = self.take()
        if token[0] == "!":
            self.words.append(self.integer(token[1:]))
            self.raw = True
        elif encoding == grammar.ID:
            self.words.append(self.id(token))
        elif encoding == grammar.INTEGER:
            self.words.append(self.integer(token))
        elif encoding in (grammar.VALUE, grammar.MASK):
            self.enumerants(kind, token)
        elif encoding == grammar.STRING:
            self.string(token)
        elif encoding == grammar.NUMBER:
            self.typed_number(token)
        elif encoding == grammar.FLOAT:
            self.words.append(self.real(token, numbers.FLOAT32))
        elif encoding == grammar.EXTENDED_OPCODE:
            self.extended_instruction(token)
        else:
            operation = self.entry(grammar.INSTRUCTIONS, f"Op{token}", "operation")
            if operation.number not in opcodes.CONSTANT_OPERATIONS:
                raise self.bad_token("is not an operation that OpSpecConstantOp allows")
            self.words.append(operation.number)
            self.operands(operation.operands)

    def raw_operands(self) -> None:
        while self.has_operand():
            token = self.take()
            if token[0] == "%":
                self.words.append(self.id(token))
            elif token[0] == '"':
                self.string(token)
            elif "." in token:
                self.words.append(self.real(token, numbers.FLOAT32))
            else:
                value = self.integer(token.removeprefix("!"), signed=token[0] == "-")
                self.words.append(value & 0xFFFFFFFF)

    def id(self, token: str, back: int = 1) -> int:
        ids = self.assembly.ids
        if token not in ids:
            if not _ID.fullmatch(token):
                self.at -= back - 1
                raise self.bad_token("is not an id: expected % followed by letters, digits or _")
            ids[token] = len(ids) + 1
        return ids[token]

    def integer(self, token: str, width: int = 32, signed: bool = False) -> int:
        try:
            return numbers.parse_integer(token, width, signed)
        except ValueError as problem:
            raise self.bad_token(str(problem)) from None

    def real(self, token: str, format: numbers.FloatFormat) -> int:
        try:
            return numbers.parse_float(token, format)
        except ValueError as problem:
            raise self.bad_token(str(problem)) from None

    def string(self, token: str) -> None:
        match = _STRING.fullmatch(token)
        if not match:
            raise self.bad_token("is not a string in double quotes")
        data = _ESCAPE.sub(r"\1", match[1]).encode("utf-8", "surrogateescape") + b"\0"
        self.words += [int.from_bytes(data[n : n + 4], "little") for n in range(0, len(data), 4)]

    def enumerants(self, kind: Kind, token: str) -> None:
        names = token.split("|") if kind.encoding == grammar.MASK else [token]
        values = sorted({self.entry(kind.enumerants, name, kind.name).number for name in names})
        self.words.append(sum(values))
        for value in values:
            self.operands(kind.enumerants[value].operands)

    def typed_number(self, token: str) -> None:
        type_id = self.words[self.start + 1]
        if self.spec.number == Op.Switch:
            type_id = self.value_types.get(type_id, 0)
        opcode, operands = self.number_types.get(type_id, (Op.Nop, [0]))
        width = operands[0]
        format = numbers.float_format(operands)
        if opcode == Op.TypeInt and 0 < width <= 64:
            bits = self.integer(token, width, signed=any(operands[1:]))
        elif opcode == Op.TypeFloat and format and self.spec.number != Op.Switch:
            bits = self.real(token, format)
        else:
            raise self.bad_token("needs an integer or float type that is declared earlier")
        self.words += [bits >> shift & 0xFFFFFFFF for shift in range(0, width, 32)]

    def extended_instruction(self, token: str) -> None:
        name = self.sets.get(self.words[-1], "")
        entries = grammar.extended_set(name)
        if entries is None:
            raise self.error("this id is not an earlier OpExtInstImport", back=2)
        if name.startswith("NonSemantic.") and token[0].isdigit():
            entry = grammar.opaque_instruction(self.integer(token))
        else:
            entry = self.entry(entries, token, f"instruction of {name}")
        self.words.append(entry.number)
        self.operands(entry.operands)
