"""What a module needs of any device: worked out once, judged for each profile."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Final, NamedTuple

from spvguard.analysis.constants import default_value
from spvguard.device.enablers import described, has_option
from spvguard.device.names import bare
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.engine.wording import Note, either
from spvguard.model.device import Device
from spvguard.rules.device.demands import AnyOf, Demand, Within
from spvguard.spirv.enums import ExecutionModel
from spvguard.spirv.grammar import Version
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module

FEATURES: Final = Topic(
    "device features",
    why="A driver may crash or miscompile when a shader uses what the device has not enabled.",
    link=f"{VULKAN_SPEC}#spirvenv-module-validation-runtime",
    fix="If the device supports it, enable it in the application and add it to the profile. "
    "Otherwise build a variant of the shader that does without.",
)
LIMITS: Final = Topic(
    "device limits",
    why="A pipeline that exceeds a limit fails to build, or misbehaves, on that device alone.",
    link=f"{VULKAN_SPEC}#limits",
    fix="Bring the shader within the limit. If the device does better than the profile says, "
    "state its value under `limits`, or take all from a device report with `limits-from`.",
)

_STAGE_FLAGS: Final = {
    ExecutionModel.Vertex: "VERTEX_BIT",
    ExecutionModel.TessellationControl: "TESSELLATION_CONTROL_BIT",
    ExecutionModel.TessellationEvaluation: "TESSELLATION_EVALUATION_BIT",
    ExecutionModel.Geometry: "GEOMETRY_BIT",
    ExecutionModel.Fragment: "FRAGMENT_BIT",
    ExecutionModel.GLCompute: "COMPUTE_BIT",
    ExecutionModel.TaskNV: "TASK_BIT_EXT",
    ExecutionModel.TaskEXT: "TASK_BIT_EXT",
    ExecutionModel.MeshNV: "MESH_BIT_EXT",
    ExecutionModel.MeshEXT: "MESH_BIT_EXT",
    ExecutionModel.RayGenerationKHR: "RAYGEN_BIT_KHR",
    ExecutionModel.IntersectionKHR: "INTERSECTION_BIT_KHR",
    ExecutionModel.AnyHitKHR: "ANY_HIT_BIT_KHR",
    ExecutionModel.ClosestHitKHR: "CLOSEST_HIT_BIT_KHR",
    ExecutionModel.MissKHR: "MISS_BIT_KHR",
    ExecutionModel.CallableKHR: "CALLABLE_BIT_KHR",
}


class Condition(NamedTuple):
    demand: Demand
    #: It holds only for a device with one of these options, if there are any,
    when: str = ""
    #: and with none of these.
    unless: str = ""

    def is_met(self, device: Device, version: Version) -> bool:
        return (
            self.demand.is_met(device, version)
            or (bool(self.when) and not _has_any(device, version, self.when))
            or _has_any(device, version, self.unless)
        )


class Need(NamedTuple):
    rule: Rule
    inst: Instruction
    #: The same for every device, so that one fault is one diagnostic.
    message: str
    condition: Condition
    entry: EntryPoint | None
    related: Sequence[Note]


def _has_any(device: Device, version: Version, options: str) -> bool:
    return any(has_option(device, version, option) for option in options.split())


class Needs:
    """Collects them. Lists of options (see `device.enablers`) are separated by spaces."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.entries = [
            each
            for each in module.entry_points
            if not (each.inst.broken or each.function.inst.broken)
        ]
        self.found: list[Need] = []
        self._asked: set[tuple[Rule, str, EntryPoint | None]] = set()

    def add(
        self,
        rule: Rule,
        inst: Instruction,
        message: str,
        demand: Demand,
        entry: EntryPoint | None = None,
        related: Sequence[Note] = (),
        when: str = "",
        unless: str = "",
    ) -> None:
        self.found.append(
            Need(rule, inst, message, Condition(demand, when, unless), entry, related)
        )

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
        if (rule, options, entry) in self._asked:
            return
        self._asked.add((rule, options, entry))
        listed = options.split()
        message = f"{what} needs {either(dict.fromkeys(map(described, listed)))}"
        self.add(rule, inst, message, AnyOf(listed), entry, (), when, unless)

    def stage_in(
        self, rule: Rule, inst: Instruction, what: str, key: str, entry: EntryPoint
    ) -> None:
        """The entry point's stage must be among the flags of a property."""
        if flag := _STAGE_FLAGS.get(entry.model):
            self.any_of(rule, inst, f"{what} in {entry}", f"{key}=VK_SHADER_STAGE_{flag}", entry)

    def within(
        self,
        rule: Rule,
        inst: Instruction,
        what: str,
        demand: Within,
        entry: EntryPoint | None = None,
        related: Sequence[Note] = (),
        when: str = "",
        unless: str = "",
    ) -> None:
        """`what` is a clause that says where the amount comes from."""
        name = bare(demand.key) + ("" if demand.axis is None else f"[{demand.axis}]")
        bound = f"at {'most' if demand.amount < 0 else 'least'} {demand.amount}"
        extra = f" plus {demand.reserved}" if demand.reserved else ""
        message = f"{what}, so {name} must be {bound}{extra}"
        self.add(rule, inst, message, demand, entry, related, when, unless)

    def never(
        self, rule: Rule, inst: Instruction, message: str, entry: EntryPoint | None = None
    ) -> None:
        """The part of a device rule that no device can meet."""
        self.add(rule, inst, message, Demand(), entry)

    def all(self, wanted: Iterable[int]) -> list[Instruction]:
        """`module.all`, for long lists of opcodes that are mostly absent."""
        return self.module.all(*self.module.by_opcode.keys() & wanted)


def by_stage(instructions: Iterable[Instruction]) -> Iterator[tuple[Instruction, EntryPoint]]:
    """For each execution model that runs any of these, the first that it runs."""
    seen: set[int] = set()
    for inst in instructions:
        for model, entry in inst.function.stages.items() if inst.function else ():
            if model not in seen:
                seen.add(model)
                yield inst, entry


def number(module: Module, operand: Instruction) -> int | None:
    """An integer constant, at the default specialization."""
    value = default_value(module, operand)
    return value if isinstance(value, int) else None


def reached_from(entry: EntryPoint, instructions: list[Instruction]) -> list[Instruction]:
    functions = set(entry.functions) if instructions else ()
    return [inst for inst in instructions if inst.function in functions]


def using(module: Module, type_opcode: int) -> list[Instruction]:
    """The instructions in functions that yield or take a value of this kind of type."""
    if type_opcode not in module.by_opcode:
        return []
    return [
        inst
        for function in module.functions
        for inst in function.instructions
        if not inst.broken and any(each.type.opcode == type_opcode for each in (inst, *inst.refs))
    ]
