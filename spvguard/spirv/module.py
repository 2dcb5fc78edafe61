"""A decoded module, with indexes of its instructions and a cache of analysis results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, Final, TypeVar, final

from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import (
    NO_ANNOTATIONS,
    NO_INSTRUCTIONS,
    NO_TYPE,
    Annotation,
    Block,
    EntryPoint,
    Function,
    Instruction,
    Type,
)

__all__ = ["Block", "EntryPoint", "Function", "Module"]

#: An instruction, and one of its enumerants with the kind.
EnumerantUse = tuple[Instruction, grammar.Kind, grammar.GrammarEntry]
_Fact = TypeVar("_Fact")
_INDEX: Final = attrgetter("index")
_NOT_YET: Final = object()


@final
class Unknown:
    """A part of a module that the grammar lacks, but that a later one may have."""

    def __init__(self, inst: Instruction | None, kind: str, what: str) -> None:
        #: None for the header.
        self.inst = inst
        #: A kind of operand, "opcode", "extended" or "version".
        self.kind = kind
        self.message = f"{what} is unknown, so the module is probably newer than this spvguard"
        #: Whether it only describes its instruction, which can be checked all the same.
        self.is_label_only = kind in ("SourceLanguage", "FunctionControl", "SelectionControl")
        #: Whether the module may do something that the analyses cannot see.
        self.hides_code = not self.is_label_only and kind != "version"


@final
class Module:
    """The instruction graph, which no check changes, and the state of one pass over it.

    That state is `broken` and the facts, which depend on it. `view` starts another pass.
    """

    def __init__(self, words: Sequence[int]) -> None:
        self.words = words
        self.version: grammar.Version = (words[1] >> 16 & 0xFF, words[1] >> 8 & 0xFF)
        self.generator = words[2]
        self.bound = words[3]
        self.instructions: list[Instruction] = []
        self.by_opcode: dict[int, list[Instruction]] = {}
        #: Its values, which are quicker to go through as a list. None is empty.
        self.groups: list[list[Instruction]] = []
        self.types: list[Type] = []
        #: The types and the constants, in order.
        self.declarations: list[Instruction] = []
        #: The placeholders for the ids that are used but never defined.
        self.undefined: list[Instruction] = []
        #: The instructions whose result id is not less than `bound`.
        self.beyond_bound: list[Instruction] = []
        #: (user, definition) where the use comes first, except for the common cases that are always
        #: allowed. Every use of an undefined id is listed; its placeholder has the index 0.
        self.forward_references: list[tuple[Instruction, Instruction]] = []
        #: (instruction, result type) where the result type id does not name a type.
        self.bad_result_types: list[tuple[Instruction, Instruction]] = []
        #: The instructions whose result type is an OpTypeFunction, which is never valid.
        self.function_values: list[Instruction] = []
        #: The enumerants that need a version, capability or extension.
        self.restricted_operands: list[EnumerantUse] = []
        #: What is newer than the grammar. All that is built on it is in `broken` from the start.
        self.unknown: list[Unknown] = []
        #: The declared capabilities, and those that they imply.
        self.capabilities: set[int] = set()
        self.extensions: set[str] = set()
        #: -1 without an OpMemoryModel.
        self.addressing_model = -1
        self.memory_model = -1
        #: Keyed by Decoration. A decoration on a group appears once for each target of the group.
        #: Those of one target are next to each other.
        self.annotations: dict[int, list[Annotation]] = {}
        self.functions: list[Function] = []
        #: Excludes any OpEntryPoint whose operand is not a function.
        self.entry_points: list[EntryPoint] = []
        #: The variables outside functions.
        self.globals: list[Instruction] = []
        #: What checks skip: undefined ids, what this pass has rejected and all that depends on it,
        #: and the functions whose blocks are malformed.
        self.broken: set[Instruction | Function] = set()
        # Each value has the return type of the function in its key, which no annotation can say.
        self._facts: dict[object, Any] = {}
        #: `drop_facts` calls these. A fact that has reference cycles adds one that breaks them.
        self.on_release: list[Callable[[], None]] = []

    def view(self) -> Module:
        """The same graph with a pass state of its own. Take it from a module that no pass used."""
        view = Module(self.words)
        view.instructions, view.types, view.globals = self.instructions, self.types, self.globals
        view.by_opcode, view.groups, view.annotations = (
            self.by_opcode,
            self.groups,
            self.annotations,
        )
        view.declarations, view.function_values = self.declarations, self.function_values
        view.undefined, view.beyond_bound = self.undefined, self.beyond_bound
        view.forward_references = self.forward_references
        view.bad_result_types = self.bad_result_types
        view.restricted_operands, view.unknown = self.restricted_operands, self.unknown
        view.capabilities, view.extensions = self.capabilities, self.extensions
        view.addressing_model, view.memory_model = self.addressing_model, self.memory_model
        view.functions, view.entry_points = self.functions, self.entry_points
        view.broken = set(self.broken)
        return view

    @property
    def has_unread_code(self) -> bool:
        return bool(self.unknown) and any(part.hides_code for part in self.unknown)

    @property
    def by_id(self) -> dict[int, Instruction]:
        """The definition or the placeholder of each id. Each use builds it anew."""
        results = [inst for inst in self.instructions if inst.id]
        return {inst.id: inst for inst in results + self.undefined}

    def all(self, *wanted: int) -> list[Instruction]:
        """The instructions with these opcodes that are not broken, in order."""
        found: list[Instruction] = []
        is_sorted = True
        for opcode in wanted:
            group = self.by_opcode.get(opcode)
            if group is None:
                continue
            if found:
                is_sorted = is_sorted and found[-1].index < group[0].index
                found += group
            else:
                found = group.copy()
        if not is_sorted:
            found.sort(key=_INDEX)
        if len(self.broken):
            return [inst for inst in found if inst not in self.broken]
        return found

    def has(self, *capabilities: int) -> bool:
        """Whether any of these capabilities is declared or implied."""
        for capability in capabilities:  # noqa: SIM110 - a generator is slower in the plain build
            if capability in self.capabilities:
                return True
        return False

    def fact(self, work_out: Callable[[Module], _Fact]) -> _Fact:
        """`work_out(module)`, computed on first use."""
        fact: _Fact = self._facts.get(work_out, _NOT_YET)
        if fact is _NOT_YET:
            fact = self._facts[work_out] = work_out(self)
        return fact

    def fact_for(self, work_out: Callable[..., _Fact], *keys: object) -> _Fact:
        """`work_out(module, *keys)`, computed on first use of these keys."""
        question: object = work_out, keys
        fact: _Fact = self._facts.get(question, _NOT_YET)
        if fact is _NOT_YET:
            fact = self._facts[question] = work_out(self, *keys)
        return fact

    def values_of(self, type: Instruction) -> list[Instruction]:
        """The instructions that have this as their result type."""
        return self.fact(_values_by_type).get(type, [])

    def drop_facts(self) -> None:
        """Free the results of this pass's analyses. The graph stays usable."""
        while self.on_release:
            self.on_release.pop()()
        self._facts.clear()

    def release(self) -> None:
        """Break the reference cycles, which is faster than collecting it. Ends its views."""
        self.drop_facts()
        self.instructions += self.undefined
        for inst in self.instructions:
            if inst.users:
                inst.users = NO_INSTRUCTIONS
                inst.decorations = NO_ANNOTATIONS
        for phi in self.by_opcode.get(Op.Phi, NO_INSTRUCTIONS):
            phi.operands = phi.refs = ()
        for type in self.types:
            type.component = type.without_arrays = NO_TYPE
            type.held_scalars = ()
            type.decorations_by_member = NO_TYPE.decorations_by_member
        for function in self.functions:
            for block in function.blocks:
                block.instructions, block.label.block = NO_INSTRUCTIONS, None
            function.instructions, function.inst.function = [], None
            function.blocks, function.parameters = [], []
            function.entry_points, function.stages = [], {}
        # The value graph has cycles of its own, which must not keep every instruction alive.
        self.by_opcode, self.groups, self.declarations, self.instructions = {}, [], [], []

    def invalidate(self, faulty: Instruction, *also: Instruction) -> bool:
        """Mark instructions as broken, along with everything that depends on them.

        Returns whether checks of anything but `faulty` are lost by that. The names and
        decorations of an id count as part of it.
        """
        broken = self.broken
        pending, skips_others = [*also, faulty], False
        while pending:
            inst = pending.pop()
            if inst in broken:
                continue
            broken.add(inst)
            # A broken OpFunction turns off the checks of its control flow.
            if inst.opcode == Op.Function or not (inst is faulty or _describes(inst, broken)):
                skips_others = True
            # A faulty value in a function still has its type, so its users can be checked.
            if inst.block is None or inst.type in broken or not inst.type.id:
                dependents = inst.users + self.values_of(inst)
                pending += [user for user in dependents if user.opcode != Op.EntryPoint]
        return skips_others


def _describes(inst: Instruction, ids: set[Instruction | Function]) -> bool:
    """Whether this is a name or a decoration of nothing but these ids."""
    if inst.opcode in (Op.GroupDecorate, Op.GroupMemberDecorate):
        return all(target in ids for target in inst.refs[1:])
    describes = inst.opcode in opcodes.DEBUG or inst.opcode in opcodes.ANNOTATIONS
    return describes and all(target in ids for target in inst.refs[:1])


def _values_by_type(module: Module) -> dict[Instruction, list[Instruction]]:
    values: dict[Instruction, list[Instruction]] = {}
    for inst in module.instructions:
        if inst.type.id:
            values.setdefault(inst.type, []).append(inst)
    return values
