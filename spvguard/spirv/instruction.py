"""A module's object graph: instructions, types, decorations, blocks, functions and entry points.

These classes all refer to one another, so they share a file.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Final, final

from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.mentions import mention
from spvguard.spirv.type_names import type_name

#: glslang appends the types of a function's parameters to its name.
_MANGLED: Final = r"^(\w+)\((?:[\w\-\[\]]+;)*(?![\w\-\[\]])"

# Instructions share these until they have something to put in a list of their own.
NO_INSTRUCTIONS: Final[list[Instruction]] = []
NO_ANNOTATIONS: Final[list[Annotation]] = []
_NO_KINDS: Final[list[grammar.Kind]] = []


class Instruction:
    """One instruction. It also represents its result id: operands refer to it directly.

    Its lists may be shared with other instructions, so only the decoder changes them in place.
    """

    __slots__ = (
        "block", "decorations", "function", "id", "index", "kinds", "name", "offset",
        "opcode", "operands", "refs", "spec", "type", "users", "value",
    )  # fmt: skip

    def __init__(
        self, spec: grammar.GrammarEntry, index: int, offset: int, id: int, type: Type
    ) -> None:
        self.spec = spec
        self.opcode = spec.number
        #: Counted from 1 after the header.
        self.index = index
        #: In words from the start of the module.
        self.offset = offset
        #: 0 without a result.
        self.id = id
        #: NO_TYPE without a result type.
        self.type = type
        #: The operands that are ids, in order. Indexing this is faster than calling `ref`.
        self.refs: Refs = ()
        #: Everything after the result id: an Instruction for each id, else an int or a str. The
        #: parameters of an enumerant or mask follow it, and pairs are flattened. If all are ids,
        #: this is the same tuple as `refs`. Change it only through `set_operands`.
        self.operands: Operands = ()
        #: The kind of each operand; empty when all are ids.
        self.kinds = _NO_KINDS
        #: The instructions that use this id, once per use, including names and decorations.
        self.users = NO_INSTRUCTIONS
        #: The decorations of the id and of its members, with decoration groups applied.
        self.decorations = NO_ANNOTATIONS
        #: The value of a scalar constant. None for anything else, even a specialization constant.
        self.value: int | float | None = None
        self.name = ""
        self.function: Function | None = None
        self.block: Block | None = None

    def __str__(self) -> str:
        if self.value is not None and not self.name:
            return f"%{self.id} (= {self.value})"
        return self.reference if self.id or not self.index else self.opname

    def __repr__(self) -> str:
        return f"<{self.opname} #{self.index}>"

    @property
    def id_text(self) -> str:
        """Such as %colour or %12."""
        name = re.sub(_MANGLED, r"\1", self.name) if "(" in self.name else self.name
        return f"%{name or self.id}"

    @property
    def reference(self) -> str:
        """`id_text` for a message. A diagnostic adds to a bare number what it stands for."""
        return mention(self.id_text) if self.name.isdigit() or not self.name else self.id_text

    @property
    def opname(self) -> str:
        # Only NO_TYPE and the placeholders for undefined ids have the index 0.
        return self.spec.name if self.index else "undefined id"

    @property
    def operation(self) -> int:
        """The opcode, or for OpSpecConstantOp the opcode that it computes with."""
        return self.literal(0) if self.opcode == Op.SpecConstantOp else self.opcode

    @property
    def int_value(self) -> int | None:
        """The value of an integer scalar constant, else None."""
        value = self.value
        return value if isinstance(value, int) and self.type.is_int else None

    def ref(self, position: int) -> Instruction:
        """The id at this position. NO_TYPE stands in for an operand of another kind."""
        operand = self.operands[position]
        return operand if isinstance(operand, Instruction) else NO_TYPE

    def optional_ref(self, position: int) -> Instruction | None:
        """The id at this position, or None if the instruction ends before it."""
        return self.ref(position) if position < len(self.operands) else None

    def type_ref(self, position: int) -> Type:
        """The type that the operand at this position names; NO_TYPE if it is not a type."""
        operand = self.operands[position]
        return operand if isinstance(operand, Type) else NO_TYPE

    def ids(self, count: int) -> Refs:
        """The first operands that are ids: `image, coordinate = inst.ids(2)`."""
        return self.refs[:count]

    def literal(self, position: int) -> int:
        """The number, enumerant or mask at this position; 0 for an operand of another kind."""
        operand = self.operands[position]
        return operand if isinstance(operand, int) else 0

    def literals(self, start: int = 0) -> list[int]:
        """The numbers, enumerants and masks among the operands from `start` on."""
        found = []
        for operand in self.operands[start:]:
            if isinstance(operand, int):
                found.append(operand)
        return found

    def string(self, position: int) -> str:
        """The literal string at this position; "" for an operand of another kind."""
        operand = self.operands[position]
        return operand if isinstance(operand, str) else ""

    def add_user(self, user: Instruction) -> None:
        if self.users:
            self.users.append(user)
        else:
            self.users = [user]

    def set_operands(self, operands: Operands, kinds: list[grammar.Kind]) -> None:
        """Replace the operands, and `refs` with them. Does not update anyone's `users`."""
        self.operands, self.kinds = operands, kinds
        self.refs = tuple([operand for operand in operands if isinstance(operand, Instruction)])

    @property
    def is_constant(self) -> bool:
        """Whether this is a constant or a specialization constant."""
        return self.spec.is_constant

    @property
    def is_spec_constant(self) -> bool:
        return self.opcode in opcodes.SPEC_CONSTANTS

    @property
    def is_non_semantic(self) -> bool:
        return False

    def operand_name(self, position: int) -> str:
        """The grammar's name for an operand. Operands beyond the last named one share its name."""
        declared = self.spec.operands
        return declared[min(position, len(declared) - 1)].name

    def decoration(self, kind: int, member: int | None = None) -> Annotation | None:
        """The first decoration of this kind on the id itself, or on one member of a struct."""
        for decoration in self.decorations:
            if decoration.kind == kind and decoration.member == member:
                return decoration
        return None

    def mask_parameters(self, position: int) -> dict[int, Operands]:
        """The bits set in the mask at `position`, each with its parameters; {} if it is absent."""
        if position >= len(self.operands):
            return {}
        enumerants = self.kinds[position].enumerants
        parameters = {}
        start = position + 1
        for bit in grammar.bits(self.literal(position)):
            entry = enumerants.get(bit)
            if entry is None:
                break
            end = start + len(entry.operands)
            parameters[bit] = self.operands[start:end]
            start = end
        return parameters

    def mask_refs(self, position: int) -> dict[int, list[Instruction]]:
        """Like `mask_parameters`, with only the parameters that are ids."""
        return {
            bit: [parameter for parameter in parameters if isinstance(parameter, Instruction)]
            for bit, parameters in self.mask_parameters(position).items()
        }

    def mask_literal(self, position: int, bit: int) -> int | None:
        """The literal parameter of one bit of a mask, such as Aligned; None if the bit is clear."""
        for name in self.mask_parameters(position).get(bit, ()):
            if isinstance(name, int):
                return name
        return None


