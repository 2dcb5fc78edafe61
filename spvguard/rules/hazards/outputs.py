"""The rules about unwritten outputs, and the checks for outputs that no path writes."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.accesses import accesses
from spvguard.analysis.dataflow.uses import EMITS
from spvguard.analysis.interface import builtins
from spvguard.analysis.interface.interfaces import interface_of
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_entry_point, checks_mode
from spvguard.model.diagnostic import OFF, WARNING
from spvguard.rules.hazards.topics import hazard_topic, should_check
from spvguard.spirv import stages
from spvguard.spirv.enums import BuiltIn, Capability, ExecutionMode, Op, StorageClass
from spvguard.spirv.instruction import EntryPoint
from spvguard.spirv.module import Module

_OUTPUTS: Final = hazard_topic(
    "An output that is not written is undefined: it has no default. One GPU passes on zero or the "
    "interpolated depth, and another whatever the register held.",
    "interfaces-iointerfaces",
    "Write the output first, on every path. For depth that is gl_FragDepth = gl_FragCoord.z in "
    "GLSL, and the z of SV_Position for SV_Depth in HLSL.",
)

UNWRITTEN: Final = _OUTPUTS.rule(
    "output-unwritten",
    "The last stage before the rasterizer writes Position, and each stage writes the components "
    "that the next one reads. A geometry shader writes its outputs again for each vertex.",
    severity=WARNING,
)
DEPTH: Final = UNWRITTEN.tagged(
    "06685", "A shader that writes FragDepth writes it on every path that does not discard."
)
STENCIL: Final = UNWRITTEN.tagged(
    "06686", "A shader that writes FragStencilRefEXT writes it on every path that does not discard."
)
POINT_SIZE: Final = UNWRITTEN.tagged(
    "09190", "With maintenance5, a shader that writes PointSize writes it on every path."
)
VERTEX_POINT_SIZE: Final = UNWRITTEN.tagged(
    "10934", "With maintenance5, a geometry shader that writes PointSize writes it for each vertex."
)
OTHER: Final = _OUTPUTS.rule(
    "output-unwritten-other",
    "A shader writes every output that it declares. That matters only if something reads it.",
    fix="Write the output, or remove it. Look for a local variable of the same name.",
    severity=OFF,
)

POSITION_HELP: Final = "write gl_Position (GLSL), or give an output the SV_Position semantic (HLSL)"


def writes_position(module: Module, entry: EntryPoint) -> bool:
    """Whether Position gets a value: by a store, an initializer or geometry passthrough."""
    return any(
        builtin.kind == BuiltIn.Position
        and builtin.storage == StorageClass.Output
        and (builtin.variable.refs or builtins.writes(module, entry, builtin))
        for builtin in builtins.declared_builtins(module, entry)
    ) or module.has(Capability.GeometryShaderPassthroughNV)


@checks_mode(ExecutionMode.OutputVertices)
def geometry_shader_writes_position(cx: Context, entry: EntryPoint) -> None:
    """No stage can follow a geometry shader, so this needs no pipeline."""
    if entry.model not in stages.GEOMETRY or ExecutionMode.Xfb in entry.modes:
        return
    emits = [inst for inst in cx.module.all(*EMITS) if inst.function in entry.functions]
    if emits and should_check(cx, UNWRITTEN) and not writes_position(cx.module, entry):
        message = f"{entry} emits a vertex, but never writes Position"
        cx.report(UNWRITTEN, emits[0], message, POSITION_HELP, entry=entry)


@checks_mode(ExecutionMode.OutputVertices)
def outputs_are_written_for_each_vertex(cx: Context, entry: EntryPoint) -> None:
    # With several streams, each vertex has only some of the outputs.
    has_one_stream = Op.EmitStreamVertex not in cx.module.by_opcode
    if entry.model in stages.GEOMETRY and has_one_stream and should_check(cx, UNWRITTEN):
        from spvguard.rules.hazards import emitted_outputs

        emitted_outputs.check(cx, entry, UNWRITTEN)


@checks_entry_point
def declared_outputs_are_written(cx: Context, entry: EntryPoint) -> None:
    if not should_check(cx, OTHER):
        return
    functions = set(entry.functions)
    for output in interface_of(cx.module, entry).outputs:
        variable = output.variable
        writes = [access.inst for access in accesses(cx.module, variable) if access.writes]
        if not variable.refs and not any(write.function in functions for write in writes):
            cx.report(OTHER, variable, f"{entry} never writes its output {variable}", entry=entry)
