"""Where the offsets and strides of types break a block layout."""

from collections.abc import Iterable
from typing import Final, final

from spvguard.analysis.types.layout import (
    ROW,
    SCALAR,
    Layout,
    Measure,
    matrix_layout,
    measures,
    offset_of,
    stride_of,
)
from spvguard.spirv.enums import Decoration, Op
from spvguard.spirv.instruction import NO_TYPE, Instruction, Type
from spvguard.spirv.module import Module

# The kinds of fault.
MISSING: Final = 0
MISALIGNED: Final = 1
OVERLAP: Final = 2
STRADDLE: Final = 3
STRIDE: Final = 4
AFTER_RUNTIME_ARRAY: Final = 5


@final
class LayoutFault:
    __slots__ = ("kind", "message", "part", "type", "use")

    def __init__(
        self, kind: int, type: Type, message: str, use: Instruction, part: Type = NO_TYPE
    ) -> None:
        self.kind = kind
        #: The struct or array whose decorations are wrong.
        self.type = type
        self.message = message
        #: The variable or instruction that puts the type in memory.
        self.use = use
        #: The type of the offending member, or the matrix type in it.
        self.part = part


#: For arrays of matrices, the struct and the member whose decorations give their layout.
_Owner = tuple[Type, int]
#: The number is the offset modulo 16; always 0 in layouts that have no rule against straddling.
_Visit = tuple[Type, int, _Owner | None]


def faults(
    module: Module, layout: Layout, uses: Iterable[tuple[Type, Instruction]]
) -> dict[Type, LayoutFault]:
    """The first fault of each struct and array in these types; later ones mostly follow from it."""
    search = _Search(module, layout)
    for type, use in uses:
        search.start(type, use)
    return search.found


@final
class _Search:
    def __init__(self, module: Module, layout: Layout) -> None:
        self.found: dict[Type, LayoutFault] = {}
        self._broken = module.broken
        self._layout = layout
        self._measures = measures(module, layout)
        self._row = ROW if layout.relaxed and layout.rules != SCALAR else 1
        self._seen: set[_Visit] = set()
        self._pending: list[_Visit] = []
        self._use: Instruction = NO_TYPE
        #: Members with the same matrix layout are checked once, through the first of them.
        self._owners: dict[tuple[bool, int | None], _Owner] = {}

    def start(self, type: Type, use: Instruction) -> None:
        self._use = use
        self._follow(type, 0, None)
        while self._pending:
            type, phase, owner = self._pending.pop()
            if type.is_struct:
                self._struct(type, phase)
            else:
                self._array(type, phase, owner)

    def _follow(self, type: Type, offset: int, owner: _Owner | None) -> None:
        if (type.is_struct or type.is_array) and type not in self._broken:
            of_matrices = type.without_arrays.is_matrix
            if of_matrices and owner is not None:
                owner = self._owners.setdefault(matrix_layout(owner[0], owner[1]), owner)
            visit: _Visit = (type, 0, owner) if of_matrices else (type, offset % self._row, None)
            if visit not in self._seen:
                self._seen.add(visit)
                self._pending.append(visit)

    def _add(self, kind: int, type: Type, message: str, part: Type = NO_TYPE) -> None:
        self.found.setdefault(type, LayoutFault(kind, type, message, self._use, part))

    def _struct(self, struct: Type, phase: int) -> None:
        placed = []
        is_sorted, latest = True, 0
        for member, type in enumerate(struct.members):
            offset = offset_of(struct, member)
            if offset is not None:
                placed.append((offset, member))
                is_sorted = is_sorted and offset >= latest
                latest = offset
                if type.is_struct or type.is_array:
                    self._follow(type, phase + offset, (struct, member))
            elif not struct.decoration(Decoration.OffsetIdEXT, member):
                self._add(MISSING, struct, f"{struct.member_label(member)} has no Offset")
            matrix = type.without_arrays
            if matrix.is_matrix:
                self._matrix(struct, member, matrix)
        if not is_sorted:
            placed.sort()
        end, previous = 0, -1
        for offset, member in placed:
            type, measure = struct.members[member], self._measures.of_member(struct, member)
            if previous >= 0 and struct.members[previous].opcode == Op.TypeRuntimeArray:
                kind = AFTER_RUNTIME_ARRAY
                problem = f"after {_brief(struct, previous)}, which is a runtime array"
            elif offset % measure.alignment:
                kind, problem = MISALIGNED, self._needs(type, measure)
            elif offset < end:
                kind = OVERLAP
                problem = f"but {_brief(struct, previous)} does not end until offset {end}"
            elif type.is_vector and self._row == ROW and _straddles(phase + offset, measure.size):
                kind, problem = STRADDLE, f"where its {type} straddles a 16-byte boundary"
            else:
                is_padded = self._layout.rules != SCALAR and (type.is_struct or type.is_array)
                end = offset + (measure.padded_size if is_padded else measure.size)
                previous = member
                continue
            message = f"{struct.member_label(member)} is at offset {offset}, {problem}"
            self._add(kind, struct, message, type)
            return

    def _needs(self, type: Type, measure: Measure) -> str:
        return f"but the {self._layout} layout aligns {type} to {measure.alignment} bytes"

    def _matrix(self, struct: Type, member: int, matrix: Type) -> None:
        row_major, stride = matrix_layout(struct, member)
        measure = self._measures.within(struct, member, matrix)
        least = (matrix.count if row_major else matrix.element.count) * matrix.width // 8
        if not (row_major or struct.decoration(Decoration.ColMajor, member)):
            kind, problem = MISSING, "is neither RowMajor nor ColMajor"
        elif stride is None:
            kind, problem = MISSING, "has no MatrixStride"
        elif stride % measure.alignment:
            kind, problem = STRIDE, f"has MatrixStride {stride}, {self._needs(matrix, measure)}"
        elif stride < least:
            line = "row" if row_major else "column"
            kind, problem = STRIDE, f"has MatrixStride {stride}, but a {line} takes {least} bytes"
        else:
            return
        self._add(kind, struct, f"{struct.member_label(member)} {problem}", matrix)

    def _array(self, array: Type, phase: int, owner: _Owner | None) -> None:
        stride = stride_of(array)
        if stride is None:
            if not array.decoration(Decoration.ArrayStrideIdEXT):
                self._add(MISSING, array, f"{array} has no ArrayStride")
        elif problem := self._stride_problem(array, stride, owner):
            self._add(STRIDE, array, f"{array} has ArrayStride {stride}, {problem}")
        if not (array.element.is_struct or array.element.is_array):
            return
        # The phases repeat after 16 elements at most.
        for index in range(min(array.count or 1, self._row)):
            self._follow(array.element, phase + index * (stride or 0), owner)

    def _stride_problem(self, array: Type, stride: int, owner: _Owner | None) -> str:
        if stride == 0:
            return "so its elements overlap"
        if owner is not None:
            whole = self._measures.within(owner[0], owner[1], array)
            element = self._measures.within(owner[0], owner[1], array.element)
        elif array.without_arrays.is_matrix:
            # Reached through a pointer, so there is no member to give the matrix layout.
            return ""
        else:
            whole, element = self._measures.of(array), self._measures.of(array.element)
        if stride % whole.alignment:
            return f"but the {self._layout} layout needs a multiple of {whole.alignment}"
        return f"but each element takes {element.size} bytes" if stride < element.size else ""


def _brief(struct: Type, member: int) -> str:
    name = struct.member_names.get(member)
    return f"member {member} ({name})" if name else f"member {member}"


def _straddles(offset: int, size: int) -> bool:
    return offset % ROW != 0 and offset % ROW + size > ROW
