"""Outputs that the next stage or the rasterizer reads, but that no path writes.

An output written on only some paths passes: shaders return early for vertices that they cull.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from spvguard.analysis.dataflow.memory import ANY, Path, scalars
from spvguard.analysis.dataflow.outputs import is_never_written, used_inputs
from spvguard.analysis.interface.builtins import declared_builtins
from spvguard.analysis.interface.components import parts_of
from spvguard.analysis.interface.interfaces import interface_of
from spvguard.engine.registry import checks_pipeline
from spvguard.engine.wording import either
from spvguard.rules.hazards.outputs import POSITION_HELP, UNWRITTEN, writes_position
from spvguard.rules.pipeline.context import PipelineContext, Remark, Stage, at_entry
from spvguard.rules.pipeline.stages import adjacent_stages
from spvguard.spirv import stages
from spvguard.spirv.enums import BuiltIn, Capability, ExecutionMode, StorageClass
from spvguard.spirv.instruction import Instruction

#: Takes the place of a location.
_POSITION: Final = -1
_COMPONENT_NAMES: Final = "xyzw"
_HELP: Final = "write the whole output in the earlier stage, or stop reading that part of it"

#: A location and a component.
_Cell = tuple[int, int]


class _Scalar(NamedTuple):
    variable: Instruction
    #: Starts with ANY if the variable has an element for each vertex or primitive.
    path: Path
    #: How a message names the vector that it is part of.
    label: str
    component: int


@checks_pipeline
def what_is_read_is_written(cx: PipelineContext) -> None:
    for earlier, later in adjacent_stages(cx):
        if not earlier.is_sound() or earlier.module.has(Capability.GeometryShaderPassthroughNV):
            continue
        unwritten = {
            cell: scalar
            for cell, scalar in _scalars(earlier, StorageClass.Output).items()
            if is_never_written(earlier.module, earlier.entry, scalar.variable, scalar.path)
        }
        if later.entry.model in stages.FRAGMENT:
            _check_position(cx, earlier, unwritten)
        if len(unwritten) > 0 and later.is_sound():
            _check_reads(cx, earlier, later, unwritten)


def _scalars(stage: Stage, storage: int) -> dict[_Cell, _Scalar]:
    """The scalars of Position and of the user-defined variables, unless those are very large."""
    module = stage.module
    found: dict[_Cell, _Scalar] = {}
    interface = interface_of(module, stage.entry)
    side = interface.inputs if storage == StorageClass.Input else interface.outputs
    for described in side:
        start: Path = (ANY,) if described.arrayed else ()
        parts = [part for run in parts_of(module, described) for part in run]
        components = [(part, n) for part in parts for n in range(part.type.count)]
        paths = scalars(described.type)
        if len(paths) != len(components):
            continue
        for (part, n), path in zip(components, paths, strict=True):
            cell = part.cells[n * len(part.cells) // part.type.count]
            found[cell] = _Scalar(described.variable, start + path, str(part), n)
    for builtin in declared_builtins(module, stage.entry):
        if builtin.kind == BuiltIn.Position and builtin.storage == storage:
            member = () if builtin.member is None else (builtin.member,)
            start = ((ANY,) if builtin.holds.is_array else ()) + member
            for n in range(len(_COMPONENT_NAMES)):
                found[_POSITION, n] = _Scalar(builtin.variable, (*start, n), "Position", n)
    return found


def _check_position(cx: PipelineContext, last: Stage, unwritten: dict[_Cell, _Scalar]) -> None:
    entry = last.entry
    if ExecutionMode.Xfb in entry.modes or last.module.has(Capability.PerViewAttributesNV):
        return
    missing = [scalar for (location, _), scalar in unwritten.items() if location == _POSITION]
    if writes_position(last.module, entry):
        problem = _part(missing) if missing else ""
    else:
        # The check of a lone geometry shader reports this.
        problem = "" if entry.model in stages.GEOMETRY else "Position"
    if problem:
        message = f"{entry} is the last stage before the rasterizer, but never writes {problem}"
        cx.report(UNWRITTEN, at_entry(last, message), cause="Position", help=POSITION_HELP)


def _check_reads(
    cx: PipelineContext, earlier: Stage, later: Stage, unwritten: dict[_Cell, _Scalar]
) -> None:
    inputs = _scalars(later, StorageClass.Input)
    cells = {(scalar.variable, scalar.path): cell for cell, scalar in inputs.items()}
    # By location: each cell that is read but not written, with its first read.
    faults: dict[int, dict[_Cell, Instruction]] = {}
    for read in used_inputs(later.module, later.entry):
        variable, path = read.variable, read.path
        cell = cells.get((variable, path)) or cells.get((variable, (ANY, *path[1:])))
        if cell is not None and cell in unwritten:
            faults.setdefault(cell[0], {}).setdefault(cell, read.inst)
    reported: set[str] = set()
    for location, reads in faults.items():
        cell, first = next(iter(reads.items()))
        output = unwritten[cell]
        # A matrix or an array is reported once.
        if output.label not in reported:
            reported.add(output.label)
            message = f"{later.entry} reads {_part([inputs[read] for read in sorted(reads)])}"
            cx.report(
                UNWRITTEN,
                Remark(later, first, message),
                Remark(earlier, output.variable, f"{earlier} never writes that part of its output"),
                cause="Position" if location == _POSITION else f"location {location}",
                notes=[Remark(earlier, output.variable, f"{output.label} is declared here")],
                help=_HELP,
            )


def _part(found: list[_Scalar]) -> str:
    names = [_COMPONENT_NAMES[scalar.component % len(_COMPONENT_NAMES)] for scalar in found]
    return f"{either(names, 'and')} of {found[0].label}"
