"""The interface of mesh and task shaders."""

from typing import Final

from spvguard.analysis.pointers import data_type, root_of, used_globals
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_capability
from spvguard.engine.wording import defined_here, storage_name
from spvguard.model.diagnostic import WARNING
from spvguard.rules.extensions.mesh import MESH
from spvguard.spirv import stages
from spvguard.spirv.enums import BuiltIn, Capability, Decoration, ExecutionModel, Op, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module

MIXED_MODELS: Final = MESH.rule(
    "mesh-mixed-models",
    "A module has task and mesh shaders of the EXT or of the NV extension, not of both.",
    "07102",
    fix="Compile the EXT and the NV shaders into separate modules.",
)
OUTPUT_NOT_ARRAY: Final = MESH.rule(
    "mesh-output-not-array",
    "An output of a mesh shader is an array, with an element for each vertex or primitive.",
)
OUTPUT_READ: Final = MESH.rule(
    "mesh-output-read",
    "A mesh shader does not read its outputs.",
    "07107",
    fix="Compute the value in a local variable and assign it once; `+=` reads the output too.",
)
PER_PRIMITIVE_INPUT: Final = MESH.rule(
    "mesh-per-primitive-storage", "In a fragment shader, only inputs are PerPrimitiveEXT."
)
PER_PRIMITIVE_OUTPUT: Final = PER_PRIMITIVE_INPUT.tagged(
    "04336", "In a mesh shader, only outputs are PerPrimitiveEXT."
)
PAYLOAD_COUNT: Final = MESH.rule(
    "mesh-payload-count",
    "An entry point has at most one task payload.",
    fix="Put everything that the task shader passes to the mesh shader into one struct.",
)
PAYLOAD_WRITE: Final = MESH.rule(
    "mesh-payload-write",
    "A mesh shader only reads the task payload.",
    fix="Copy the value into a local or shared variable and change that.",
    severity=WARNING,
)

_NV: Final = stages.named("TaskNV MeshNV")
_EXT: Final = stages.named("TaskEXT MeshEXT")
_PER_PRIMITIVE: Final = {
    ExecutionModel.Fragment: (StorageClass.Input, PER_PRIMITIVE_INPUT),
    ExecutionModel.MeshEXT: (StorageClass.Output, PER_PRIMITIVE_OUTPUT),
}


@checks_capability(Capability.MeshShadingEXT)
def mesh_shaders(cx: Context, module: Module) -> None:
    entries = [entry for entry in module.entry_points if entry.inst not in module.broken]
    _check_models(cx, entries)
    for entry in entries:
        interface = [
            variable for variable in dict.fromkeys(entry.interface) if variable not in module.broken
        ]
        _check_payloads(cx, entry, interface)
        if entry.model in _PER_PRIMITIVE:
            _check_per_primitive(cx, entry, interface)
        if entry.model == ExecutionModel.MeshEXT:
            _check_output_arrays(cx, entry, interface)
    for inst in module.all(Op.Load, Op.Store, Op.CopyMemory):
        mesh = inst.function.stages.get(ExecutionModel.MeshEXT) if inst.function else None
        if mesh:
            _check_access(cx, mesh, inst)


def _check_models(cx: Context, entries: list[EntryPoint]) -> None:
    nv = [entry for entry in entries if entry.model in _NV]
    ext = [entry for entry in entries if entry.model in _EXT]
    if nv and ext:
        message = f"{nv[0]} cannot be in the same module as {ext[0]}"
        cx.report(
            MIXED_MODELS,
            nv[0].inst,
            message,
            related=[(ext[0].inst, "the EXT entry point is declared here")],
        )


def _check_payloads(cx: Context, entry: EntryPoint, interface: list[Instruction]) -> None:
    payloads = [v for v in interface if v.literal(0) == StorageClass.TaskPayloadWorkgroupEXT]
    for extra in payloads[1:]:
        message = f"{entry} has the task payload {payloads[0]}, so it cannot also have {extra}"
        related = defined_here(payloads[0])
        cx.report(PAYLOAD_COUNT, extra, message, related=related, entry=entry)


def _check_per_primitive(cx: Context, entry: EntryPoint, interface: list[Instruction]) -> None:
    storage, rule = _PER_PRIMITIVE[entry.model]
    for variable in interface:
        if variable.literal(0) == storage or not variable.decoration(Decoration.PerPrimitiveEXT):
            continue
        if not (cx.vulkan and _is_used_primitive_id(cx.module, entry, variable)):
            found = storage_name(variable.literal(0))
            wanted = storage_name(storage)
            message = (
                f"the {found} variable {variable} is PerPrimitiveEXT, "
                f"but {entry} allows that only on {wanted} variables"
            )
            cx.report(rule, variable, message, entry=entry)


def _is_used_primitive_id(module: Module, entry: EntryPoint, variable: Instruction) -> bool:
    """Vulkan's rules for built-ins already report the storage class of this one."""
    builtin = variable.decoration(Decoration.BuiltIn)
    is_primitive_id = builtin is not None and builtin.value == BuiltIn.PrimitiveId
    return is_primitive_id and variable in used_globals(module, entry)


def _check_output_arrays(cx: Context, entry: EntryPoint, interface: list[Instruction]) -> None:
    for variable in interface:
        if variable.literal(0) != StorageClass.Output or variable.decoration(Decoration.BuiltIn):
            continue
        held = data_type(variable)
        if held.id and held.opcode != Op.TypeArray:
            message = f"{variable} is {held}, but an output of {entry} must be a sized array"
            cx.report(OUTPUT_NOT_ARRAY, variable, message, entry=entry)


def _check_access(cx: Context, entry: EntryPoint, inst: Instruction) -> None:
    target = inst.ref(0)
    source = inst.ref(1) if inst.opcode == Op.CopyMemory else target
    if inst.opcode != Op.Store and source.type.storage == StorageClass.Output and inst.function:
        output = root_of(cx.module, source)
        related = [*defined_here(output), (inst.function.inst, "in this function")]
        cx.report(
            OUTPUT_READ, inst, f"{entry} reads its write-only output {output}", "", related, entry
        )
    if inst.opcode != Op.Load and target.type.storage == StorageClass.TaskPayloadWorkgroupEXT:
        message = f"{entry} writes to the read-only task payload {root_of(cx.module, target)}"
        cx.report(PAYLOAD_WRITE, inst, message, entry=entry)
