"""Turns words into a module whose ids are resolved."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Final, final

from spvguard.spirv import forms, grammar, numbers
from spvguard.spirv.enums import Op
from spvguard.spirv.errors import DecodeError
from spvguard.spirv.forms import COMMON_OPCODES, EXTENDED_HEAD, RECENT, SLOTS, Form
from spvguard.spirv.grammar import GrammarEntry
from spvguard.spirv.header import HEADER_WORDS, MAGIC, has_magic
from spvguard.spirv.instruction import NO_TYPE, ExtInst, Instruction, Refs, Type
from spvguard.spirv.module import Module, Unknown
from spvguard.spirv.operands import OperandError, Tail
from spvguard.spirv.structure import link

if TYPE_CHECKING:
    from mypy_extensions import i64

_NULL_VALUES: Final[dict[int, int | float]] = {Op.TypeBool: False, Op.TypeInt: 0, Op.TypeFloat: 0.0}

#: Words become Python integers this many at a time, which is more than any instruction has.
_WINDOW: Final = 1 << 17
#: The `refs` of an instruction whose only id is defined later, as in most names and decorations.
#: Its `operands` lack that id until then, which saves building them twice.
_ONE_FORWARD_ID: Final[Refs] = (NO_TYPE,)


def decode(data: bytes) -> Module:
    """Decode a binary of either byte order. Raises DecodeError."""
    if not has_magic(data):
        raise DecodeError("the file does not start with the SPIR-V magic number")
    extra = len(data) % 4
    words = array("I", data[:-extra] if extra else data)
    if words[0] != MAGIC:
        words.byteswap()
        data = words.tobytes()
    if extra:
        raise _partial_word_error(words, extra)
    return _decode(words, data)


def _partial_word_error(words: Sequence[int], extra: int) -> DecodeError:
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
    packed = array("I", words)
    return _decode(packed, packed.tobytes())


def _decode(words: array[int], data: bytes) -> Module:
    """`data` holds the same words."""
    if len(words) < HEADER_WORDS:
        raise DecodeError("the file is truncated: it ends inside the header")
    if sys.byteorder == "big":
        swapped = array("I", words)
        swapped.byteswap()
        data = swapped.tobytes()
    module = Module(words)
    decoder = _Decoder(module, words, data)
    if module.version > grammar.NEWEST_VERSION and not words[1] & 0xFF0000FF:
        major, minor = module.version
        module.unknown.append(Unknown(None, "version", f"SPIR-V {major}.{minor}"))
    start = HEADER_WORDS
    while start < len(words):
        start = decoder.read_window(start)
    module.groups = list(module.by_opcode.values())
    if decoder.unknown_opcodes:
        decoder.guess_unknown_ids()
    decoder.resolve_forward_references()
    link(module)
    if module.unknown:
        from spvguard.spirv.unknown import set_aside

        set_aside(module)
    return module


def constant_value(type: Type, bits: int) -> int | float | None:
    """The number that the bits of a scalar constant encode."""
    if type.is_int:
        return numbers.wrap(bits, min(type.width, 64), type.signed)
    return _float_value(bits, type.width, type.literal(1) if len(type.operands) > 1 else None)


@lru_cache(maxsize=4096)
def _float_value(bits: int, width: int, encoding: int | None) -> float | None:
    format = numbers.float_format([width] if encoding is None else [width, encoding])
    return format.value(bits) if format else None


@final
class _Decoder:
    def __init__(self, module: Module, words: array[int], data: bytes) -> None:
        self.module = module
        self.words = words
        #: The words in little-endian order, in which strings can be read.
        self.data = data
        #: The definition of each id, or NO_TYPE. The header's bound can be huge or wrong, so the
        #: table is no longer than the module, and `sparse` has the ids beyond it.
        self.table: list[Instruction] = [NO_TYPE] * min(module.bound, len(words))
        self.sparse: dict[int, Instruction] = {}
        #: The same for the types that a value can have.
        self.value_types: list[Type | None] = [None] * len(self.table)
        self.sets: dict[Instruction, tuple[str, grammar.Entries]] = {}
        #: What `module.by_opcode` has for the common opcodes, by `Form.group`.
        self.groups: list[list[Instruction] | None] = [None] * (COMMON_OPCODES + 1)
        # Forward references: each id, and its user, among whose operands NO_TYPE stands in for it.
        self.later_ids: list[int] = []
        self.later_users: list[Instruction] = []
        self.later_types: list[tuple[Instruction, int]] = []
        #: The indexes of the instructions whose opcode the grammar lacks.
        self.unknown_opcodes: list[int] = []
        #: The ids that those may define: the first two words after each opcode.
        self.possible_results: set[int] = set()

    def read_window(self, start: i64) -> i64:  # noqa: C901
        """Reads the instructions that fit in a window, and gives the offset of the next.

        One long loop, because a call for each instruction would cost the plain build a tenth.
        """
        words: list[int] = self.words[start : start + _WINDOW].tolist()
        table, value_types, groups = self.table, self.value_types, self.groups
        instructions, by_opcode = self.module.instructions, self.module.by_opcode
        at: i64 = 0
        total: i64 = len(words)
        table_size: i64 = len(table)
        index: i64
        id: i64 = 0
        refs: Refs
        key: object
        # Python 3.11 does not optimize a function whose only loops are of the form `while a < b`.
        for index in range(len(instructions) + 1, len(instructions) + 1 + total):
            if at == total:
                break
            word: i64 = words[at]
            form = RECENT[word % SLOTS]
            if form.word != word:
                form = self.form_of(word, index, start + at)
            end = at + form.length
            if end > total:
                if start + end <= len(self.words):
                    break
                raise self.bad_length(form.spec, index, start + at, start + end)

            head = form.plain_head
            if head == 3:
                used: i64 = words[at + 1]
                id = words[at + 2]
                type = value_types[used] if used < table_size else None
                if type is not None:
                    inst = Instruction(form.spec, index, start + at, id, type)
                else:
                    inst = self.create(form.spec, index, start + at, id, used)
            elif head:
                id = 0 if head == 1 else words[at + 1]
                inst = Instruction(form.spec, index, start + at, id, NO_TYPE)
            else:
                id = words[at + form.head - 1]
                inst = self.create(form.spec, index, start + at, id, words[at + 1])
                if isinstance(inst, ExtInst):
                    form = self.find_in_set(inst, form, words, at)

            count = form.id_count
            if count:
                at += form.head
                used = words[at]
                # This is `use`, without the call.
                first = table[used] if used < table_size else self.sparse.get(used, NO_TYPE)
                if first.users:
                    first.users.append(inst)
                elif first is not NO_TYPE:
                    first.users = [inst]
                else:
                    self.later_ids.append(used)
                    self.later_users.append(inst)
                if count == 1:
                    if first is NO_TYPE:
                        inst.refs = _ONE_FORWARD_ID
                    else:
                        refs = (first,)
                        inst.operands = inst.refs = refs
                elif count == 2:
                    refs = first, self.use(words[at + 1], inst)
                    inst.operands = inst.refs = refs
                else:
                    refs = self.use_all(words, at + 1, at + count, inst)
                    inst.operands = inst.refs = (first,) + refs  # noqa: RUF005 - needs no list

            if form.tail_length:
                at = end - form.tail_length
                if form.is_keyed_by_word:
                    key = words[at]
                else:
                    key = self.data[4 * (start + at) : 4 * (start + end)]
                tail = form.tails.get(key)
                if tail is None or (form.has_numbers and tail.width != self.number_width(inst)):
                    tail = self.read_tail(inst, form, key, words[at:end], start + at)
                if tail is not None:
                    inst.kinds = tail.kinds
                    if tail.has_ids:
                        self.link_tail(inst, tail, words, end)
                    else:
                        inst.operands += tail.operands
                    if tail.is_restricted:
                        for kind, entry in tail.restricted:
                            self.module.restricted_operands.append((inst, kind, entry))

            if head != 1:
                if not head:
                    self.finish(inst)
                if id and id < table_size and table[id] is NO_TYPE:
                    table[id] = inst
                else:
                    self.define_sparse(inst)
            instructions.append(inst)
            group = groups[form.group]
            if group is not None:
                group.append(inst)
            elif form.group < COMMON_OPCODES:
                groups[form.group] = by_opcode[inst.opcode] = [inst]
            else:
                by_opcode.setdefault(inst.opcode, []).append(inst)
            at = end
        return start + at

    def use(self, id: i64, user: Instruction) -> Instruction:
        """The definition of an operand, which gets this user. NO_TYPE if it comes later."""
        target = self.table[id] if id < len(self.table) else self.sparse.get(id, NO_TYPE)
        if target.users:
            target.users.append(user)
        elif target is not NO_TYPE:
            target.users = [user]
        else:
            self.later_ids.append(id)
            self.later_users.append(user)
        return target

    def use_all(self, ids: list[int], start: i64, end: i64, user: Instruction) -> Refs:
        if start + 1 == end:
            return (self.use(ids[start], user),)
        if start + 2 == end:
            return self.use(ids[start], user), self.use(ids[start + 1], user)
        if start + 3 == end:
            first, second = self.use(ids[start], user), self.use(ids[start + 1], user)
            return first, second, self.use(ids[start + 2], user)
        return tuple([self.use(id, user) for id in ids[start:end]])

    def form_of(self, word: int, index: int, offset: int) -> Form:
        """Forms that are unknown or cannot be read are not kept, so that each use comes here."""
        form = forms.find(word)
        if form is not None:
            return form
        opcode, length = word & 0xFFFF, word >> 16
        spec = grammar.INSTRUCTIONS.get(opcode)
        if spec is None:
            spec = grammar.unknown_instruction(opcode, grammar.opcode_name(opcode))
            # An instruction that does not fit in one window is met again in the next.
            if index not in self.unknown_opcodes[-1:]:
                self.unknown_opcodes.append(index)
            self.possible_results.update(self.words[offset + 1 : offset + min(length, 3)])
        if length < spec.head or offset + length > len(self.words):
            raise self.bad_length(spec, index, offset, offset + length)
        form = Form(word, spec, spec.head)
        if form.missing and not spec.is_extended:
            raise DecodeError(f"{spec.name} is missing its operand '{form.missing}'", index, offset)
        if not spec.is_unknown:
            forms.keep(form)
        return form

    def guess_unknown_ids(self) -> None:
        """Gives each unknown instruction the id, where a result would be, that nothing defines."""
        module = self.module
        declarations_start = module.types[0].index if module.types else 0
        for index in self.unknown_opcodes:
            inst = module.instructions[index - 1]
            module.unknown.append(Unknown(inst, "opcode", f"the opcode {inst.opcode}"))
            words = inst.literals()
            first = self.find(words[0]) if words else None
            if first is not None and index < min(first.index, declarations_start):
                # Like a decoration or an execution mode, it is about an id that comes later.
                inst.refs = (first,)
                continue
            has_type = first is not None and (first.spec.is_type or first.spec.is_unknown)
            for id in words[1:2] if has_type else words[:1]:
                if 0 < id < module.bound and self.find(id) is None:
                    inst.id = id
                    inst.set_operands(inst.operands[1 + has_type :], inst.kinds)
                    self.define(inst)

    def read_tail(
        self, inst: Instruction, form: Form, key: object, words: list[int], offset: int
    ) -> Tail | None:
        """For one that is not cached. None for literals whose width is not known."""
        width = self.number_width(inst) if form.has_numbers else 0
        if width < 0:
            if inst.opcode != Op.Switch:
                inst.set_operands((0,), [grammar.kind("LiteralInteger")])
            return None
        try:
            tail = Tail(inst.spec, words, self.data[4 * offset : 4 * (offset + len(words))], width)
        except OperandError as problem:
            raise _error(inst, str(problem)) from None
        if tail.unknown:
            self.note_unknown(inst, tail)
        else:
            form.keep_tail(key, tail)
        return tail

    def note_unknown(self, inst: Instruction, tail: Tail) -> None:
        for kind, value in tail.unknown:
            is_bit = kind != "opcode" and grammar.kind(kind).encoding == grammar.MASK
            what = f"the {kind} bit {value:#x}" if is_bit else f"the {kind} {value}"
            self.module.unknown.append(Unknown(inst, kind, what))

    def find(self, id: int) -> Instruction | None:
        found = self.table[id] if id < len(self.table) else self.sparse.get(id)
        return None if found is NO_TYPE else found

    def define(self, inst: Instruction) -> None:
        if inst.id < len(self.table):
            self.table[inst.id] = inst
        else:
            self.sparse[inst.id] = inst

    def define_sparse(self, inst: Instruction) -> None:
        """For a result id that has no free place in the table."""
        if not inst.id:
            raise _error(inst, "has the result id 0, but ids start at 1")
        if earlier := self.find(inst.id):
            raise _error(inst, f"has the same result id as instruction {earlier.index}")
        self.sparse[inst.id] = inst
        if inst.id >= self.module.bound:
            self.module.beyond_bound.append(inst)

    def bad_length(self, spec: GrammarEntry, index: int, offset: int, end: int) -> DecodeError:
        if end > len(self.words):
            message = f"the file is truncated: it ends inside {spec.name}"
        else:
            message = f"{spec.name} cannot have a word count of {end - offset}"
        return DecodeError(message, index, offset)

    def create(
        self, spec: GrammarEntry, index: int, offset: int, id: int, type_id: int
    ) -> Instruction:
        """Any instruction, without its operands yet."""
        if spec.is_type:
            declared = Type(spec, index, offset, id, NO_TYPE)
            self.module.types.append(declared)
            return declared
        found = self.find(type_id) if spec.has_type else None
        type = found if isinstance(found, Type) else NO_TYPE
        if spec.is_extended:
            inst: Instruction = ExtInst(spec, index, offset, id, type)
        else:
            inst = Instruction(spec, index, offset, id, type)
        if spec.has_type and type is NO_TYPE:
            self.later_types.append((inst, type_id))
        elif type.opcode == Op.TypeFunction:
            self.module.function_values.append(inst)
        return inst

    def finish(self, inst: Instruction) -> None:
        opcode, type = inst.opcode, inst.type
        if inst.spec.is_type or inst.spec.is_constant:
            self.module.declarations.append(inst)
        if isinstance(inst, Type):
            if inst.id < len(self.value_types) and opcode != Op.TypeFunction:
                self.value_types[inst.id] = inst
            # Constants need the width of their type before the module is linked.
            if inst.is_scalar:
                inst.settle()
        elif opcode == Op.Constant:
            inst.value = constant_value(type, inst.literal(0))
        elif opcode == Op.ConstantNull:
            inst.value = _NULL_VALUES.get(type.opcode)
        elif opcode in (Op.ConstantTrue, Op.ConstantFalse):
            inst.value = opcode == Op.ConstantTrue if type.is_bool else None
        elif opcode == Op.ExtInstImport:
            name = inst.string(0)
            entries = grammar.extended_set(name)
            if entries is None:
                entries = grammar.Entries({})
                what = f"the instruction set '{name}'"
                self.module.unknown.append(Unknown(inst, "extended", what))
            self.sets[inst] = grammar.set_family(name), entries

    def link_tail(self, inst: Instruction, tail: Tail, words: list[int], end: i64) -> None:
        """Adds a tail that has ids. Its words end at `end`."""
        if tail.last_ids:
            refs = self.use_all(words, end - tail.last_ids, end, inst)
            inst.operands = inst.refs + tail.operands + refs
            inst.refs += refs
            return
        operands = list(tail.operands)
        for position, id in tail.inner_ids:
            operands[position] = self.use(id, inst)
        inst.set_operands(inst.refs + tuple(operands), tail.kinds)

    def number_width(self, inst: Instruction) -> int:
        """The bit width of the literals of a constant or a switch.

        It is -1 if the type or the selector may come from an unknown instruction.
        """
        type = inst.type
        if inst.opcode == Op.Switch:
            type = inst.refs[0].type
            if not type.is_int:
                if type is NO_TYPE and self.words[inst.offset + 1] in self.possible_results:
                    return -1
                raise _error(inst, "has cases, but its selector is not an integer defined earlier")
        elif not (type.is_int or type.is_float):
            if type is NO_TYPE and self.words[inst.offset + 1] in self.possible_results:
                return -1
            raise _error(inst, "needs an integer or float result type that is declared earlier")
        return type.width

    def find_in_set(self, inst: ExtInst, form: Form, words: list[int], at: i64) -> Form:
        """Gives the instruction its set and its grammar entry, which has a form of its own."""
        if form.length < EXTENDED_HEAD or not inst.id:
            raise _error(inst, "is missing its result id, its set or its instruction number")
        set_id, number = words[at + 3], words[at + 4]
        inst.set = self.find(set_id) or NO_TYPE
        if inst.set not in self.sets:
            raise _error(inst, f"uses the set %{set_id}, which is not an earlier OpExtInstImport")
        inst.set.add_user(inst)
        inst.family, entries = self.sets[inst.set]
        spec = entries.get(number)
        if spec is None and not inst.is_non_semantic:
            if number >> 16:
                raise _error(inst, f"uses instruction {number}, which the set does not have")
            spec = grammar.unknown_instruction(number, str(number))
            # An unknown set is reported once, at its import.
            if entries.rows:
                what = f"instruction {number} of {inst.family}"
                self.module.unknown.append(Unknown(inst, "extended", what))
        inst.spec = spec or grammar.opaque_instruction(number)
        own = form.of_extended(inst.spec)
        if own.missing:
            raise _error(inst, f"is missing its operand '{own.missing}'")
        return own

    def resolve_forward_references(self) -> None:
        module, table, ids, users = self.module, self.table, self.later_ids, self.later_users
        done: i64 = 0
        while done < len(users):
            inst = users[done]
            if inst.refs is _ONE_FORWARD_ID:
                id: i64 = ids[done]
                target = table[id] if id < len(table) else NO_TYPE
                # This is the usual case of `resolve`, without the calls.
                if not (target.index and inst.spec.is_forward_referencing):
                    target = self.resolve(done, 0)
                elif target.users:
                    target.users.append(inst)
                else:
                    target.users = [inst]
                refs: Refs = (target,)
                inst.refs, inst.operands = refs, refs + inst.operands
                done += 1
                continue
            operands = list(inst.operands)
            for position, operand in enumerate(operands):
                if operand is NO_TYPE:
                    operands[position] = self.resolve(done, position)
                    done += 1
            inst.set_operands(tuple(operands), inst.kinds)
        for inst, type_id in self.later_types:
            target = self.definition(type_id)
            if isinstance(target, Type):
                inst.type = target
                if target.opcode == Op.TypeFunction:
                    module.function_values.append(inst)
            if target.index and not isinstance(target, Type):
                module.bad_result_types.append((inst, target))
            else:
                module.forward_references.append((inst, target))

    def resolve(self, number: int, position: int) -> Instruction:
        """The definition for one of the forward references, which is the operand at `position`."""
        id, user = self.later_ids[number], self.later_users[number]
        target = self.table[id] if id < len(self.table) else NO_TYPE
        if target is NO_TYPE:
            target = self.definition(id)
        target.add_user(user)
        is_allowed = user.spec.is_forward_referencing or (position > 0 and user.spec.is_branch)
        if not (is_allowed and target.index):
            self.module.forward_references.append((user, target))
        return target

    def definition(self, id: int) -> Instruction:
        """The instruction that defines an id; for an undefined id, a broken placeholder."""
        found = self.find(id)
        if found is None:
            found = Instruction(NO_TYPE.spec, 0, 0, id, NO_TYPE)
            self.define(found)
            self.module.undefined.append(found)
            self.module.broken.add(found)
        return found


def _error(inst: Instruction, predicate: str) -> DecodeError:
    name = inst.opname if isinstance(inst, ExtInst) and inst.family else inst.spec.name
    return DecodeError(f"{name} {predicate}", inst.index, inst.offset)