Operand = Instruction | int | str
# Tuples, which Python makes and frees several times faster than lists.
Operands = tuple[Operand, ...]
Refs = tuple[Instruction, ...]


@final
class ExtInst(Instruction):
    """An instruction of an extended set. `spec` and `operands` are those of that instruction."""

    __slots__ = ("family", "set")

    def __init__(
        self, spec: grammar.GrammarEntry, index: int, offset: int, id: int, type: Type
    ) -> None:
        super().__init__(spec, index, offset, id, type)
        #: The OpExtInstImport.
        self.set: Instruction = NO_TYPE
        #: See `grammar.set_family`.
        self.family = ""

    @property
    def opname(self) -> str:
        return f"{self.family.rstrip('.')} {self.spec.name}"

    @property
    def is_non_semantic(self) -> bool:
        return self.family.startswith("NonSemantic.")


@final
class Annotation:
    """One decoration as it applies to one target."""

    __slots__ = ("inst", "kind", "member", "target", "value")

    def __init__(self, inst: Instruction, target: Instruction, member: int | None) -> None:
        #: The OpDecorate, OpMemberDecorate or similar instruction.
        self.inst = inst
        self.target = target
        self.member = member
        operands = inst.operands
        position = _decoration_position(inst)
        self.kind = inst.literal(position)
        first = operands[position + 1] if position + 1 < len(operands) else 0
        #: The first argument if it is a literal number, such as that of a Location; else 0.
        self.value = first if isinstance(first, int) else 0

    @property
    def arguments(self) -> Operands:
        return self.inst.operands[_decoration_position(self.inst) + 1 :]

    @property
    def ref(self) -> Instruction:
        """The first argument if it is an id, such as that of an OffsetIdEXT; else NO_TYPE."""
        refs = self.inst.refs
        return refs[1] if len(refs) > 1 else NO_TYPE

    def __str__(self) -> str:
        return grammar.name_of("Decoration", self.kind)


