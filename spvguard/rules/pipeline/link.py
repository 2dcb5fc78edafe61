"""What a pipeline check is given: the stages, and a way to report a fault between them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Final, NamedTuple

from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.spirv.enums import ExecutionModel
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module

PIPELINES: Final = Topic(
    "pipelines",
    why="Each stage is compiled alone, so no compiler sees this. The driver may refuse the "
    "pipeline, or run it on undefined values.",
    link=f"{VULKAN_SPEC}#interfaces",
    fix="Make the declarations of the stages agree, and compile them all again.",
)

#: The graphics stages by their turn.
ORDER: Final = {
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

    def __str__(self) -> str:
        return f"{self.entry} of {self.file}"


class Place(NamedTuple):
    stage: Stage
    inst: Instruction
    message: str


class Fault(NamedTuple):
    rule: Rule
    place: Place
    related: Sequence[Place]
    help: str
    #: A feature that allows it. Such a fault counts only on a profile.
    unless: str


class Link:
    def __init__(self, stages: Sequence[Stage]) -> None:
        #: The graphics stages come first, in their order.
        self.stages = sorted(stages, key=lambda stage: ORDER.get(stage.entry.model, len(ORDER)))
        self.graphics = [stage for stage in self.stages if stage.entry.model in ORDER]
        self.faults: list[Fault] = []

    def stage(self, models: Collection[int]) -> Stage | None:
        """The first with one of these execution models."""
        return next((stage for stage in self.stages if stage.entry.model in models), None)

    def report(
        self, rule: Rule, place: Place, *related: Place, help: str = "", unless: str = ""
    ) -> None:
        """`place` is in the later of two stages."""
        self.faults.append(Fault(rule, place, related, help, unless))


def declared(stage: Stage) -> Place:
    """A note for a stage that lacks something."""
    return Place(stage, stage.entry.inst, f"{stage.entry} is declared here")
