"""The nodes of the value graph, which is in gated SSA form."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, final

from spvguard.analysis.dataflow.frames import Frame, Loop, encloses
from spvguard.analysis.dataflow.memory import Path
from spvguard.analysis.dataflow.regions import OUTSIDE
from spvguard.spirv.instruction import NO_TYPE, Instruction

# The kinds of value. Plain integers compare several times faster than an IntEnum. The order
# matters: the kinds up to READ are evaluated without operands, and those from BRANCH on are
# conditions.
#: Not analyzed. No finding may rest on such a value.
UNKNOWN: Final = 0
#: Part of the constant or specialization constant `inst`.
CONSTANT: Final = 1
#: What the variable `inst` holds before any write, or an OpUndef.
UNDEFINED: Final = 2
#: `inst` loads it from `variable`, an input or shared memory. The operands are its address.
READ: Final = 3
#: `inst` computes it from the operands.
OPERATION: Final = 4
#: `inst` loads the first operand from a local array. The other operands are its indices.
ELEMENT: Final = 5
#: One of the operands, depending on an array index.
EITHER: Final = 6
#: A phi: one of the operands, depending on the edge from `sources` to `block`.
MERGE: Final = 7
#: A loop-carried phi of `loop`: the initial value, and the value on the back edge.
CARRIED: Final = 8
#: The operand's value at the exit of its loop.
FINAL: Final = 9
#: Stands for the instruction `inst` itself: see `Memory.track`.
EVENT: Final = 10
# Path conditions.
#: The terminator `inst`, whose condition is the operand, goes to `block`.
BRANCH: Final = 11
#: The conjunction, the disjunction and the negation of the operands.
ALL: Final = 12
SOME: Final = 13
NOT: Final = 14

_NO_VALUES: Final[list[Value]] = []
_NO_BLOCKS: Final[list[int]] = []


@final
class Value:
    """One scalar, in one frame. Copies, local variables and calls leave no nodes of their own."""

    __slots__ = (
        "_expand", "_final", "_operands", "block", "conjuncts", "frame", "inst", "kind", "loop",
        "path", "sources", "variable",
    )  # fmt: skip

    def __init__(
        self,
        kind: int,
        frame: Frame,
        inst: Instruction,
        path: Path = (),
        loop: Loop | None = None,
        expand: Callable[[Value], list[Value]] | None = None,
    ) -> None:
        self.kind = kind
        self.frame = frame
        self.inst = inst
        #: Which scalar of `inst` or of `variable` this is.
        self.path = path
        #: The innermost loop in which it may vary.
        self.loop = loop
        self.variable: Instruction = NO_TYPE
        self.block = OUTSIDE
        self.sources = _NO_BLOCKS
        #: For ALL, what `conditions.conjuncts` has found.
        self.conjuncts: list[Value] | None = None
        self._expand = expand
        self._operands = _NO_VALUES
        self._final: Value | None = None

    @property
    def operands(self) -> list[Value]:
        """Resolved lazily, so the graph holds only what a query has reached."""
        if self._expand is not None:
            expand, self._expand = self._expand, None
            self._operands = [operand.seen_from(self.loop) for operand in expand(self)]
        return self._operands

    def with_operands(self, operands: list[Value]) -> Value:
        self._operands = [operand.seen_from(self.loop) for operand in operands]
        return self

    def release(self) -> None:
        """Breaks reference cycles for `Module.release`: a value can be among its own operands."""
        self._operands, self._expand, self._final = _NO_VALUES, None, None
        self.conjuncts = None

    def seen_from(self, loop: Loop | None) -> Value:
        """This value as used in `loop`: outside its own loop, it is the loop's exit value."""
        value = self
        while value.loop is not None and value.loop is not loop and not encloses(value.loop, loop):
            if value._final is None:
                value._final = Value(FINAL, value.frame, value.inst, value.path, value.loop.outer)
                value._final._operands = [value]
            value = value._final
        return value