def _decoration_position(inst: Instruction) -> int:
    return 1 if inst.opcode in (Op.Decorate, Op.DecorateId, Op.DecorateString) else 2


#: A valid module has far fewer scalar types. Without a cap, the tuples could grow quadratically.
_MAX_HELD_SCALARS: Final = 128
_NO_MEMBERS: Final[list[Type]] = []
_NO_NAMES: Final[dict[int, str]] = {}
_NO_DECORATED_MEMBERS: Final[dict[int | None, list[Annotation]]] = {}


@final
class _Family:
    """What a type's opcode alone determines."""

    def __init__(self, opcode: int, bit: int) -> None:
        self.is_bool = opcode == Op.TypeBool
        self.is_int = opcode == Op.TypeInt
        self.is_float = opcode == Op.TypeFloat
        self.is_scalar = self.is_bool or self.is_int or self.is_float
        self.is_vector = opcode in (Op.TypeVector, Op.TypeVectorIdEXT)
        self.is_matrix = opcode == Op.TypeMatrix
        self.is_cooperative_matrix = opcode in (
            Op.TypeCooperativeMatrixKHR,
            Op.TypeCooperativeMatrixNV,
        )
        self.is_array = opcode in opcodes.ARRAYS
        self.is_struct = opcode == Op.TypeStruct
        self.is_pointer = opcode in opcodes.POINTERS
        self.opcodes = frozenset([opcode])
        #: Stands for the opcode in a mask of several.
        self.bit = bit


_FAMILIES: Final = {
    opcode: _Family(opcode, 1 << n) for n, opcode in enumerate(sorted(opcodes.TYPES | {Op.Nop}))
}


def type_mask(type_opcodes: Iterable[int]) -> int:
    """For `type.held_mask & mask`, which is a faster test than one of `held_opcodes`."""
    return sum([_FAMILIES[opcode].bit for opcode in set(type_opcodes)])


#: The types with an element, besides arrays, vectors and matrices.
_WRAPPERS: Final = opcodes.named(
    "TypeImage TypeSampledImage TypeTensorARM TypeNodePayloadArrayAMDX"
)


