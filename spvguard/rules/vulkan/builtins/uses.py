"""A built-in as one entry point uses it, which is what most built-in rules check."""

from __future__ import annotations

from spvguard.analysis.interface.builtins import BuiltInVariable
from spvguard.engine.context import Context
from spvguard.engine.rule import Rule
from spvguard.engine.wording import defined_here
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint


class BuiltInUse:
    __slots__ = ("builtin", "entry", "inst")

    def __init__(self, builtin: BuiltInVariable, entry: EntryPoint, inst: Instruction) -> None:
        self.builtin = builtin
        self.entry = entry
        #: The first instruction of the entry point that refers to the variable.
        self.inst = inst

    def report(
        self, cx: Context, rule: Rule, at: Instruction, message: str, help: str = ""
    ) -> None:
        notes = [*defined_here(self.builtin.variable), (self.inst, "it is used here")]
        if self.builtin.member is not None:
            notes.append((self.builtin.annotation.target, "its block is declared here"))
        related = [note for note in notes if note[0] is not at]
        cx.report(rule, at, message, help, related, self.entry)


def uses_of(builtin: BuiltInVariable) -> list[BuiltInUse]:
    first_uses = first_use_by_entry_point(builtin.variable.users)
    return [BuiltInUse(builtin, entry, inst) for entry, inst in first_uses.items()]


def first_use_by_entry_point(users: list[Instruction]) -> dict[EntryPoint, Instruction]:
    found: dict[EntryPoint, Instruction] = {}
    function = None
    for user in users:
        if user.function is not None and user.function is not function and not user.is_non_semantic:
            function = user.function
            for entry in function.entry_points:
                found.setdefault(entry, user)
    return found
