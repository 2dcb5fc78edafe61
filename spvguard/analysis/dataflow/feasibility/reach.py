"""A screen for values that visibly reach below zero, without the value graph."""

from __future__ import annotations

import math
from itertools import product
from typing import Final, final

from spvguard.analysis.dataflow.feasibility import arithmetic
from spvguard.analysis.dataflow.feasibility.arithmetic import DEEPEST_DEMAND, LONGEST_SEARCH, Span
from spvguard.analysis.dataflow.uses import (
    REARRANGING,
    arguments_for,
    is_derived_pointer,
    stored_values,
)
from spvguard.spirv.enums import Decoration, Op, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

#: This bounds the recursion.
_DEEPEST: Final = 64
_MOST_COPIES: Final = 24
_LONGEST_SUM: Final = 32
_LOOKAHEAD: Final = 2
_NEVER_NEGATIVE: Final = ("FAbs", "Sqrt", "Length", "Distance")
_LOWER_LIMITS: Final = ("FMax", "NMax", "FClamp", "NClamp")
_LOCAL: Final = (StorageClass.Function, StorageClass.Private)


class _Postponed(Exception):
    """Unwinds the recursion, so that a value far down gets worked out first."""

    def __init__(self, value: Instruction) -> None:
        super().__init__()
        self.value = value


@final
class VisibleRanges:
    """Get it as `module.fact(VisibleRanges)`. Flow-insensitive; a loop has one iteration."""

    def __init__(self, module: Module) -> None:
        #: For a pointer, the span of what it points to.
        self._known: dict[Instruction, Span | None] = {}
        #: The values whose spans are being worked out, and those of them that a cycle came back to.
        self._open: set[Instruction] = set()
        self._heads: set[Instruction] = set()
        #: The spans that lack a part of such a cycle. They last for one question.
        self._partial: set[Instruction] = set()
        self._cuts = 0

    def of(self, value: Instruction) -> Span | None:
        """One span for all scalars of a value; None for run-time data."""
        pending = [value]
        while pending:
            self._open.discard(pending[-1])
            try:
                self._of(pending[-1], 0)
                pending.pop()
            except _Postponed as deep:
                self._open.add(pending[-1])
                pending.append(deep.value)
        span = self._known[value]
        for partial in self._partial - self._heads:
            del self._known[partial]
        self._partial.clear()
        return span

    def _of(self, value: Instruction, depth: int) -> Span | None:
        if value in self._open:
            self._heads.add(value)
            self._cuts += 1
            return None
        if value in self._known:
            self._cuts += value in self._partial
            return self._known[value]
        if depth >= _DEEPEST:
            raise _Postponed(value)
        cuts = self._cuts
        self._open.add(value)
        try:
            span = self._known[value] = self._work_out(value, depth + 1)
        finally:
            self._open.remove(value)
        if self._cuts > cuts:
            self._partial.add(value)
        return span

    def least(self, value: Instruction) -> float:
        """The least value that it visibly takes, if that is negative. Else zero or more."""
        if _is_never_negative(value) or _has_too_many_choices(value):
            return 0.0
        span = self.of(value)
        return span[0] if span else 0.0

    def _any_of(self, values: tuple[Instruction, ...], depth: int) -> Span | None:
        found: Span | None = None
        for value in values:
            span = self._of(value, depth)
            if found is None:
                found = span
            elif span is not None and span != found:
                found = min(found[0], span[0]), max(found[1], span[1])
        return found

    def _work_out(self, inst: Instruction, depth: int) -> Span | None:
        opcode, refs = inst.opcode, inst.refs
        if inst.value is not None:
            number = arithmetic.signed(inst.value, inst.type)
            return (number, number) if math.isfinite(number) else None
        if opcode == Op.FunctionParameter:
            return self._any_of(tuple(arguments_for(inst)), depth)
        if inst.type.is_pointer:
            return self._of_content(inst, depth)
        if opcode == Op.Load or opcode in REARRANGING or opcode == Op.ConstantComposite:
            return self._any_of(refs, depth)
        if opcode == Op.Phi or opcode == Op.Select:
            return self._any_of(refs[::2] if opcode == Op.Phi else refs[1:], depth)
        if opcode == Op.FunctionCall and (callee := refs[0].function):
            ends = [block.instructions[-1] for block in callee.blocks if block.instructions]
            return self._any_of(
                tuple([end.refs[0] for end in ends if end.opcode == Op.ReturnValue]), depth
            )
        if opcode == Op.Dot:
            return arithmetic.COSINE if all(map(_may_be_unit, refs)) else None
        return self._of_operation(inst, depth)

    def _of_content(self, pointer: Instruction, depth: int) -> Span | None:
        storage = pointer.type.storage
        if storage not in _LOCAL and storage != StorageClass.Input:
            return None
        if is_derived_pointer(pointer):
            return self._of(pointer.refs[0], depth)
        if builtin := pointer.decoration(Decoration.BuiltIn):
            return arithmetic.span_of_builtin(builtin.value)
        is_local = pointer.opcode == Op.Variable and storage in _LOCAL
        return self._any_of(tuple(stored_values(pointer) or []), depth) if is_local else None

    def _of_operation(self, inst: Instruction, depth: int) -> Span | None:
        if not arithmetic.is_evaluable(inst):
            return arithmetic.span_of_result(inst, [])
        if arithmetic.has_span_of_its_own(inst):
            limits = [self._of(operand, depth) for operand in inst.refs[1:]]
            ends = [None, *[limit[1] if limit else None for limit in limits]]
            if own := arithmetic.span_of_result(inst, ends):
                return own
        if _takes_data(inst, _LOOKAHEAD):
            return None
        spans: list[Span] = []
        for operand in inst.refs:
            span = self._of(operand, depth)
            if span is None:
                return None
            spans.append(span)
        corners = []
        for position, operand in enumerate(inst.refs):
            span = spans[position]
            points = {span[0], span[1], min(max(0.0, span[0]), span[1])}
            corners.append([arithmetic.as_lane(point, operand.type.component) for point in points])
        results = []
        is_square = inst.opcode == Op.FMul and _origin(inst.refs[0]) is _origin(inst.refs[1])
        for corner in zip(corners[0], corners[0], strict=True) if is_square else product(*corners):
            result = arithmetic.evaluate(inst, list(corner))
            if result is not None and math.isfinite(result):
                results.append(arithmetic.signed(result, inst.type.component))
        return (min(results), max(results)) if results else None