@final
class Type(Instruction):
    """A type declaration. An attribute that does not apply to it is False, 0, empty or NO_TYPE."""

    __slots__ = (
        "component", "count", "decorations_by_member", "element", "held_mask", "held_opcodes",
        "held_scalars", "is_array", "is_bool", "is_cooperative_matrix", "is_float", "is_int",
        "is_matrix", "is_pointer", "is_scalar", "is_struct", "is_vector", "member_names", "members",
        "pointee", "signed", "storage", "width", "without_arrays",
    )  # fmt: skip

    def __init__(
        self, spec: grammar.GrammarEntry, index: int, offset: int, id: int, no_type: Type | None
    ) -> None:
        # Python specializes `Instruction.__init__` for one class, so calling it here would slow
        # down both. And mypyc checks at each read an attribute that is set after `self` is used.
        self.spec = spec
        self.opcode = spec.number
        self.index = index
        self.offset = offset
        self.id = id
        self.refs = ()
        self.operands = ()
        self.kinds = _NO_KINDS
        self.users = NO_INSTRUCTIONS
        self.decorations = NO_ANNOTATIONS
        self.value = None
        self.name = ""
        self.function = None
        self.block = None

        family = _FAMILIES[spec.number]
        self.is_scalar = is_scalar = family.is_scalar
        self.is_bool = family.is_bool
        self.is_int = family.is_int
        self.is_float = family.is_float
        #: Includes OpTypeVectorIdEXT, the long or cooperative vector.
        self.is_vector = family.is_vector
        self.is_matrix = family.is_matrix
        self.is_cooperative_matrix = family.is_cooperative_matrix
        #: Includes runtime arrays.
        self.is_array = family.is_array
        self.is_struct = family.is_struct
        #: Includes untyped pointers.
        self.is_pointer = family.is_pointer
        #: The width of `component`, in bits.
        self.width = 0
        self.signed = False
        #: The number of components, columns or elements; 1 for a scalar, 0 if it is not constant.
        self.count = 1 if is_scalar else 0
        self.members = _NO_MEMBERS
        self.member_names: dict[int, str] = {} if family.is_struct else _NO_NAMES
        #: The decorations of the type itself have the key None.
        self.decorations_by_member = _NO_DECORATED_MEMBERS
        self.storage = -1
        #: The types that this is or contains, at any depth. Pointers are not followed.
        self.held_opcodes: frozenset[int] = family.opcodes
        #: The same as bits: see `type_mask`.
        self.held_mask = family.bit
        self.held_scalars: tuple[Type, ...] = ()

        self.type = no_type = no_type or self
        #: The directly contained type: a component, column, array element, sampled type or image.
        self.element: Type = no_type
        #: The innermost element type of an array; for any other type, the type itself.
        self.without_arrays: Type = self
        #: The scalar of a scalar, vector, matrix or cooperative matrix.
        self.component: Type = self if is_scalar else no_type
        #: Types can form a cycle only through `pointee`.
        self.pointee: Type = no_type
        if is_scalar:
            self.held_scalars = (self,)

    def settle(self) -> None:
        """Compute the attributes, once the operands are resolved and earlier types are settled."""
        if self.is_int or self.is_float:
            self.width = self.literal(0)
            self.signed = self.is_int and self.literal(1) != 0
        elif self.is_pointer:
            self.storage = self.literal(0)
            self.pointee = self.type_ref(-1)
        elif self.is_struct:
            self.members = [self._part(operand) for operand in self.refs]
            for member in self.members:
                self._hold(member)
        elif self.is_vector or self.is_matrix or self.is_cooperative_matrix:
            self._hold_element()
            self.component = self.element.component
            self.width = self.component.width
            self.signed = self.component.signed
        elif self.is_array:
            self._hold_element()
            self.without_arrays = self.element.without_arrays
        elif self.opcode in _WRAPPERS:
            self._hold_element()
        if self.held_mask & self.held_mask - 1:
            # It has more than its own bit.
            self.held_opcodes = _opcodes_in(self.held_mask)

    def _hold_element(self) -> None:
        self.element = self._part(self.refs[0])
        self._hold(self.element)
        if self.opcode in (Op.TypeVector, Op.TypeMatrix):
            self.count = self.literal(1)
        elif self.opcode in (Op.TypeArray, Op.TypeVectorIdEXT):
            self.count = max(0, self.refs[1].int_value or 0)

    def _part(self, operand: Instruction) -> Type:
        if isinstance(operand, Type) and (operand.index < self.index or operand.is_pointer):
            return operand
        return NO_TYPE

    def _hold(self, part: Type) -> None:
        self.held_mask |= part.held_mask
        own, added = self.held_scalars, part.held_scalars
        if not own:
            self.held_scalars = added
        elif own is not added and len(own) + len(added) <= _MAX_HELD_SCALARS:
            for scalar in added:
                if scalar not in own:
                    self.held_scalars += (scalar,)

    def decoration(self, kind: int, member: int | None = None) -> Annotation | None:
        if self.decorations:
            for decoration in self.decorations_by_member.get(member, NO_ANNOTATIONS):
                if decoration.kind == kind:
                    return decoration
        return None

    def member_label(self, member: int) -> str:
        """How messages refer to a member of this struct."""
        name = self.member_names.get(member)
        return f"member {member} ({name}) of {self}" if name else f"member {member} of {self}"

    def __str__(self) -> str:
        return type_name(self)


