"""The locations and built-ins of stage inputs and outputs."""

from typing import Final

from spvguard.analysis.arrays import lengths_of
from spvguard.analysis.builtins import BuiltInVariable, declared_builtins
from spvguard.analysis.interfaces import COMPONENTS, InterfaceVariable, interface_of
from spvguard.rules.device.demands import Within
from spvguard.rules.device.needs import FEATURES, LIMITS, Needs
from spvguard.spirv.enums import BuiltIn, Capability, ExecutionMode, ExecutionModel
from spvguard.spirv.module import EntryPoint, Module

LOCATIONS: Final = LIMITS.rule(
    "device-locations",
    "Inputs and outputs end within the locations that the device has for their stage. Where the "
    "limit counts components, a location is four of them.",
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
    "FullyCoveredEXT goes with post-depth coverage only on a device that says it can.",
    "04235",
)
MESH_SHADING_RATE: Final = FEATURES.rule(
    "device-mesh-shading-rate",
    "A mesh shader sets a primitive's shading rate only with "
    "primitiveFragmentShadingRateMeshShader.",
    "12275",
)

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


def collect(needs: Needs) -> None:
    for entry in needs.entries:
        if entry.model in _LOCATION_LIMITS:
            sides = interface_of(needs.module, entry)
            for key, side in zip(_LOCATION_LIMITS[entry.model], sides, strict=True):
                _locations(needs, entry, key, side)
        builtins = declared_builtins(needs.module, entry)
        _arrays(needs, entry, builtins)
        for builtin in builtins:
            _features(needs, entry, builtin)


def _locations(needs: Needs, entry: EntryPoint, key: str, side: list[InterfaceVariable]) -> None:
    ends = {slot.locations[-1]: (each, slot) for each in side for slot in each.slots}
    if key and ends:
        last = max(ends)
        holder, slot = ends[last]
        what = f"{holder.label(slot.member)} reaches location {last}"
        amount = (last + 1) * (COMPONENTS if key.endswith("Components") else 1)
        needs.within(LOCATIONS, holder.variable, what, Within(key, amount), entry)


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
            demand = Within("maxCombinedClipAndCullDistances", clips + culls)
            needs.within(COMBINED_DISTANCES, builtin.variable, what, demand, entry)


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


def covered(spans: list[range]) -> int:
    """How many locations these runs occupy; variables may share one, component by component."""
    total = end = 0
    for span in sorted(spans, key=lambda each: each.start):
        total += max(0, span[-1] + 1 - max(end, span.start))
        end = max(end, span[-1] + 1)
    return total
