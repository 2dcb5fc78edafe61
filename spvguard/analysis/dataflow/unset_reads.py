"""A quick test of whether anything in a module uses an undefined value.

Nearly all shaders pass it, and so need no `Initialization` of all that they compute.
"""

from __future__ import annotations

from typing import Final

from spvguard.analysis.control_flow import graph_of
from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.memory import ANY, CHAINS, Memory, scalars
from spvguard.analysis.dataflow.values import ValueGraph, is_copy, origins
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

LOCAL_STORAGE: Final = (StorageClass.Function, StorageClass.Private)
_UNSET_STORAGE: Final = (*LOCAL_STORAGE, StorageClass.Output)


def may_use_undefined(module: Module) -> bool:
    copies = module.all(*opcodes.UNDEFINED)
    for variable in module.by_opcode.get(Op.Variable, ()):
        is_unset = variable.type.storage in _UNSET_STORAGE and not variable.refs
        if is_unset and not _is_stored_first(module, variable):
            copies += [each for each in _early_loads(module, variable) if _is_unset(module, each)]
    seen = set(copies)
    for copy in copies:
        for user in copy.users:
            if user.block is None or user.is_non_semantic:
                continue
            further = _copies_made_by(module, user, copy, seen)
            if further is None and _is_unset(module, copy, user):
                return True
            copies += [each for each in further or () if each not in seen]
            seen.update(further or ())
    return False


def _is_stored_first(module: Module, variable: Instruction) -> bool:
    """Whether the first use stores the whole variable, and dominates all other uses."""
    home = None
    for user in variable.users:
        block = user.block
        if block is None or block is home or user.is_non_semantic:
            continue
        if home is None:
            if user.opcode != Op.Store:
                return False
            if block.number == 0 and variable.block is block:
                return True
            home = block
        elif block.function is not home.function:
            return False
        elif home.number:
            graph = graph_of(module, home.function)
            if graph and not graph.structural_dominators.dominates(home.number, block.number):
                return False
    return True


def _early_loads(module: Module, variable: Instruction) -> list[Instruction]:
    """The loads of a variable, less those of an array that a loop may have filled before."""
    loads = _loads(variable)
    if not loads or variable.type.pointee.is_scalar or variable.function is None:
        return loads
    writes = module.fact(Memory).writes(variable).get(variable.function, [])
    fill = next((each.inst for each in writes if ANY in each.path), None)
    return [each for each in loads if each.index < fill.index] if fill else loads


def _loads(variable: Instruction) -> list[Instruction]:
    found = []
    pointers = [variable]
    for pointer in pointers:
        for user in pointer.users:
            if user.opcode == Op.Load:
                found.append(user)
            elif user.opcode in CHAINS and user.index > pointer.index:
                pointers += [user] if user.refs[0] is pointer else []
            elif user.opcode == Op.FunctionCall:
                pointers += [each for each in _parameters(user, pointer) if each not in pointers]
    return found


def _parameters(call: Instruction, argument: Instruction) -> list[Instruction]:
    callee = call.refs[0].function
    passed = zip(callee.parameters if callee else (), call.refs[1:], strict=False)
    return [parameter for parameter, each in passed if each is argument]


def _copies_made_by(
    module: Module, user: Instruction, value: Instruction, seen: set[Instruction]
) -> list[Instruction] | None:
    """The results that may hold the value again; None if the user does more than pass it on."""
    if user.opcode == Op.Phi or is_copy(user):
        return [user]
    if user.opcode == Op.FunctionCall:
        return _parameters(user, value)
    if user.opcode == Op.ReturnValue and user.function:
        return [each for each in user.function.inst.users if each.opcode == Op.FunctionCall]
    if user.opcode != Op.Store or user.refs[0].type.storage not in LOCAL_STORAGE:
        return None
    variables = [module.fact(Memory).place(user.refs[0]).root]
    if variables[0].opcode == Op.FunctionParameter:
        graph = module.fact(ValueGraph)
        variables = [graph.variable(frame, user.refs[0]) for frame in graph.calls.running(user)]
    new = [each for each in variables if each not in seen]
    seen.update(new)
    return [load for each in new for load in _loads(each)]


def _is_unset(module: Module, value: Instruction, user: Instruction | None = None) -> bool:
    """Whether some scalar of a value is undefined on some path."""
    graph, site = module.fact(ValueGraph), user or value
    for frame in graph.calls.running(site):
        for path in scalars(value.type):
            for origin in origins(graph.operand(frame, site, value, path)):
                sources = origins(origin.operands[0]) if origin.kind == nodes.ELEMENT else [origin]
                if any(each.kind == nodes.UNDEFINED for each in sources):
                    return True
    return False