def _takes_data(operation: Instruction, levels: int) -> bool:
    """Whether an operand is plainly run-time data, so that the others need not be followed."""
    for operand in operation.refs:
        if operand.opcode == Op.Load:
            storage = operand.refs[0].type.storage
            if storage not in _LOCAL and storage != StorageClass.Input:
                return True
        elif operand.opcode in (Op.Select, Op.Dot) or arithmetic.has_span_of_its_own(operand):
            continue
        elif arithmetic.is_evaluable(operand) and operand.opcode not in REARRANGING:
            if levels > 1 and _takes_data(operand, levels - 1):
                return True
        elif operand.opcode == Op.ExtInst:
            return True
    return False


def _is_never_negative(value: Instruction) -> bool:
    """Nearly every base of pow is clamped, and most roots are of a sum of squares."""
    terms = [value]
    for term in terms:
        name, refs = term.spec.name, term.refs
        if name in ("OpFMul", "OpDot", "Fma"):
            terms += refs[2:] if refs[0] is refs[1] else refs
        elif name in ("OpFAdd", "FMin", "NMin"):
            terms += refs
        elif name in ("OpPhi", "OpSelect"):
            terms += refs[::2] if name == "OpPhi" else refs[1:]
        elif name not in _NEVER_NEGATIVE and not (name in _LOWER_LIMITS and refs[1].value == 0):
            return False
        if len(terms) > _LONGEST_SUM:
            return False
    return True


def _has_too_many_choices(value: Instruction) -> bool:
    """Whether a search for a witness would run out of steps before it has put the formula together.

    It takes a step for each operation, and starts over at each phi or select that it meets.
    """
    steps = spent = 0
    choices: set[tuple[Instruction, tuple[int, ...]]] = set()
    pending: list[tuple[Instruction, int, tuple[int, ...]]] = [(value, DEEPEST_DEMAND, ())]
    while pending and steps <= LONGEST_SEARCH:
        inst, room, path = pending.pop()
        steps += 1
        while inst.opcode == Op.CompositeExtract and inst.refs[0].index < inst.index:
            inst, path = inst.refs[0], tuple(inst.literals(1)) + path
        if inst.opcode in (Op.Phi, Op.Select):
            if (inst, path) not in choices and _is_choice(inst):
                choices.add((inst, path))
                spent += steps
                if spent > LONGEST_SEARCH:
                    return True
        elif room and arithmetic.is_evaluable(inst):
            for operand in inst.refs[::-1]:
                pending.append((operand, room - 1, path if operand.type.is_vector else ()))
    return False


def _is_choice(inst: Instruction) -> bool:
    """A phi in a loop's header is none, since a search takes the first iteration."""
    if inst.opcode == Op.Select:
        return not inst.refs[0].is_constant
    if inst.block is None or inst.block.instructions[-2].opcode == Op.LoopMerge:
        return False
    return len(inst.refs) > 2 and inst.refs[0] is not inst.refs[2]


def _may_be_unit(vector: Instruction) -> bool:
    """Whether it comes from Normalize, perhaps through variables and parameters."""
    pending = [vector]
    for value in pending:
        if value.spec.name == "Normalize":
            return True
        if len(pending) > _MOST_COPIES:
            break
        if value.opcode == Op.Load:
            pending += value.refs
        elif value.opcode == Op.FunctionParameter:
            pending += arguments_for(value)
        elif value.opcode == Op.Variable and value.type.storage in _LOCAL:
            pending += stored_values(value) or []
    return False


def _origin(value: Instruction) -> Instruction:
    return value.refs[0] if value.opcode == Op.Load else value
