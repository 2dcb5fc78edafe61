"""Expressions over unknowns, and constraints on them."""

from __future__ import annotations

from typing import NamedTuple, final

from spvguard.analysis.dataflow.feasibility import arithmetic
from spvguard.analysis.dataflow.feasibility.arithmetic import Span
from spvguard.analysis.dataflow.lanes import Lane
from spvguard.analysis.dataflow.nodes import Value
from spvguard.spirv.instruction import Type


@final
class Term:
    """A constant, an operation on terms, or else an unknown. Equal terms are one object."""

    __slots__ = ("number", "operands", "span", "type", "unknowns", "value")

    def __init__(
        self, value: Value, type: Type, operands: list[Term], number: Lane, span: Span | None
    ) -> None:
        self.value = value
        self.type = type
        self.operands = operands
        self.number = number
        #: For an unknown, the values that it is known to take; None for plain run-time data.
        self.span = span
        #: Those in its operands. An unknown that listed itself would be a reference cycle.
        self.unknowns: list[Term] = list(
            dict.fromkeys([unknown for operand in operands for unknown in unknowns_in(operand)])
        )

    @property
    def is_visible(self) -> bool:
        """Whether the shader itself shows which values it takes."""
        return all(unknown.span for unknown in unknowns_in(self))

    def evaluate(self, model: dict[Term, Lane]) -> Lane:
        if not self.operands:
            return model.get(self, self.number)
        operands = [operand.evaluate(model) for operand in self.operands]
        return None if None in operands else arithmetic.evaluate(self.value.inst, operands)


def unknowns_in(term: Term) -> list[Term]:
    return term.unknowns if term.operands or term.number is not None else [term]


class Constraint(NamedTuple):
    """A term has one of these values, or none of them; or else it is below a limit."""

    term: Term
    values: frozenset[int | float]
    is_among: bool = True
    below: float | None = None
    is_switch: bool = False

    def holds(self, model: dict[Term, Lane]) -> bool:
        result = self.term.evaluate(model)
        if result is None:
            return False
        if self.below is not None:
            return arithmetic.signed(result, self.term.type) < self.below
        return (result in self.values) == self.is_among
