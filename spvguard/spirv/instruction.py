"""Instructions with their ids resolved, and the facts of each type."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Final

from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Op

if TYPE_CHECKING:
    from spvguard.spirv.module import Block, Function


class Instruction:
    """One instruction. It also stands for its result: operands refer to it directly."""

    __slots__ = (
        "block", "broken", "decorations", "function", "id", "index", "kinds", "name", "offset",
        "opcode", "operands", "spec", "type", "users", "value",
    )  # fmt: skip

    def __init__(self, spec: grammar.Entry, index: int, offset: int, id: int, type: Type) -> None:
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
        #: What follows the result: an Instruction for each id, else an int or a str. The
        #: parameters of an enumerant or mask follow it, and pairs are laid out flat.
        self.operands: list[Any] = _NO_OPERANDS
        #: The kind of each operand; empty when all are ids.
        self.kinds: Sequence[grammar.Kind] = ()
        #: Who has this as an operand, once for each use; names and decorations too.
        self.users: list[Instruction] = []
        #: Of the id and of its members, with groups applied.
        self.decorations: Sequence[Annotation] = ()
        #: The number or truth of a scalar constant; None for all else, specialization ones too.
        self.value: Any = None
        self.name = ""
        self.function: Function | None = None
        self.block: Block | None = None
        #: Already reported as unusable, or built on something that is. Checks never see these.
        self.broken = False

    def __str__(self) -> str:
        if self.name:
            return f"%{self.name}"
        if self.value is not None:
            return f"%{self.id} (= {self.value})"
        return f"%{self.id}" if self.id else self.opname

    def __repr__(self) -> str:
        return f"<{self.opname} #{self.index}>"

    @property
    def opname(self) -> str:
        return self.spec.name

    @property
    def refs(self) -> list[Instruction]:
        """The operands that are ids."""
        if not self.kinds:
            return self.operands
        return [each for each in self.operands if isinstance(each, Instruction)]

    def ref(self, position: int) -> Instruction:
        """The id at this position. NO_TYPE stands in for an operand of another kind."""
        operand = self.operands[position]
        return operand if isinstance(operand, Instruction) else NO_TYPE

    def ids(self, count: int) -> list[Instruction]:
        """The first operands that are ids: `image, coordinate = inst.ids(2)`."""
        return self.refs[:count]

    def literal(self, position: int) -> int:
        """The number, enumerant or mask at this position; 0 for an operand of another kind."""
        operand = self.operands[position]
        return operand if isinstance(operand, int) else 0

    def string(self, position: int) -> str:
        """The literal string at this position; "" for an operand of another kind."""
        operand = self.operands[position]
        return operand if isinstance(operand, str) else ""

    @property
    def is_constant(self) -> bool:
        """Whether this is a constant or a specialization constant."""
        return self.opcode in opcodes.CONSTANTS

    @property
    def is_spec_constant(self) -> bool:
        return self.opcode in opcodes.SPEC_CONSTANTS

    @property
    def is_non_semantic(self) -> bool:
        return False

    def operand_name(self, position: int) -> str:
        """What the grammar calls an operand; the last name serves for all that follow."""
        declared = self.spec.operands
        return declared[min(position, len(declared) - 1)].name

    def decoration(self, kind: int, member: int | None = None) -> Annotation | None:
        """The first decoration of this kind on the id itself, or on one member of a struct."""
        for each in self.decorations:
            if each.kind == kind and each.member == member:
                return each
        return None

    def mask_parameters(self, position: int) -> dict[int, list[Any]]:
        """The bits set in the mask at `position`, each with its parameters; {} if it is absent."""
        if position >= len(self.operands):
            return {}
        enumerants = self.kinds[position].enumerants
        parameters = {}
        start = position + 1
        for bit in grammar.bits(self.operands[position]):
            end = start + len(enumerants[bit].operands)
            parameters[bit] = self.operands[start:end]
            start = end
        return parameters


_NO_OPERANDS: Final[list[Any]] = []


class ExtInst(Instruction):
    """An instruction of an extended set. `spec` and `operands` are those of that instruction."""

    __slots__ = ("family", "set")

    def __init__(self, spec: grammar.Entry, index: int, offset: int, id: int, type: Type) -> None:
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


class Annotation:
    """One decoration as it applies to one target."""

    __slots__ = ("arguments", "inst", "kind", "member", "target")

    def __init__(
        self, inst: Instruction, target: Instruction, member: int | None, operands: list[Any]
    ) -> None:
        #: The OpDecorate or its like.
        self.inst = inst
        self.target = target
        self.member = member
        self.kind: int = operands[0]
        self.arguments = operands[1:]

    @property
    def value(self) -> Any:
        """The first argument, such as the number of a Location."""
        return self.arguments[0]

    def __str__(self) -> str:
        return grammar.name_of("Decoration", self.kind)


_ONLY: Final = {opcode: frozenset([opcode]) for opcode in opcodes.TYPES | {Op.Nop}}
#: Far more than there are kinds of number; without a limit, the sets could grow quadratically.
_MOST_HELD_SCALARS: Final = 128
_NO_TYPES: Final[frozenset[Any]] = frozenset()
_VECTORS: Final = opcodes.named("TypeVector TypeVectorIdEXT")
_COOPERATIVE_MATRICES: Final = opcodes.named("TypeCooperativeMatrixKHR TypeCooperativeMatrixNV")
_NUMERIC_COMPOSITES: Final = _VECTORS | _COOPERATIVE_MATRICES | {Op.TypeMatrix}
_WITH_ELEMENT: Final = (
    _NUMERIC_COMPOSITES
    | opcodes.ARRAYS
    | opcodes.named("TypeImage TypeSampledImage TypeTensorARM TypeNodePayloadArrayAMDX")
)


class Type(Instruction):
    """A type declaration. Every fact has a harmless value on a type that it does not apply to."""

    __slots__ = (
        "component", "count", "decorations_by_member", "element", "held_opcodes", "held_scalars",
        "is_array", "is_bool", "is_cooperative_matrix", "is_float", "is_int", "is_matrix",
        "is_pointer", "is_scalar", "is_struct", "is_vector", "member_names", "members", "pointee",
        "signed", "storage", "width", "without_arrays",
    )  # fmt: skip

    def __init__(
        self, spec: grammar.Entry, index: int, offset: int, id: int, no_type: Type | None
    ) -> None:
        no_type = no_type or self
        Instruction.__init__(self, spec, index, offset, id, no_type)
        opcode = spec.number
        self.is_bool = opcode == Op.TypeBool
        self.is_int = opcode == Op.TypeInt
        self.is_float = opcode == Op.TypeFloat
        self.is_scalar = self.is_bool or self.is_int or self.is_float
        #: Includes OpTypeVectorIdEXT, the long or cooperative vector.
        self.is_vector = opcode in _VECTORS
        self.is_matrix = opcode == Op.TypeMatrix
        self.is_cooperative_matrix = opcode in _COOPERATIVE_MATRICES
        #: Sized or not.
        self.is_array = opcode in opcodes.ARRAYS
        self.is_struct = opcode == Op.TypeStruct
        #: Typed or not.
        self.is_pointer = opcode in opcodes.POINTERS
        #: One step down: a component, column, array element, sampled type or image.
        self.element: Type = no_type
        #: The first step down that is no array; the type itself if it is none.
        self.without_arrays: Type = self
        #: The scalar of a scalar, vector, matrix or cooperative matrix.
        self.component: Type = self if self.is_scalar else no_type
        #: Of `component`, in bits.
        self.width = 0
        self.signed = False
        #: 1 for a scalar, else components, columns or array length; 0 where no constant gives it.
        self.count = int(self.is_scalar)
        self.members: Sequence[Type] = ()
        self.member_names: dict[int, str] = {}
        #: Those of the type itself are under None.
        self.decorations_by_member: dict[int | None, list[Annotation]] = {}
        #: Only pointers lead back to a type: all else is free of cycles.
        self.pointee: Type = no_type
        self.storage = -1
        #: What this is or holds by value, at any depth; pointers are not followed.
        self.held_opcodes: frozenset[int] = _ONLY[opcode]
        self.held_scalars: frozenset[Type] = frozenset([self]) if self.is_scalar else _NO_TYPES

    def settle(self) -> None:
        """Work out the facts, once the operands are resolved and earlier types are settled."""
        operands = self.operands
        if self.is_int or self.is_float:
            self.width = operands[0]
            self.signed = self.is_int and operands[1] != 0
        elif self.is_pointer:
            self.storage = operands[0]
            if isinstance(operands[-1], Type):
                self.pointee = operands[-1]
        elif self.is_struct:
            self.members = [self._part(each) for each in operands]
            self._hold(self.members)
        elif self.opcode in _WITH_ELEMENT:
            self.element = self._part(operands[0])
            self._hold([self.element])
            if self.is_array:
                self.without_arrays = self.element.without_arrays
            if self.opcode in _NUMERIC_COMPOSITES:
                self.component = self.element.component
                self.width = self.component.width
                self.signed = self.component.signed
            if self.opcode in (Op.TypeVector, Op.TypeMatrix):
                self.count = operands[1]
            elif self.opcode in (Op.TypeArray, Op.TypeVectorIdEXT) and operands[1].type.is_int:
                self.count = max(0, operands[1].value or 0)

    def _part(self, operand: Instruction) -> Type:
        if isinstance(operand, Type) and (operand.index < self.index or operand.is_pointer):
            return operand
        return NO_TYPE

    def _hold(self, parts: Sequence[Type]) -> None:
        for part in parts:
            if not part.held_opcodes <= self.held_opcodes:
                self.held_opcodes |= part.held_opcodes
            if not self.held_scalars:
                self.held_scalars = part.held_scalars
            elif not part.held_scalars <= self.held_scalars and (
                len(part.held_scalars) + len(self.held_scalars) <= _MOST_HELD_SCALARS
            ):
                self.held_scalars |= part.held_scalars

    def decoration(self, kind: int, member: int | None = None) -> Annotation | None:
        for each in self.decorations_by_member.get(member, ()):
            if each.kind == kind:
                return each
        return None

    def member_label(self, member: int) -> str:
        """A member as a message names it."""
        name = self.member_names.get(member)
        return f"member {member} ({name}) of {self}" if name else f"member {member} of {self}"

    def __str__(self) -> str:
        from spvguard.spirv.type_names import type_name

        return type_name(self)


#: The type of what has none. No test of its kind holds, so checks need not ask for None.
NO_TYPE: Final = Type(grammar.INSTRUCTIONS[Op.Nop], 0, 0, 0, None)
