"""The locations and built-ins of stage inputs and outputs."""

from typing import Final

from spvguard.analysis.interface.builtins import BuiltInVariable, declared_builtins, named
from spvguard.analysis.interface.interfaces import (
    COMPONENTS,
    InterfaceVariable,
    Slot,
    has_decoration,
    interface_of,
    is_arrayed,
)
from spvguard.analysis.types.arrays import lengths_of
from spvguard.engine.registry import checks_device
from spvguard.rules.device.needs import FEATURES, LIMITS, Needs
from spvguard.rules.device.requirements import Within
from spvguard.spirv import stages
from spvguard.spirv.enums import (
    BuiltIn,
    Capability,
    Decoration,
    ExecutionMode,
    ExecutionModel,
    StorageClass,
)
from spvguard.spirv.module import EntryPoint, Module

LOCATIONS: Final = LIMITS.rule(
    "device-locations",
    "Inputs and outputs end within the locations that the device has for their stage. Where the "
    "limit counts components, a location is four of them, and the built-ins that the stage "
    "declares count too; in a tessellation stage, only the per-vertex ones.",
    "06272",
)
CLIP_DISTANCES: Final = LIMITS.rule(
    "device-clip-cull-distances",
    "Clip distances, cull distances and their sum each have a limit.",
    "00708",
)
COMBINED_DISTANCES: Final = CLIP_DISTANCES.tagged("00710")
SAMPLE_MASK: Final = LIMITS.rule(
    "device-sample-mask", "A sample mask has at most maxSampleMaskWords elements.", "00711"
)
FULLY_COVERED: Final = FEATURES.rule(
    "device-fully-covered",
    "FullyCoveredEXT with post-depth coverage needs conservativeRasterizationPostDepthCoverage.",
    "04235",
)
MESH_SHADING_RATE: Final = FEATURES.rule(
    "device-mesh-shading-rate",
    "A mesh shader sets a primitive's shading rate only with "
    "primitiveFragmentShadingRateMeshShader.",
    "12275",
)

PRIMITIVE_INDICES: Final = (
    BuiltIn.PrimitivePointIndicesEXT,
    BuiltIn.PrimitiveLineIndicesEXT,
    BuiltIn.PrimitiveTriangleIndicesEXT,
)

#: The limits of the tessellation stages are on per-vertex data; those of other stages are on all.
_PER_VERTEX: Final = named("Position PointSize ClipDistance CullDistance Layer ViewportIndex")
#: For inputs and for outputs.
_LOCATION_LIMITS: Final = {
    ExecutionModel.Vertex: ("maxVertexInputAttributes", "maxVertexOutputComponents"),
    ExecutionModel.TessellationControl: (
        "maxTessellationControlPerVertexInputComponents",
        "maxTessellationControlPerVertexOutputComponents",
    ),
    ExecutionModel.TessellationEvaluation: (
        "maxTessellationEvaluationInputComponents",
        "maxTessellationEvaluationOutputComponents",
    ),
    ExecutionModel.Geometry: ("maxGeometryInputComponents", "maxGeometryOutputComponents"),
    ExecutionModel.Fragment: ("maxFragmentInputComponents", "maxFragmentOutputAttachments"),
    ExecutionModel.MeshEXT: ("", "maxMeshOutputComponents"),
}
#: glslang declares both distances in every gl_PerVertex, but their capabilities only when used.
_ARRAY_LIMITS: Final = {
    BuiltIn.ClipDistance: (CLIP_DISTANCES, "maxClipDistances", Capability.ClipDistance),
    BuiltIn.CullDistance: (
        CLIP_DISTANCES.tagged("00709"),
        "maxCullDistances",
        Capability.CullDistance,
    ),
    BuiltIn.SampleMask: (SAMPLE_MASK, "maxSampleMaskWords", Capability.Shader),
}


@checks_device()
def stage_interfaces(needs: Needs, module: Module) -> None:
    for entry in needs.entries:
        builtins = declared_builtins(module, entry)
        if entry.model in _LOCATION_LIMITS:
            inputs, outputs = interface_of(module, entry)
            input_limit, output_limit = _LOCATION_LIMITS[entry.model]
            for key, variables, storage in (
                (input_limit, inputs, StorageClass.Input),
                (output_limit, outputs, StorageClass.Output),
            ):
                beside = [builtin for builtin in builtins if builtin.storage == storage]
                _locations(needs, entry, key, variables, beside)
        _arrays(needs, entry, builtins)
        for builtin in builtins:
            _features(needs, entry, builtin)


