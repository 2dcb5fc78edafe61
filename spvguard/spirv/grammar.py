"""Look-ups in the generated grammar. Entries become objects only when a module uses them."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import Final, final

from spvguard.spirv import opcodes
from spvguard.spirv.tables import core, extended

Version = tuple[int, int]

# How an operand is encoded.
ID: Final = 0
INTEGER: Final = 1
VALUE: Final = 2
MASK: Final = 3
STRING: Final = 4
NUMBER: Final = 5  # as wide as the type that it belongs to
FLOAT: Final = 6
EXTENDED_OPCODE: Final = 7
CONSTANT_OPCODE: Final = 8
PAIR: Final = 9

NEWEST_VERSION: Final[Version] = (1, 6)

_ENDLESS: Final = 0xFFFF
_LARGEST_OPCODE: Final = 0xFFFF
_ENUM_SENTINEL: Final = 0x7FFFFFFF
_ENCODINGS: Final = {
    "LiteralInteger": INTEGER,
    "LiteralString": STRING,
    "LiteralContextDependentNumber": NUMBER,
    "LiteralFloat": FLOAT,
    "LiteralExtInstInteger": EXTENDED_OPCODE,
    "LiteralSpecConstantOpInteger": CONSTANT_OPCODE,
}
_PAIRS: Final = {
    "PairLiteralIntegerIdRef": "LiteralContextDependentNumber:Literal|IdRef:Target",
    "PairIdRefLiteralInteger": "IdRef|LiteralInteger",
}


@final
class Kind:
    """A kind of operand, such as IdRef or StorageClass."""

    def __init__(
        self, name: str, encoding: int, rows: dict[int, core.GrammarRow] | None = None
    ) -> None:
        self.name = name
        self.encoding = encoding
        self.enumerants = Entries(rows or {})
        self.parts = _operands(_PAIRS.get(name, ""))

    def has_parameters(self) -> bool:
        """Whether further operands can follow an enumerant of this kind."""
        return any(row[1] for row in self.enumerants.rows.values())

    def may_gain(self, value: int) -> bool:
        """Whether a later grammar may have this enumerant or mask bit.

        The registry gives out enumerants in step with opcodes, which have 16 bits. Only a kind
        that mirrors a Vulkan enum goes beyond that, as far as a C enum does.
        """
        if self.encoding == MASK or value <= _LARGEST_OPCODE:
            return True
        return max(self.enumerants.rows) > _LARGEST_OPCODE and value < _ENUM_SENTINEL


@final
class OperandSpec:
    def __init__(self, text: str) -> None:
        kind_name, _, name = text.partition(":")
        self.repeats = kind_name.endswith("*")
        self.optional = self.repeats or kind_name.endswith("?")
        self.kind = kind(kind_name.rstrip("?*"))
        self.name = name or self.kind.name.removeprefix("Id").replace("Ref", "Operand")


@final
class GrammarEntry:
    """An instruction or an enumerant: the operands that follow it, and what it needs."""

    def __init__(self, number: int, row: core.GrammarRow, is_opcode: bool = False) -> None:
        names, operands, first, last, capabilities, extensions = row
        self.number: int = number
        self.name = names.partition(" ")[0]
        self.has_type = operands.startswith("IdResultType")
        self.has_result = "IdResult" in operands.split("|")
        #: What follows the result type and the result id.
        self.operands = _operands(operands)[self.has_type + self.has_result :]
        #: None if it is in no core version, and only an extension or capability provides it.
        self.first_version: Version | None = divmod(first, 10) if first else None
        self.last_version: Version | None = divmod(last, 10) if last else None
        self.capabilities = capabilities
        self.extensions = extensions
        self.is_restricted = first != 10 or bool(last or capabilities or extensions)
        #: The number of words before the operands: the opcode, the result type and the result id.
        self.head = 1 + self.has_type + self.has_result
        self.fewest_operands = sum([not operand.optional for operand in self.operands])
        #: How many of the first operands are ids, counting optional ones.
        self.leading_ids = 0
        for declared in self.operands:
            if declared.kind.encoding != ID:
                break
            self.leading_ids += _ENDLESS if declared.repeats else 1
        # Groups of `opcodes` that are tested for most instructions, where a flag is faster than a
        # set. All are False for enumerants and extended instructions.
        opcode = number if is_opcode else -1
        self.is_type = opcode in opcodes.TYPES
        self.is_constant = opcode in opcodes.CONSTANTS
        self.is_variable = opcode in opcodes.VARIABLES
        self.is_decoration = opcode in opcodes.DECORATE or opcode in opcodes.MEMBER_DECORATE
        #: Whether it gives its operands a name or a decoration.
        self.describes = opcode in opcodes.NAMES or opcode in opcodes.ANNOTATIONS
        self.is_extended = opcode in opcodes.EXTENDED
        self.is_terminator = opcode in opcodes.TERMINATORS
        self.is_branch = opcode in opcodes.BRANCHES
        self.is_merge = opcode in opcodes.MERGES
        self.is_forward_referencing = opcode in opcodes.FORWARD_REFERENCING
        #: Whether it stands in for an instruction that the grammar lacks.
        self.is_unknown = False


@final
class Entries:
    """The instructions of a set, or the enumerants of a kind."""

    def __init__(self, rows: dict[int, core.GrammarRow], are_opcodes: bool = False) -> None:
        self.rows = rows
        self._are_opcodes = are_opcodes
        self._loaded: dict[int, GrammarEntry] = {}
        self._numbers: dict[str, int] = {}

    def get(self, number: int) -> GrammarEntry | None:
        entry = self._loaded.get(number)
        if entry is None and number in self.rows:
            entry = self._loaded[number] = GrammarEntry(
                number, self.rows[number], self._are_opcodes
            )
        return entry

    def __getitem__(self, number: int) -> GrammarEntry:
        entry = self._loaded.get(number) or self.get(number)
        if entry is None:
            raise KeyError(number)
        return entry

    def numbers(self) -> dict[str, int]:
        """Every name and alias, with its number."""
        if not self._numbers:
            self._numbers = {name: n for n, row in self.rows.items() for name in row[0].split()}
        return self._numbers

    def named(self, name: str) -> GrammarEntry | None:
        return self.get(self.numbers().get(name, -1))


INSTRUCTIONS: Final = Entries(core.INSTRUCTIONS, are_opcodes=True)


def _operands(text: str) -> tuple[OperandSpec, ...]:
    return tuple([_operand(part) for part in text.split("|")]) if text else ()


@cache
def _operand(text: str) -> OperandSpec:
    return OperandSpec(text)


@cache
def kind(name: str) -> Kind:
    values, masks = core.VALUE_KINDS, core.MASK_KINDS
    if "/" in name:
        values, masks = extended.VALUE_KINDS, extended.MASK_KINDS
    if name in values:
        return Kind(name, VALUE, values[name])
    if name in masks:
        return Kind(name, MASK, masks[name])
    return Kind(name, PAIR if name in _PAIRS else _ENCODINGS.get(name, ID))


def knows_extension(name: str) -> bool:
    """Whether any instruction or enumerant comes from this extension."""
    return name in _extensions()


@cache
def _extensions() -> set[str]:
    tables = [core.INSTRUCTIONS, *core.VALUE_KINDS.values(), *core.MASK_KINDS.values()]
    return {name for rows in tables for row in rows.values() for name in row[5]}


def set_family(import_name: str) -> str:
    """The name of an extended set without its version, where the import name carries one."""
    stem = import_name[: import_name.find(".", len("NonSemantic.")) + 1]
    if stem == "NonSemantic.Shader." and import_name.startswith(stem + "DebugInfo."):
        return stem + "DebugInfo."
    versioned = stem in ("NonSemantic.ClspvReflection.", "NonSemantic.VkspReflection.")
    return stem if versioned else import_name


def extended_set(import_name: str) -> Entries | None:
    """The instructions of a set; any non-semantic set is acceptable, known or not."""
    known = _known_set(set_family(import_name))
    return Entries({}) if known is None and import_name.startswith("NonSemantic.") else known


@lru_cache(maxsize=64)
def _known_set(family: str) -> Entries | None:
    rows = extended.SETS.get(family)
    if rows is None:
        return None
    return Entries(_open_ended(rows) if family.startswith("NonSemantic.") else rows)


def _open_ended(rows: dict[int, core.GrammarRow]) -> dict[int, core.GrammarRow]:
    """Later revisions of a non-semantic set may add operands, and all of them are ids."""
    return {
        number: row if "*" in row[1] else (row[0], f"{row[1]}|IdRef*".lstrip("|"), *row[2:])
        for number, row in rows.items()
    }


@lru_cache(maxsize=64)
def opaque_instruction(number: int) -> GrammarEntry:
    """A placeholder for an instruction of a non-semantic set that the grammar does not have."""
    return GrammarEntry(number, (str(number), "IdRef*", 10, 0, (), ()))


@lru_cache(maxsize=64)
def unknown_instruction(number: int, name: str) -> GrammarEntry:
    """A placeholder for a semantic instruction. Nothing says which of its words are ids."""
    entry = GrammarEntry(number, (name, "LiteralInteger*", 10, 0, (), ()))
    entry.is_unknown = True
    return entry


def bits(mask: int) -> list[int]:
    """The bits that are set, lowest first."""
    return [1 << shift for shift in range(mask.bit_length()) if mask >> shift & 1]


def name_of(kind_name: str, value: int) -> str:
    """How assembly spells an enumerant or a mask: `name_of("StorageClass", 1)` is "Input"."""
    of_kind = kind(kind_name)
    if of_kind.encoding == MASK and value:
        return "|".join([_name_in(of_kind, bit) for bit in bits(value)])
    return _name_in(of_kind, value)


def _name_in(of_kind: Kind, value: int) -> str:
    entry = of_kind.enumerants.get(value)
    return entry.name if entry else str(value)


def opcode_name(opcode: int) -> str:
    entry = INSTRUCTIONS.get(opcode)
    return entry.name if entry else f"Op{opcode}"
