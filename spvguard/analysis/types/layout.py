"""The size and alignment of types in memory, under each of the block layouts."""

from typing import Final, NamedTuple, final

from spvguard.analysis.constants.folding import default_count
from spvguard.spirv import opcodes
from spvguard.spirv.enums import AddressingModel, Decoration, Op
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module

SCALAR: Final = "scalar"
STD430: Final = "std430"
STD140: Final = "std140"

#: The size of a vec4. std140 rounds up to it, and in relaxed layouts no vector may straddle it.
ROW: Final = 16
#: Sizes are clamped to this, so that nested arrays cannot produce arbitrarily large integers.
_HUGE: Final = 1 << 64


class Layout(NamedTuple):
    #: SCALAR, STD430 or STD140.
    rules: str
    #: Whether a member that is a vector needs only the alignment of its components.
    relaxed: bool = False
    #: The opcode, size and alignment of each kind of descriptor, where the target gives them.
    descriptors: tuple[tuple[int, int, int], ...] = ()
    #: Whether a struct gets only that relaxed alignment from its vectors. Vulkan does not say so,
    #: but DXC lays structured buffers out that way, and spirv-val accepts it.
    lenient: bool = False

    def __str__(self) -> str:
        return f"relaxed {self.rules}" if self.relaxed and self.rules != SCALAR else self.rules


@final
class Measure:
    __slots__ = ("alignment", "size")

    def __init__(self, size: int, alignment: int) -> None:
        #: In bytes, without trailing padding.
        self.size = size
        self.alignment = alignment

    @property
    def padded_size(self) -> int:
        return round_up(self.size, self.alignment)


_UNKNOWN: Final = Measure(0, 1)


def round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def offset_of(struct: Type, member: int) -> int | None:
    """None if the member has no offset, or if a specialization constant sets it."""
    return _bytes(struct, member, Decoration.Offset, Decoration.OffsetIdEXT)


def stride_of(array: Type) -> int | None:
    """None if the array has no stride, or if a specialization constant sets it."""
    return _bytes(array, None, Decoration.ArrayStride, Decoration.ArrayStrideIdEXT)


def matrix_layout(struct: Type, member: int) -> tuple[bool, int | None]:
    """Whether the matrices in a member are row-major, and their stride."""
    stride = struct.decoration(Decoration.MatrixStride, member)
    row_major = struct.decoration(Decoration.RowMajor, member) is not None
    return row_major, stride.value if stride else None


def _bytes(type: Type, member: int | None, as_literal: int, as_id: int) -> int | None:
    if given := type.decoration(as_literal, member):
        return given.value
    given = type.decoration(as_id, member)
    return given.ref.int_value if given else None