#: Most types hold one of a few sets of opcodes, which they can share. By their mask.
_OPCODE_SETS: Final[dict[int, frozenset[int]]] = {}
_MOST_OPCODE_SETS: Final = 1024


def _opcodes_in(mask: int) -> frozenset[int]:
    found = _OPCODE_SETS.get(mask)
    if found is None:
        found = frozenset([opcode for opcode, family in _FAMILIES.items() if family.bit & mask])
        if len(_OPCODE_SETS) < _MOST_OPCODE_SETS:
            _OPCODE_SETS[mask] = found
    return found


#: The type of an instruction that has none. Every `is_...` is False, so checks need no None test.
NO_TYPE: Final = Type(grammar.INSTRUCTIONS[Op.Nop], 0, 0, 0, None)


@final
class Block:
    __slots__ = ("function", "instructions", "label", "number")

    def __init__(self, function: Function, instructions: list[Instruction]) -> None:
        self.function = function
        #: Its position in `function.blocks`.
        self.number = len(function.blocks)
        self.label = instructions[0]
        #: From the label up to the next label or the function's end.
        self.instructions = instructions

    def __str__(self) -> str:
        return str(self.label)


@final
class Function:
    def __init__(self, instructions: list[Instruction]) -> None:
        #: The OpFunction.
        self.inst = instructions[0]
        #: From OpFunction to OpFunctionEnd, or to the next function if OpFunctionEnd is missing.
        self.instructions = instructions
        self.parameters: list[Instruction] = []
        self.blocks: list[Block] = []
        #: The functions that it calls, each once.
        self.callees: list[Function] = []
        #: The entry points that run this function, directly or through calls.
        self.entry_points: list[EntryPoint] = []
        #: The first of `entry_points` for each execution model.
        self.stages: dict[int, EntryPoint] = {}

    def __str__(self) -> str:
        return str(self.inst)


@final
class EntryPoint:
    def __init__(self, inst: Instruction, function: Function) -> None:
        #: The OpEntryPoint.
        self.inst = inst
        self.function = function
        # OpConditionalEntryPointINTEL starts with its condition.
        start = int(inst.opcode == Op.ConditionalEntryPointINTEL)
        self.model = inst.literal(start)
        self.name = inst.string(start + 2)
        #: The variables in its interface list.
        self.interface = [operand for operand in inst.refs[start + 1 :] if operand.spec.is_variable]
        #: The same, each once.
        self.variables = self.interface
        if len(set(self.interface)) < len(self.interface):
            self.variables = list(dict.fromkeys(self.interface))
        #: The first instruction for each execution mode: `x, y, z = modes[m].literals(2)`.
        self.modes: dict[int, Instruction] = {}
        #: Its function, and every function that it calls directly or indirectly.
        self.functions: list[Function] = []

    @property
    def stage(self) -> str:
        return grammar.name_of("ExecutionModel", self.model)

    def __str__(self) -> str:
        return f"{self.stage} " + mention(entry_point_text(self.name))


def entry_point_text(name: str) -> str:
    return f"entry point '{name}'"
