"""The payloads, outputs and launches of task and mesh shaders."""

from __future__ import annotations

from math import prod
from typing import Final, NamedTuple

from spvguard.analysis.flow.reachability import can_run
from spvguard.analysis.interface.builtins import declared_builtins, writes
from spvguard.analysis.interface.interfaces import COMPONENTS, interface_of
from spvguard.analysis.interface.workgroups import footprint
from spvguard.analysis.types.layout import round_up
from spvguard.device.limits import MESH_EXT, limit_of
from spvguard.engine.registry import checks_device
from spvguard.model.device import Device
from spvguard.rules.device.interfaces import PRIMITIVE_INDICES, count_locations, innermost_length
from spvguard.rules.device.needs import LIMITS, Needs, default_integer
from spvguard.rules.device.requirements import Within
from spvguard.spirv.enums import BuiltIn, Capability, Decoration, ExecutionMode, Op, StorageClass
from spvguard.spirv.enums import ExecutionModel as Model
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module

PAYLOAD: Final = LIMITS.rule(
    "device-task-payload",
    "A task payload fits the device's limit for it, alone and together with shared memory.",
    "08758",
)
OUTPUT_MEMORY: Final = LIMITS.rule(
    "device-mesh-output-memory",
    "The outputs of a mesh fit the device's limit, alone and together with the payload. A location "
    "takes 16 bytes for each vertex or primitive, and their numbers are rounded up.",
    "08756",
)
PAYLOAD_AND_OUTPUT: Final = OUTPUT_MEMORY.tagged("08757")
GROUP_COUNT: Final = LIMITS.rule(
    "device-mesh-group-count",
    "A task shader launches no more mesh workgroups than the device allows, in each dimension "
    "and in all.",
    "07302",
)

_PAYLOAD_AND_SHARED: Final = {
    Model.TaskEXT: (PAYLOAD.tagged("08760"), "maxTaskPayloadAndSharedMemorySize"),
    Model.MeshEXT: (PAYLOAD.tagged("08755"), "maxMeshPayloadAndSharedMemorySize"),
}
_GROUP_COUNT_RULES: Final = [GROUP_COUNT.tagged(vuid) for vuid in ("07299", "07300", "07301")]
_DISTANCES: Final = (BuiltIn.ClipDistance, BuiltIn.CullDistance)
_LOCATION_BYTES: Final = 16


class MeshOutputs(NamedTuple):
    """What a mesh shader writes for its vertices, or for its primitives."""

    #: "Vertex" or "Primitive", as the name of the granularity limit spells it.
    element: str
    #: The locations that each element takes.
    locations: int
    elements: int


class MeshOutputMemory(Within, frozen=True, kw_only=True):
    """A device rounds the numbers of vertices and primitives up, which `amount` does not."""

    outputs: tuple[MeshOutputs, ...]

    def needed_on(self, device: Device) -> float:
        total = self.amount
        for element, locations, count in self.outputs:
            granularity = limit_of(device, f"{MESH_EXT}meshOutputPer{element}Granularity") or 1
            total += _LOCATION_BYTES * locations * (round_up(count, granularity) - count)
        return total


@checks_device(Capability.MeshShadingEXT)
def task_and_mesh_shaders(needs: Needs, module: Module) -> None:
    for entry in needs.entries:
        if entry.model in _PAYLOAD_AND_SHARED:
            payload = _payload(needs, entry)
            if entry.model == Model.MeshEXT:
                _outputs(needs, entry, payload)
    for inst in module.all(Op.EmitMeshTasksEXT):
        if can_run(module, inst):
            _launch(needs, inst)


def _payload(needs: Needs, entry: EntryPoint) -> int:
    payload = footprint(needs.module, entry, StorageClass.TaskPayloadWorkgroupEXT)
    shared = footprint(needs.module, entry, StorageClass.Workgroup)
    if payload.size and entry.model == Model.TaskEXT:
        variable = payload.variables[0][1]
        what = f"the payload {variable} takes {payload.size} bytes"
        needs.within(PAYLOAD, variable, what, Within("maxTaskPayloadSize", payload.size), entry)
    if payload.size or shared.size:
        rule, key = _PAYLOAD_AND_SHARED[entry.model]
        what = f"{entry} uses {payload.size} bytes of payload and {shared.size} of shared memory"
        needs.within(rule, entry.inst, what, Within(key, payload.size + shared.size), entry)
    return payload.size


def _outputs(needs: Needs, entry: EntryPoint, payload: int) -> None:
    vertices = entry.modes.get(ExecutionMode.OutputVertices)
    primitives = entry.modes.get(ExecutionMode.OutputPrimitivesEXT)
    if vertices is None or primitives is None:
        return
    per_vertex, per_primitive = _output_locations(needs.module, entry)
    outputs = (
        MeshOutputs("Vertex", per_vertex, vertices.literal(2)),
        MeshOutputs("Primitive", per_primitive, primitives.literal(2)),
    )
    size = sum([_LOCATION_BYTES * locations * count for _, locations, count in outputs])
    what = f"{entry} writes {per_vertex} locations per vertex and {per_primitive} per primitive"
    alone = MeshOutputMemory("maxMeshOutputMemorySize", size, outputs=outputs)
    needs.within(OUTPUT_MEMORY, entry.inst, what, alone, entry)
    key = "maxMeshPayloadAndOutputMemorySize"
    together = MeshOutputMemory(key, size + payload, outputs=outputs)
    what += f", with {payload} bytes of payload"
    needs.within(PAYLOAD_AND_OUTPUT, entry.inst, what, together, entry)


def _output_locations(module: Module, entry: EntryPoint) -> tuple[int, int]:
    """The locations per vertex and per primitive. Built-ins count if they are written."""
    # Both are keyed by whether the output is per primitive.
    spans: dict[bool, list[range]] = {False: [], True: []}
    for output in interface_of(module, entry).outputs:
        for slot in output.slots:
            per_primitive = output.decoration(Decoration.PerPrimitiveEXT, slot.member) is not None
            spans[per_primitive].append(slot.locations)
    counts = {per_primitive: count_locations(runs) for per_primitive, runs in spans.items()}
    for builtin in declared_builtins(module, entry):
        if builtin.kind not in PRIMITIVE_INDICES and writes(module, entry, builtin):
            words = innermost_length(module, builtin) if builtin.kind in _DISTANCES else 1
            counts[builtin.has(Decoration.PerPrimitiveEXT)] += (
                round_up(words, COMPONENTS) // COMPONENTS
            )
    return counts[False], counts[True]


def _launch(needs: Needs, inst: Instruction) -> None:
    counts = [default_integer(needs.module, operand) for operand in inst.ids(3)]
    known = [count for count in counts if count is not None and count > 0]
    for axis, count in enumerate(counts):
        if count is not None and count > 0:
            what = f"{inst.opname} launches {count} workgroups along {'xyz'[axis]}"
            limit = Within("maxMeshWorkGroupCount", count, axis)
            needs.within(_GROUP_COUNT_RULES[axis], inst, what, limit)
    if len(known) == len(counts):
        what = f"{inst.opname} launches {prod(known)} workgroups"
        needs.within(GROUP_COUNT, inst, what, Within("maxMeshWorkGroupTotalCount", prod(known)))
