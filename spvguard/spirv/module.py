"""A decoded module: its functions, blocks and entry points."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, Final, TypeVar

from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import NO_TYPE, Annotation, Instruction, Type

_Fact = TypeVar("_Fact")
_INDEX: Final = attrgetter("index")


class Block:
    def __init__(self, function: Function, instructions: list[Instruction]) -> None:
        self.function = function
        #: Its place in `function.blocks`.
        self.number = len(function.blocks)
        self.label = instructions[0]
        #: From the label up to the next label or the function's end.
        self.instructions = instructions

    def __str__(self) -> str:
        return str(self.label)


class Function:
    def __init__(self, instructions: list[Instruction]) -> None:
        #: The OpFunction.
        self.inst = instructions[0]
        #: From OpFunction to OpFunctionEnd, or as far as it gets without one.
        self.instructions = instructions
        self.parameters: list[Instruction] = []
        self.blocks: list[Block] = []
        #: Without repeats.
        self.callees: list[Function] = []
        #: Those that run this function, directly or through calls.
        self.entry_points: list[EntryPoint] = []
        #: The first of `entry_points` for each execution model.
        self.stages: dict[int, EntryPoint] = {}
        #: Its blocks are not laid out as blocks, so checks of whole functions skip it.
        self.broken = False

    def __str__(self) -> str:
        return str(self.inst)


class EntryPoint:
    def __init__(self, inst: Instruction, function: Function) -> None:
        #: The OpEntryPoint.
        self.inst = inst
        self.function = function
        operands = inst.operands[inst.opcode == Op.ConditionalEntryPointINTEL :]
        self.model: int = operands[0]
        self.name: str = operands[2]
        #: The ids that it lists and that are variables.
        self.interface: list[Instruction] = [
            each for each in operands[3:] if each.opcode in opcodes.VARIABLES
        ]
        #: The first instruction for each execution mode: `_, _, x, y, z = modes[m].operands`.
        self.modes: dict[int, Instruction] = {}
        #: Its function and all that it calls.
        self.functions: list[Function] = []

    @property
    def stage(self) -> str:
        return grammar.name_of("ExecutionModel", self.model)

    def __str__(self) -> str:
        return f"{self.stage} entry point '{self.name}'"


class Module:
    def __init__(self, words: Sequence[int]) -> None:
        self.words = words
        self.version: grammar.Version = (words[1] >> 16 & 0xFF, words[1] >> 8 & 0xFF)
        self.generator = words[2]
        self.bound = words[3]
        self.instructions: list[Instruction] = []
        self.by_opcode: dict[int, list[Instruction]] = {}
        self.by_id: dict[int, Instruction] = {}
        self.types: list[Type] = []
        #: Pairs of user and used, where the use comes first, less the commonest that are always
        #: allowed. An undefined id is always here, and has the index 0.
        self.forward_references: list[tuple[Instruction, Instruction]] = []
        #: Pairs of an instruction and what it has as its result type, where that is no type.
        self.bad_result_types: list[tuple[Instruction, Instruction]] = []
        #: The enumerant operands that need a version, capability or extension.
        self.restricted_operands: list[tuple[Instruction, grammar.Kind, grammar.Entry]] = []
        #: Declared, and those that these imply.
        self.capabilities: set[int] = set()
        self.extensions: set[str] = set()
        #: -1 without an OpMemoryModel.
        self.addressing_model = -1
        self.memory_model = -1
        #: By Decoration. Those on a group appear once for each of the group's targets.
        self.annotations: dict[int, list[Annotation]] = {}
        self.functions: list[Function] = []
        #: Those that name a function.
        self.entry_points: list[EntryPoint] = []
        #: The variables outside functions.
        self.globals: list[Instruction] = []
        self._has_broken = False
        self._facts: dict[object, Any] = {}

    def all(self, *wanted: int) -> list[Instruction]:
        """The instructions with these opcodes that are not broken, in order."""
        found: list[Instruction] = []
        groups = 0
        for opcode in wanted:
            if opcode in self.by_opcode:
                found += self.by_opcode[opcode]
                groups += 1
        if groups > 1:
            found.sort(key=_INDEX)
        return [inst for inst in found if not inst.broken] if self._has_broken else found

    def has(self, *capabilities: int) -> bool:
        """Whether any of these capabilities is declared or implied."""
        return not self.capabilities.isdisjoint(capabilities)

    def fact(self, work_out: Callable[[Module], _Fact]) -> _Fact:
        """`work_out(module)`, computed on first use."""
        if work_out not in self._facts:
            self._facts[work_out] = work_out(self)
        fact: _Fact = self._facts[work_out]
        return fact

    def fact_for(self, work_out: Callable[..., _Fact], *keys: object) -> _Fact:
        """`work_out(module, *keys)`, computed on first use of these keys."""
        question = work_out, keys
        if question not in self._facts:
            self._facts[question] = work_out(self, *keys)
        fact: _Fact = self._facts[question]
        return fact

    def values_of(self, type: Instruction) -> list[Instruction]:
        """The instructions that have this as their result type."""
        return self.fact(_values_by_type).get(type, [])

    def release(self) -> None:
        """Cut the cycles of a module that is done with: that frees it faster than a collection."""
        for inst in self.instructions:
            inst.users.clear()
            inst.function = inst.block = None
            inst.decorations = ()
        for type in self.types:
            type.component = type.without_arrays = NO_TYPE
            type.held_scalars = NO_TYPE.held_scalars
            type.decorations_by_member.clear()
        for function in self.functions:
            function.blocks, function.entry_points, function.stages = [], [], {}
        self._facts.clear()

    def invalidate(self, faulty: Instruction) -> bool:
        """Mark an instruction as broken, with all that cannot be judged without it.

        Tells whether that took any other instruction out of the checks.
        """
        self._has_broken = True
        pending, count = [faulty], 0
        while pending:
            inst = pending.pop()
            if inst.broken:
                continue
            inst.broken = True
            count += 1
            # A faulty value in a function still has its type, so its users can be judged.
            if inst.block is None or inst.type.broken or not inst.type.id:
                dependents = inst.users + self.values_of(inst)
                pending += [each for each in dependents if each.opcode != Op.EntryPoint]
        return count > 1


def _values_by_type(module: Module) -> dict[Instruction, list[Instruction]]:
    values: dict[Instruction, list[Instruction]] = {}
    for inst in module.instructions:
        if inst.type.id:
            values.setdefault(inst.type, []).append(inst)
    return values
