"""What a module needs of any device. The needs are collected once, and judged for each profile."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Final, NamedTuple

from spvguard.analysis.constants.folding import default_value
from spvguard.analysis.interface.stage_flags import STAGE_OF, stage_flag
from spvguard.device.enablers import described
from spvguard.engine.context import PassState
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.engine.wording import Note, either
from spvguard.rules.device.requirements import AnyOf, Impossible, Requirement, Within
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module

FEATURES: Final = Topic(
    "device features",
    why="A driver may crash or miscompile when a shader uses what the device has not enabled.",
    link=f"{VULKAN_SPEC}#spirvenv-module-validation-runtime",
    fix="If the device supports it, enable it in the application and add it to the profile. "
    "Otherwise build a variant of the shader that does without.",
    standalone=False,
)
LIMITS: Final = Topic(
    "device limits",
    why="A pipeline that exceeds a limit fails to build, or misbehaves, on that device alone.",
    link=f"{VULKAN_SPEC}#limits",
    fix="Bring the shader within the limit. If the device does better than the profile says, "
    "state its value under `limits`, or take all from a device report with `limits-from`.",
    standalone=False,
)
PORTABILITY: Final = "VK_KHR_portability_subset"


class Need(NamedTuple):
    """One requirement, at the instruction that has it."""

    rule: Rule
    inst: Instruction
    #: The same for every device, so that one fault is one diagnostic.
    message: str
    requirement: Requirement
    entry: EntryPoint | None = None
    related: Sequence[Note] = ()
    #: What to write instead, where that depends on more than the cause.
    instead: str = ""
    #: Moves the need from a declaration to its first use. The search runs only for a report.
    locate: Callable[[Need], Need] | None = None

    def located(self) -> Need:
        return self.locate(self) if self.locate else self


def needs_any_of(what: str, options: str) -> str:
    """The message for something that needs one of these options."""
    return f"{what} needs {either(dict.fromkeys(map(described, options.split())))}"


class Needs:
    """What a device check is given in place of a Context."""

    def __init__(self, module: Module) -> None:
        self.state = PassState(module.broken)
        self.module = module
        self.entries = [
            entry
            for entry in module.entry_points
            if not (entry.inst in module.broken or entry.function.inst in module.broken)
        ]
        self.found: list[Need] = []
        self._asked: set[tuple[Rule, str, EntryPoint | None]] = set()

    def add(
        self,
        rule: Rule,
        inst: Instruction,
        message: str,
        requirement: Requirement,
        entry: EntryPoint | None = None,
        related: Sequence[Note] = (),
    ) -> None:
        self.found.append(Need(rule, inst, message, requirement, entry, related))

    def any_of(
        self,
        rule: Rule,
        inst: Instruction,
        what: str,
        options: str,
        entry: EntryPoint | None = None,
        when: str = "",
        unless: str = "",
    ) -> None:
        """Only the first instruction that needs these options is kept: one change mends all."""
        if (rule, options, entry) not in self._asked:
            self._asked.add((rule, options, entry))
            requirement = AnyOf(options, when=when, unless=unless)
            self.add(rule, inst, needs_any_of(what, options), requirement, entry)

    def stage_in(
        self, rule: Rule, inst: Instruction, what: str, key: str, entry: EntryPoint
    ) -> None:
        """The entry point's stage must be among the flags of a property."""
        if stage := STAGE_OF.get(entry.model):
            self.any_of(rule, inst, f"{what} in {entry}", f"{key}={stage_flag(stage)}", entry)

    def within(
        self,
        rule: Rule,
        inst: Instruction,
        what: str,
        limit: Within,
        entry: EntryPoint | None = None,
        related: Sequence[Note] = (),
    ) -> None:
        """`what` is a clause that says where the amount comes from."""
        bound = f"at {'most' if limit.amount < 0 else 'least'} {limit.amount}"
        extra = f" plus {limit.reserved}" if limit.reserved else ""
        message = f"{what}, so {limit.cause} must be {bound}{extra}"
        self.add(rule, inst, message, limit, entry, related)

    def never(
        self,
        rule: Rule,
        inst: Instruction,
        message: str,
        cause: str,
        entry: EntryPoint | None = None,
    ) -> None:
        """The part of a device rule that no device can meet."""
        self.add(rule, inst, message, Impossible(cause), entry)

    def all(self, wanted: Iterable[int]) -> list[Instruction]:
        """`module.all`, for long lists of opcodes that are mostly absent."""
        return self.module.all(*self.module.by_opcode.keys() & wanted)


def by_stage(instructions: Iterable[Instruction]) -> Iterator[tuple[Instruction, EntryPoint]]:
    """For each execution model, the first of these instructions that it runs."""
    seen: set[int] = set()
    for inst in instructions:
        if inst.function is None:
            continue
        for model, entry in inst.function.stages.items():
            if model not in seen:
                seen.add(model)
                yield inst, entry


def default_integer(module: Module, operand: Instruction) -> int | None:
    """An integer constant, at the default specialization."""
    value = default_value(module, operand)
    return value if isinstance(value, int) else None


def reached_from(entry: EntryPoint, instructions: list[Instruction]) -> list[Instruction]:
    functions = set(entry.functions) if instructions else ()
    return [inst for inst in instructions if inst.function in functions]


def stages_using(needs: Needs, type_opcode: int) -> list[tuple[Instruction, EntryPoint]]:
    """For each stage, the first instruction that yields or takes this kind of type.

    A type that no code uses counts too, if the module has only one stage for it to belong to.
    """
    types = needs.module.all(type_opcode)
    if not types:
        return []
    users = [
        inst
        for function in needs.module.functions
        for inst in function.instructions
        if inst not in needs.module.broken
        and any(operand.type.opcode == type_opcode for operand in (inst, *inst.refs))
    ]
    found = list(by_stage(users))
    if not found and len({entry.model for entry in needs.entries}) == 1:
        return [(types[0], needs.entries[0])]
    return found