def _locations(
    needs: Needs,
    entry: EntryPoint,
    key: str,
    variables: list[InterfaceVariable],
    builtins: list[BuiltInVariable],
) -> None:
    slots = [(variable, slot) for variable in variables for slot in variable.slots]
    if not (key and slots):
        return
    holder, slot = max(slots, key=_end)
    what, amount = _reach(holder, slot), slot.locations[-1] + 1
    if key.endswith("Components"):
        amount *= COMPONENTS
        # Per-patch variables need a location within the limit, but take no room from a vertex.
        slots = [pair for pair in slots if not has_decoration(pair[0].variable, Decoration.Patch)]
        if slots:
            last = max(slots, key=_end)
            of_builtins = sum([_components(needs.module, entry, builtin) for builtin in builtins])
            location, components = _end(last)
            together = COMPONENTS * location + components + of_builtins
            if together > amount:
                holder, amount = last[0], together
                what = f"{_reach(*last)} and built-ins take {of_builtins} more components"
    needs.within(LOCATIONS, holder.variable, what, Within(key, amount), entry)


def _end(placed: tuple[InterfaceVariable, Slot]) -> tuple[int, int]:
    _, slot = placed
    return slot.locations[-1], slot.components.stop


def _reach(holder: InterfaceVariable, slot: Slot) -> str:
    return f"{holder.label(slot.member)} reaches location {slot.locations[-1]}"


def _components(module: Module, entry: EntryPoint, builtin: BuiltInVariable) -> int:
    """How many components a built-in takes for one vertex or primitive."""
    if builtin.kind in PRIMITIVE_INDICES:
        return 0
    if entry.model in stages.TESSELLATION and builtin.kind not in _PER_VERTEX:
        return 0
    type = builtin.type
    if builtin.member is None and type.is_array and is_arrayed(entry.model, builtin.variable):
        type = type.element
    return lengths_of(module, type).total * type.without_arrays.count


def _arrays(needs: Needs, entry: EntryPoint, builtins: list[BuiltInVariable]) -> None:
    module = needs.module
    by_side: dict[int, dict[int, tuple[int, BuiltInVariable]]] = {}
    for builtin in builtins:
        if builtin.kind in _ARRAY_LIMITS:
            rule, key, capability = _ARRAY_LIMITS[builtin.kind]
            if module.has(capability) and (length := innermost_length(module, builtin)):
                what = f"{builtin} has {length} elements"
                needs.within(rule, builtin.variable, what, Within(key, length), entry)
                by_side.setdefault(builtin.storage, {})[builtin.kind] = length, builtin
    for side in by_side.values():
        if BuiltIn.ClipDistance in side and BuiltIn.CullDistance in side:
            (clips, _), (culls, builtin) = side[BuiltIn.ClipDistance], side[BuiltIn.CullDistance]
            what = f"{entry} has {clips} clip and {culls} cull distances"
            limit = Within("maxCombinedClipAndCullDistances", clips + culls)
            needs.within(COMBINED_DISTANCES, builtin.variable, what, limit, entry)


def innermost_length(module: Module, builtin: BuiltInVariable) -> int:
    return lengths_of(module, builtin.type).innermost


def _features(needs: Needs, entry: EntryPoint, builtin: BuiltInVariable) -> None:
    if builtin.kind == BuiltIn.FullyCoveredEXT and ExecutionMode.PostDepthCoverage in entry.modes:
        what = f"{builtin}, under the PostDepthCoverage mode,"
        option = "conservativeRasterizationPostDepthCoverage="
        needs.any_of(FULLY_COVERED, builtin.variable, what, option, entry)
    elif (
        builtin.kind == BuiltIn.PrimitiveShadingRateKHR
        and entry.model == ExecutionModel.MeshEXT
        and needs.module.has(Capability.FragmentShadingRateKHR)
    ):
        feature = "primitiveFragmentShadingRateMeshShader"
        needs.any_of(MESH_SHADING_RATE, builtin.variable, f"{builtin} of {entry}", feature, entry)


def count_locations(spans: list[range]) -> int:
    """How many locations these runs occupy; variables may share one, component by component."""
    total = end = 0
    for span in sorted(spans, key=lambda span: span.start):
        total += max(0, span[-1] + 1 - max(end, span.start))
        end = max(end, span[-1] + 1)
    return total
