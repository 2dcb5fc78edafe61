"""What the first word of an instruction, its opcode and its length, says about the other words.

Modules use the same few forms over and over, so the decoder works each out once for all of them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.grammar import GrammarEntry
from spvguard.spirv.operands import Tail

if TYPE_CHECKING:
    from mypy_extensions import i64

#: The opcode, the result type, the result id, the set and the number of the instruction in it.
EXTENDED_HEAD: Final = 5
#: Nearly all instructions of a shader have an opcode below this.
COMMON_OPCODES: Final = 256
#: 65,536 leaves 416 when divided by this, so no two short core instructions share a slot.
SLOTS: Final = 4070

#: The decoder has more to do for these than to read their operands. All have a result id.
_SPECIAL: Final = opcodes.TYPES | opcodes.CONSTANTS | opcodes.EXTENDED | {Op.ExtInstImport}
_LONGEST_KEPT_FORM: Final = 32
_MOST_EXTENDED_FORMS: Final = 256
_LONGEST_KEPT_TAIL: Final = 16
_MOST_KEPT_TAILS: Final = 20_000


@final
class Form:
    """An instruction is its head, then ids, then a tail that starts with some other operand."""

    __slots__ = (
        "_extended", "group", "has_numbers", "head", "id_count", "is_keyed_by_word", "length",
        "missing", "plain_head", "spec", "tail_length", "tails", "word",
    )  # fmt: skip

    def __init__(self, word: int, spec: GrammarEntry, head: int) -> None:
        opcode, length = word & 0xFFFF, word >> 16
        id_count = min(spec.leading_ids, length - head)
        tail_length = length - head - id_count
        self.word: i64 = word
        self.spec = spec
        # All lengths are in words.
        self.length: i64 = length
        self.head: i64 = head
        #: The same, but 0 for types, constants and extended instructions and their sets.
        self.plain_head: i64 = 0 if opcode in _SPECIAL else head
        self.id_count: i64 = id_count
        self.tail_length: i64 = tail_length
        #: The name of the first operand that is needed and has no word, if there is no tail.
        is_short = not tail_length and id_count < spec.fewest_operands
        self.missing = spec.operands[id_count].name if is_short else ""
        #: The opcode, but one number for all that are not common.
        self.group: i64 = min(opcode, COMMON_OPCODES)
        #: Whether its literals are as wide as some type.
        self.has_numbers = opcode in (Op.Constant, Op.SpecConstant, Op.Switch)
        #: A pointer's tail ends in the pointee, without which it recurs far more often.
        self.is_keyed_by_word = tail_length == 1 or (opcode == Op.TypePointer and tail_length == 2)
        #: By their first word, or else by their bytes. The same names, decorations and masks recur
        #: within and across modules.
        self.tails: dict[object, Tail] = {}
        self._extended: dict[GrammarEntry, Form] = {}

    def of_extended(self, spec: GrammarEntry) -> Form:
        """The form of this OpExtInst as one instruction of a set."""
        form = self._extended.get(spec)
        if form is None:
            form = Form(self.word, spec, EXTENDED_HEAD)
            if len(self._extended) < _MOST_EXTENDED_FORMS:
                self._extended[spec] = form
        return form

    def keep_tail(self, key: object, tail: Tail) -> None:
        if self.tail_length <= _LONGEST_KEPT_TAIL:
            if len(_WITH_TAILS) >= _MOST_KEPT_TAILS:
                forget_tails()
            _WITH_TAILS.append(self)
            self.tails[key] = tail


_NOP: Final = Form(1 << 16 | Op.Nop, grammar.INSTRUCTIONS[Op.Nop], 1)
#: At `word % SLOTS`, which is faster than a dict. A slot may hold the form of another word.
RECENT: Final[list[Form]] = [_NOP] * SLOTS
_KEPT: Final[dict[int, Form]] = {}
#: The form of each tail that is kept.
_WITH_TAILS: Final[list[Form]] = []


def find(word: int) -> Form | None:
    form = _KEPT.get(word)
    if form is not None:
        RECENT[word % SLOTS] = form
    return form


def keep(form: Form) -> None:
    if form.length <= _LONGEST_KEPT_FORM:
        word: int = form.word
        RECENT[word % SLOTS] = _KEPT[word] = form


def forget_tails() -> None:
    for form in _WITH_TAILS:
        form.tails.clear()
    _WITH_TAILS.clear()
