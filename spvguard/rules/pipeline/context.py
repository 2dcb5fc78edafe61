"""What a pipeline check is given: the stages, the declared state, and a way to report."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Final, NamedTuple

from spvguard.analysis.accesses import Access
from spvguard.analysis.interface import builtins
from spvguard.analysis.interface.stage_flags import STAGE_OF
from spvguard.engine.context import Finding, Help, PassState, StageNote
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.engine.targets import Target
from spvguard.model.application import Application
from spvguard.model.device import Device
from spvguard.model.pipeline import Pipeline, StageName
from spvguard.spirv.enums import ExecutionModel
from spvguard.spirv.grammar import Version
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module

PIPELINES: Final = Topic(
    "pipelines",
    why="Each stage is compiled alone, so no compiler sees this. The driver may refuse the "
    "pipeline, or run it on undefined values.",
    link=f"{VULKAN_SPEC}#interfaces",
    fix="Make the declarations of the stages agree, and compile them all again.",
)
PIPELINE_STATE: Final = Topic(
    "pipeline state",
    why="The compiler does not know how the application creates the pipeline. The driver may "
    "refuse it, or draw with undefined values.",
    link=f"{VULKAN_SPEC}#pipelines-graphics",
    fix="Change the shader, or else both the application's pipeline and its copy in the config.",
)

#: The position of each graphics stage in a pipeline.
GRAPHICS_ORDER: Final = {
    ExecutionModel.TaskNV: 0,
    ExecutionModel.TaskEXT: 0,
    ExecutionModel.MeshNV: 1,
    ExecutionModel.MeshEXT: 1,
    ExecutionModel.Vertex: 2,
    ExecutionModel.TessellationControl: 3,
    ExecutionModel.TessellationEvaluation: 4,
    ExecutionModel.Geometry: 5,
    ExecutionModel.Fragment: 6,
}


class Stage(NamedTuple):
    file: str
    module: Module
    entry: EntryPoint
    #: What the config declares for the module alone.
    application: Application
    #: Whether the dataflow analyses can rely on the module, since stages are linked unchecked.
    is_sound: Callable[[], bool]

    def __str__(self) -> str:
        return f"{self.entry} of {self.file}"

    def accesses(self, builtin: int) -> list[Access]:
        """Where the entry point reads or writes a built-in."""
        return [
            access
            for declared in builtins.declared_builtins(self.module, self.entry)
            if declared.kind == builtin
            for access in builtins.accesses_of(self.module, self.entry, declared)
        ]

    def writes(self, builtin: int) -> list[Instruction]:
        return [access.inst for access in self.accesses(builtin) if access.writes]


class Remark(NamedTuple):
    """Text about an instruction. Every id in the text belongs to this stage's module."""

    stage: Stage
    inst: Instruction
    text: str

    def note(self) -> StageNote:
        return self.stage.file, self.inst, self.text


class PipelineContext:
    """As with `Context`, only a check that reads `device` is run again for each profile."""

    def __init__(self, pipeline: Pipeline, stages: Sequence[Stage], target: Target) -> None:
        self.state = PassState(set())
        self.pipeline = pipeline
        last = len(GRAPHICS_ORDER)
        #: The graphics stages come first, in the order in which they run.
        self.stages = sorted(stages, key=lambda stage: GRAPHICS_ORDER.get(stage.entry.model, last))
        self.graphics = [stage for stage in self.stages if stage.entry.model in GRAPHICS_ORDER]
        self._target = target
        self._names_by_file: dict[str, list[StageName]] = {}

    @property
    def device(self) -> Device | None:
        self.state.target_was_read = True
        return self._target.device

    @property
    def vulkan_version(self) -> Version:
        self.state.target_was_read = True
        return self._target.env.version

    def has_feature(self, *features: str) -> bool:
        """Whether there is a profile, and it has any of these."""
        return self.device is not None and not self.device.features.isdisjoint(features)

    def stage(self, models: Collection[int]) -> Stage | None:
        """The first stage with one of these execution models."""
        return next((stage for stage in self.stages if stage.entry.model in models), None)

    def declarations(self, stage: Stage) -> list[StageName]:
        """What the pipeline says about a stage. Ray tracing can list one shader several times."""
        if not self._names_by_file:
            for name in self.pipeline.stages:
                self._names_by_file.setdefault(name.file, []).append(name)
        return [
            name
            for name in self._names_by_file[stage.file]
            if name.entry in ("", stage.entry.name)
            and name.stage in ("", STAGE_OF.get(stage.entry.model))
        ]

    def adopt(self, stage: Stage, faults: Iterable[Finding]) -> None:
        """Reports what a check of the stage's module alone has found."""
        for fault in faults:
            self.report(
                fault.rule,
                Remark(stage, fault.inst or stage.entry.inst, fault.message),
                cause=fault.cause,
                notes=[Remark(stage, *note) for note in fault.related],
                help=fault.help,
                amount=fault.amount,
            )

    def report(
        self,
        rule: Rule,
        subject: Remark,
        but: Remark | None = None,
        *,
        cause: str,
        notes: Sequence[Remark] = (),
        help: Help = "",
        amount: float | None = None,
    ) -> None:
        """`subject` is in the later of two stages. Baselines store `cause`, so it has no ids."""
        stage, inst, message = subject
        self.state.findings.append(
            Finding(
                rule, inst, message, help, (), stage.entry, cause, amount,
                file=stage.file,
                but=but.note() if but else None,
                stage_notes=[remark.note() for remark in notes],
            )
        )  # fmt: skip


def at_entry(stage: Stage, text: str) -> Remark:
    """A remark about a stage as a whole, such as one that lacks something."""
    return Remark(stage, stage.entry.inst, text)


def declared_here(stage: Stage, inst: Instruction | None = None) -> Remark:
    """A note that points at a declaration, by default that of the entry point."""
    return Remark(stage, inst or stage.entry.inst, f"{inst or stage.entry} is declared here")
