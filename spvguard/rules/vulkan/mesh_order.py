"""A task shader launches once, and a mesh shader sets its counts once, before it writes."""

from collections.abc import Iterable
from typing import Final

from spvguard.analysis.accesses import accesses
from spvguard.analysis.control_flow import Graph, graph_of
from spvguard.analysis.dominance import Search
from spvguard.analysis.meshes import first_set_by, output_settings
from spvguard.analysis.pointers import used_globals
from spvguard.analysis.reachability import can_run
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.model.diagnostic import WARNING
from spvguard.rules.extensions.mesh import MESH
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Function, Module

# Warnings, since compilers pass such code through, and neither spirv-val nor the layers object.
WRITTEN_EARLY: Final = MESH.rule(
    "mesh-written-early",
    "A mesh shader sets its output counts before it writes an output.",
    "07106",
    fix="Call SetMeshOutputs first.",
    severity=WARNING,
)
SET_AGAIN: Final = MESH.rule(
    "mesh-counts-repeated",
    "A mesh shader sets its output counts at most once.",
    "07118",
    fix="Work out the counts first, and call SetMeshOutputs once.",
    severity=WARNING,
)
NOT_LAUNCHED: Final = MESH.rule(
    "mesh-launch-skipped",
    "A task shader does not return without emitting its mesh tasks.",
    "07117",
    fix="Let every invocation reach EmitMeshTasks, with a count of 0 where there is no work.",
    severity=WARNING,
)


def _reached(successors: list[list[int]], roots: Iterable[int]) -> set[int]:
    search = Search(successors)
    for root in roots:
        search.visit(root)
    return set(search.preorder)


@checks(Op.SetMeshOutputsEXT)
def counts_come_first(cx: Context, inst: Instruction) -> None:
    function = inst.function
    graph = graph_of(cx.module, function) if function else None
    for entry in first_set_by(cx.module, inst) if graph else ():
        settings = cx.module.fact(output_settings)[entry]
        if graph and all(each.function is function for each in settings):
            # In reverse, so that the first of each block stays.
            first = {each.block.number: each for each in reversed(settings) if each.block}
            _check_repeats(cx, entry, graph, settings, first)
            _check_writes(cx, entry, graph, inst, first)


def _check_repeats(
    cx: Context,
    entry: EntryPoint,
    graph: Graph,
    settings: list[Instruction],
    first: dict[int, Instruction],
) -> None:
    cut = [[] if block in first else targets for block, targets in enumerate(graph.successors)]
    may_come_first = {first.get(block) for block in _reached(cut, [0])}
    for each in settings:
        if each not in may_come_first and can_run(cx.module, each):
            message = f"{entry} has always set its output counts before it gets here"
            cx.report(SET_AGAIN, each, message, entry=entry)


def _check_writes(
    cx: Context,
    entry: EntryPoint,
    graph: Graph,
    setting: Instruction,
    first: dict[int, Instruction],
) -> None:
    later = _reached(graph.successors, [n for block in first for n in graph.successors[block]])
    for variable in used_globals(cx.module, entry):
        is_output = variable.operands[0] == StorageClass.Output
        for access in accesses(cx.module, variable) if is_output else ():
            write, block = access.inst, access.inst.block
            if not (access.writes and block and write.function is setting.function):
                continue
            is_late = block.number in later or write.index > first.get(block.number, write).index
            if not is_late and can_run(cx.module, write):
                message = f"{entry} writes {variable} before it has set its output counts"
                related = [(setting, "they are set here")]
                cx.report(WRITTEN_EARLY, write, message, related=related, entry=entry)
                return


def _first_launches(module: Module) -> dict[Function | None, Instruction]:
    return {inst.function: inst for inst in reversed(module.all(Op.EmitMeshTasksEXT))}


@checks(Op.EmitMeshTasksEXT)
def launch_is_reached(cx: Context, inst: Instruction) -> None:
    """The instruction ends the shader, so whatever returns from the entry point has missed it."""
    launches, function = cx.module.fact(_first_launches), inst.function
    if function is None or launches.get(function) is not inst:
        return
    for entry in function.entry_points:
        # A return may follow a call that never comes back.
        if [each for each in entry.functions if each in launches] != [entry.function]:
            continue
        for each in function.instructions:
            if each.opcode == Op.Return and can_run(cx.module, each):
                message = f"{entry} returns here without having emitted its mesh tasks"
                related = [(inst, "other paths emit them here")]
                cx.report(NOT_LAUNCHED, each, message, related=related, entry=entry)
