"""A screen for uses of undefined values, which spares most shaders `Initialization`."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.effects import DESTINATIONS
from spvguard.analysis.dataflow.initialization import Initialization
from spvguard.analysis.dataflow.memory import Memory, scalars
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.uses import OWN_STORAGE, is_copy, loads_of, parameters_for
from spvguard.analysis.dataflow.values import ValueGraph, origins
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

#: `_is_accumulator` looks at this many operands.
_LONGEST_SUM: Final = 32


def suspects(
    module: Module, sources: list[Instruction]
) -> tuple[set[Instruction], set[Instruction]]:
    """The results that these sources may leave undefined, and the variables and OpUndef to blame.

    Both are empty if nothing uses such a value.
    """
    place = module.fact(Memory).place
    # The variable or the OpUndef that each copy is first reached from.
    roots = {
        source: place(source.refs[0]).root if source.opcode == Op.Load else source
        for source in sources
    }
    copies = list(sources)
    seen = set(copies)
    unset: set[Instruction] = set()
    settled: set[Instruction] = set()
    judged: set[object] = set()
    for copy in copies:
        root = roots[copy]
        for user in copy.users:
            if user.block is None or user.is_non_semantic:
                continue
            is_open = root not in settled and _is_use(user)
            if is_open and (found := _unset_in(module, copy, user, judged)):
                unset.update(found)
                settled.add(root)
            further = [new for new in _copies_made_by(module, user, copy, seen) if new not in seen]
            copies += further
            seen.update(further)
            roots.update(dict.fromkeys(further, root))
    return (_computed_from(module, copies, seen) if unset else set()), unset


def _computed_from(
    module: Module, found: list[Instruction], seen: set[Instruction]
) -> set[Instruction]:
    for value in found:
        for user in value.users:
            if user.block is not None and not user.is_non_semantic:
                is_result = user.id and _is_use(user) and not user.type.is_pointer
                further = [user] if is_result else _copies_made_by(module, user, value, seen)
                found += [copy for copy in further if copy not in seen]
                seen.update(further)
    return seen


def _is_use(user: Instruction) -> bool:
    """Whether an instruction does more with a value than copy it."""
    if user.opcode == Op.Store:
        storage = user.refs[0].type.storage
        return storage in DESTINATIONS and not user.refs[1].type.is_struct
    return not (user.opcode in (Op.Phi, Op.FunctionCall, Op.ReturnValue) or is_copy(user))


def _copies_made_by(
    module: Module, user: Instruction, value: Instruction, seen: set[Instruction]
) -> list[Instruction]:
    """The results that may be copies of the value."""
    if user.opcode == Op.Phi or is_copy(user):
        return [user]
    if user.opcode == Op.FunctionCall:
        return parameters_for(user, value)
    if user.opcode == Op.ReturnValue and user.function:
        return [call for call in user.function.inst.users if call.opcode == Op.FunctionCall]
    if user.opcode != Op.Store or user.refs[0].type.storage not in OWN_STORAGE:
        return []
    variables = [module.fact(Memory).place(user.refs[0]).root]
    if variables[0].opcode == Op.FunctionParameter:
        graph = module.fact(ValueGraph)
        variables = [graph.variable(frame, user.refs[0]) for frame in graph.calls.running(user)]
    new = [variable for variable in variables if variable not in seen]
    seen.update(new)
    return [load for pointer in new for load in loads_of(pointer)]


def _unset_in(
    module: Module, operand: Instruction, user: Instruction, judged: set[object]
) -> list[Instruction]:
    """The variables and OpUndef that can leave a scalar of an operand undefined.

    `judged` has the questions that were asked before. Components and nearby uses mostly share one.
    """
    graph = module.fact(ValueGraph)
    is_store = user.opcode == Op.Store
    for frame in graph.calls.running(user):
        for path in scalars(operand.type):
            value = graph.operand(frame, user, operand, path)
            sources = _sources(value)
            undefined = [source.inst for source in sources if source.kind == nodes.UNDEFINED]
            if is_store:
                undefined = [inst for inst in undefined if inst.type.storage != StorageClass.Output]
            if not undefined:
                continue
            guard = module.fact(Conditions).runs(frame, user)
            way = tuple([source.inst for source in sources])
            question = guard, value.frame, value.inst, value.block, way
            if question in judged:
                continue
            judged.add(question)
            if all(source.kind == nodes.UNDEFINED or _is_accumulator(source) for source in sources):
                return undefined
            if Initialization(module, [value], suspects=()).trace(value, guard):
                return undefined
    return []


def _sources(value: Value) -> list[Value]:
    return [
        source
        for origin in origins(value)
        for source in (origins(origin.operands[0]) if origin.kind == nodes.ELEMENT else [origin])
    ]


def _is_accumulator(value: Value) -> bool:
    """Whether a loop computes a value from its own earlier result."""
    pending = [value] if value.loop else []
    for node in pending:
        if node.kind != nodes.OPERATION:
            if node.loop and value in _sources(node):
                return True
        elif len(pending) < _LONGEST_SUM:
            pending += node.operands
    return False