@final
class Measures:
    """The size and alignment of the types of a module under one layout. Offsets and strides come
    from decorations, or else are the tightest that the layout allows. A runtime array has size 0,
    and a bool has size 4.
    """

    def __init__(self, module: Module, layout: Layout, at_defaults: bool) -> None:
        self.layout = layout
        self._is_scalar = layout.rules == SCALAR
        self._module = module
        self._at_defaults = at_defaults
        self._least_alignment = ROW if layout.rules == STD140 else 1
        self._measures: dict[Type, Measure] = {}
        #: The size and alignment of each vector as a struct member under the relaxed layout.
        self._relaxed: dict[Type, Measure] = {}

    def of(self, type: Type) -> Measure:
        """A matrix is taken to be column-major, since only a member can be decorated RowMajor."""
        measure = self._measures.get(type)
        if measure is None:
            if type.is_struct or type.is_array:
                for part in self._unmeasured_in(type):
                    self._measures[part] = self._measure(part)
            measure = self._measures[type] = self._measure(type)
        return measure

    def _unmeasured_in(self, type: Type) -> list[Type]:
        """The structs and arrays in a type, innermost first, so that nothing recurses."""
        found, seen = [type], {type}
        for outer in found:
            for part in outer.members or (outer.element,):
                is_aggregate = part.is_struct or part.is_array
                if is_aggregate and part not in seen and part not in self._measures:
                    seen.add(part)
                    found.append(part)
        inner = found[1:]
        return sorted(inner, key=lambda part: part.index) if len(inner) > 1 else inner

    def of_member(self, struct: Type, member: int) -> Measure:
        type = struct.members[member]
        if type.is_vector and self.layout.relaxed:
            relaxed = self._relaxed.get(type)
            if relaxed is None:
                relaxed = Measure(self.of(type).size, self.of(type.component).alignment)
                self._relaxed[type] = relaxed
            return _UNKNOWN if type in self._module.broken else relaxed
        if type.is_matrix or type.is_array:
            return self.within(struct, member, type)
        return self.of(type)

    def within(self, struct: Type, member: int, type: Type) -> Measure:
        """Measure a member's type, or an element of it, using the member's matrix layout."""
        whole, matrix = self.of(type), type.without_arrays
        if not matrix.is_matrix:
            return whole
        row_major, stride = matrix_layout(struct, member)
        own = self._matrix(matrix, row_major, stride)
        if matrix is type and whole.size:
            return own
        return Measure(whole.size and whole.size - self.of(matrix).size + own.size, own.alignment)

    def _measure(self, type: Type) -> Measure:
        if type.is_pointer:
            return self._pointer()
        if type in self._module.broken:
            return _UNKNOWN
        if type.is_scalar:
            size = 4 if type.is_bool else max(1, type.width // 8)
            return Measure(size, size)
        if type.is_vector:
            return self._vector(type.component, self._count(type))
        if type.is_matrix:
            return self._matrix(type, False, None)
        if type.is_array:
            return self._repeat(self.of(type.element), self._count(type), stride_of(type))
        if type.is_struct:
            return self._struct(type)
        return self._descriptor(type)

    def _count(self, type: Type) -> int:
        return default_count(self._module, type) if self._at_defaults else type.count

    def _vector(self, component: Type, count: int) -> Measure:
        size = self.of(component).alignment
        together = 1 if self._is_scalar or count < 2 else 2 if count == 2 else 4
        return Measure(size * count, size * together)

    def _matrix(self, matrix: Type, row_major: bool, stride: int | None) -> Measure:
        columns, rows = matrix.count, matrix.element.count
        count, length = (rows, columns) if row_major else (columns, rows)
        lines = self._repeat(self._vector(matrix.component, length), count, stride)
        # A column-major matrix includes the padding of its last column; a row-major one ends with
        # its data.
        return Measure(count * stride if stride and not row_major else lines.size, lines.alignment)

    def _repeat(self, element: Measure, count: int, stride: int | None) -> Measure:
        alignment = max(element.alignment, self._least_alignment)
        if stride is None:
            stride = round_up(element.size, alignment)
        return Measure(min((count - 1) * stride + element.size, _HUGE) if count else 0, alignment)

    def _struct(self, struct: Type) -> Measure:
        end, alignment = 0, self._least_alignment if struct.members else 1
        for member, type in enumerate(struct.members):
            measure = self.of_member(struct, member)
            offset = offset_of(struct, member)
            if offset is None:
                offset = round_up(end, measure.alignment)
            end = max(end, offset + measure.size)
            unrelaxed = type.is_vector and not self.layout.lenient
            alignment = max(alignment, (self.of(type) if unrelaxed else measure).alignment)
        return Measure(min(end, _HUGE), alignment)

    def _pointer(self) -> Measure:
        size = 4 if self._module.addressing_model == AddressingModel.Physical32 else 8
        return Measure(size, size)

    def _descriptor(self, type: Type) -> Measure:
        if type.opcode in opcodes.HANDLES:
            for mode in self._module.all(Op.SamplerImageAddressingModeNV):
                size = max(1, mode.literal(0) // 8)
                return Measure(size, size)
        for opcode, size, alignment in self.layout.descriptors:
            if opcode == type.opcode:
                return Measure(size, max(1, alignment))
        return _UNKNOWN


def measures(module: Module, layout: Layout, at_defaults: bool = False) -> Measures:
    """A length set by a specialization constant is its default if `at_defaults`, else 0."""
    return module.fact_for(Measures, layout, at_defaults)


def extent(module: Module, type: Type, rules: str = STD430) -> int:
    """The bytes from the start of a block, or of any other type, to the end of its data."""
    return measures(module, Layout(rules), at_defaults=True).of(type).size


def is_block(type: Type) -> bool:
    """Whether this is a struct with the Block or the BufferBlock decoration."""
    return type.is_struct and bool(
        type.decoration(Decoration.Block) or type.decoration(Decoration.BufferBlock)
    )
