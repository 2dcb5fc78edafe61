"""Every built-in in every stage, from facts that are stated here apart from the product's table.

The facts go by stage and by type, where the table goes by built-in. A regular built-in's VUIDs
are read from the specification's list, which numbers its stage, storage class and type in turn.
"""

from typing import NamedTuple

from spvguard.engine.tables.vuids import VUIDS
from spvguard.spirv import grammar
from tests.rules.shorthand import MODES

VERTEX = "Position PointSize ClipDistance CullDistance "
LAYERS = "Layer ViewportIndex "
PER_VIEW = "PositionPerViewNV ViewportMaskPerViewNV "
LEVELS = "TessLevelInner TessLevelOuter "
TILE = "TileOffsetQCOM TileDimensionQCOM TileApronSizeQCOM "
GROUP = (
    "GlobalInvocationId LocalInvocationId LocalInvocationIndex WorkgroupId NumSubgroups SubgroupId "
)
LAUNCH = "LaunchIdKHR LaunchSizeKHR "
RAY = LAUNCH + (
    "WorldRayOriginKHR WorldRayDirectionKHR RayTminKHR RayTmaxKHR IncomingRayFlagsKHR CullMaskKHR "
    "CurrentRayTimeNV "
)
OBJECT = RAY + (
    "ObjectRayOriginKHR ObjectRayDirectionKHR ObjectToWorldKHR WorldToObjectKHR InstanceId "
    "InstanceCustomIndexKHR RayGeometryIndexKHR PrimitiveId "
)
HIT = OBJECT + (
    "HitKindKHR HitTNV HitTriangleVertexPositionsKHR HitIsSphereNV HitIsLSSNV HitSpherePositionNV "
    "HitSphereRadiusNV HitLSSPositionsNV HitLSSRadiiNV ClusterIDNV"
)
EVERYWHERE = (
    "DeviceIndex SubgroupSize SubgroupLocalInvocationId SubgroupEqMask SubgroupGeMask "
    "SubgroupGtMask SubgroupLeMask SubgroupLtMask SMCountNV SMIDNV WarpIDNV WarpsPerSMNV "
    "CoreCountARM CoreIDARM CoreMaxIDARM WarpIDARM WarpMaxIDARM ShaderIndexAMDX"
)

#: Inputs, then outputs.
STAGES = {
    "Vertex": (
        "VertexIndex InstanceIndex BaseVertex BaseInstance DrawIndex ViewIndex",
        VERTEX + LAYERS + PER_VIEW + "PrimitiveShadingRateKHR ViewportMaskNV",
    ),
    "TessellationControl": (
        VERTEX + "PositionPerViewNV InvocationId PatchVertices PrimitiveId ViewIndex",
        VERTEX + LEVELS + PER_VIEW,
    ),
    "TessellationEvaluation": (
        VERTEX + LEVELS + "PositionPerViewNV TessCoord PatchVertices PrimitiveId ViewIndex",
        VERTEX + LAYERS + PER_VIEW + "ViewportMaskNV",
    ),
    "Geometry": (
        VERTEX + "PositionPerViewNV InvocationId PrimitiveId ViewIndex",
        VERTEX + LAYERS + PER_VIEW + "PrimitiveId PrimitiveShadingRateKHR ViewportMaskNV",
    ),
    "Fragment": (
        LAYERS + TILE + "FragCoord FrontFacing PointCoord SampleId SamplePosition SampleMask "
        "HelperInvocation ClipDistance CullDistance PrimitiveId ViewIndex ShadingRateKHR "
        "FullyCoveredEXT FragSizeEXT FragInvocationCountEXT FragmentSizeNV InvocationsPerPixelNV "
        "BaryCoordKHR BaryCoordNoPerspKHR BaryCoordNoPerspAMD BaryCoordNoPerspCentroidAMD "
        "BaryCoordNoPerspSampleAMD BaryCoordSmoothAMD BaryCoordSmoothCentroidAMD "
        "BaryCoordSmoothSampleAMD BaryCoordPullModelAMD",
        "FragDepth FragStencilRefEXT SampleMask",
    ),
    "GLCompute": (GROUP + TILE + "NumWorkgroups " + EVERYWHERE, ""),
    "RayGenerationKHR": (LAUNCH, ""),
    "CallableKHR": (LAUNCH, ""),
    "MissKHR": (RAY, ""),
    "IntersectionKHR": (OBJECT, ""),
    "AnyHitKHR": (HIT, ""),
    "ClosestHitKHR": (HIT, ""),
    "TaskEXT": (GROUP + "NumWorkgroups DrawIndex", ""),
    "MeshEXT": (
        GROUP + "NumWorkgroups DrawIndex ViewIndex",
        VERTEX + LAYERS + "PrimitiveId PrimitiveShadingRateKHR CullPrimitiveEXT "
        "PrimitivePointIndicesEXT PrimitiveLineIndicesEXT PrimitiveTriangleIndicesEXT",
    ),
    "TaskNV": (GROUP + "DrawIndex MeshViewCountNV MeshViewIndicesNV", "TaskCountNV"),
    "MeshNV": (
        GROUP + "DrawIndex MeshViewCountNV MeshViewIndicesNV",
        VERTEX + LAYERS + PER_VIEW + "PrimitiveId PrimitiveShadingRateKHR ViewportMaskNV "
        "PrimitiveCountNV PrimitiveIndicesNV LayerPerViewNV ClipDistancePerViewNV "
        "CullDistancePerViewNV",
    ),
}

#: All others are i32.
TYPES = {
    "bool": "FrontFacing HelperInvocation FullyCoveredEXT CullPrimitiveEXT HitIsSphereNV "
    "HitIsLSSNV",
    "f32": "PointSize FragDepth RayTminKHR RayTmaxKHR HitTNV CurrentRayTimeNV HitSphereRadiusNV",
    "v2f32": "PointCoord SamplePosition BaryCoordNoPerspAMD BaryCoordNoPerspCentroidAMD "
    "BaryCoordNoPerspSampleAMD BaryCoordSmoothAMD BaryCoordSmoothCentroidAMD "
    "BaryCoordSmoothSampleAMD",
    "v3f32": "TessCoord BaryCoordKHR BaryCoordNoPerspKHR BaryCoordPullModelAMD WorldRayOriginKHR "
    "WorldRayDirectionKHR ObjectRayOriginKHR ObjectRayDirectionKHR HitSpherePositionNV",
    "v4f32": "Position FragCoord",
    "v2u32": "FragSizeEXT FragmentSizeNV TileOffsetQCOM TileApronSizeQCOM",
    "v3u32": LAUNCH + "GlobalInvocationId LocalInvocationId WorkgroupId NumWorkgroups "
    "TileDimensionQCOM",
    "v4u32": "SubgroupEqMask SubgroupGeMask SubgroupGtMask SubgroupLeMask SubgroupLtMask",
    "m4v3f32": "ObjectToWorldKHR WorldToObjectKHR",
    "arr1_u32": "SampleMask ViewportMaskNV ViewportMaskPerViewNV LayerPerViewNV MeshViewIndicesNV "
    "PrimitivePointIndicesEXT",
    "arr3_u32": "PrimitiveIndicesNV",
    "arr1_v2u32": "PrimitiveLineIndicesEXT",
    "arr1_v3u32": "PrimitiveTriangleIndicesEXT",
    "arr2_f32": "ClipDistance CullDistance TessLevelInner HitLSSRadiiNV",
    "arr4_f32": "TessLevelOuter",
    "arr2_v3f32": "HitLSSPositionsNV",
    "arr3_v3f32": "HitTriangleVertexPositionsKHR",
    "arr2_v4f32": "PositionPerViewNV",
    "arr2_arr2_f32": "ClipDistancePerViewNV CullDistancePerViewNV",
}
TYPE_OF = {name: type for type, names in TYPES.items() for name in names.split()}

#: Where the specification has more than three VUIDs: those of the storage class and of the type.
IRREGULAR = {
    "Position": "04320 04321",
    "PointSize": "04316 04317",
    "ClipDistance": "04190 04191",
    "CullDistance": "04199 04200",
    "Layer": "04274 04276",
    "ViewportIndex": "04406 04408",
    "PrimitiveId": "04334 04337",
    "TessLevelInner": "04395 04397",
    "TessLevelOuter": "04391 04393",
    "PositionPerViewNV": "04324 04325",
    "ClipDistancePerViewNV": "04193 04195",
    "CullDistancePerViewNV": "04202 04204",
    "LayerPerViewNV": "04278 04280",
    "PrimitivePointIndicesEXT": "07043 07044",
    "PrimitiveLineIndicesEXT": "07049 07050",
    "PrimitiveTriangleIndicesEXT": "07055 07056",
}
#: The VUID for the opposite direction: as an input, then as an output.
DIRECTIONS = {
    "Position": "04319 -",
    "PointSize": "04315 -",
    "PositionPerViewNV": "04323 -",
    "ClipDistance": "04188 04189",
    "CullDistance": "04197 04198",
    "Layer": "04274 04275",
    "ViewportIndex": "04406 04407",
    "PrimitiveId": "04336 04334",
    "TessLevelInner": "04395 04396",
    "TessLevelOuter": "04391 04392",
}

PER_VERTEX = (VERTEX + PER_VIEW).split()
PER_PRIMITIVE = (LAYERS + "PrimitiveId PrimitiveShadingRateKHR CullPrimitiveEXT").split()
PER_VIEW_ONLY = ["LayerPerViewNV", "ClipDistancePerViewNV", "CullDistancePerViewNV"]
TOPOLOGY = {"PrimitivePointIndicesEXT": "OutputPoints", "PrimitiveLineIndicesEXT": "OutputLinesEXT"}
CAPABILITIES = (
    "Shader Geometry Tessellation MeshShadingEXT MeshShadingNV RayTracingKHR ShaderLayer "
    "ShaderViewportIndex Float64"
)
EXTENSIONS = "SPV_EXT_mesh_shader SPV_NV_mesh_shader SPV_KHR_ray_tracing"


class Shader(NamedTuple):
    """An entry point with a variable of its own."""

    stage: str
    storage: str
    type: str
    at_variable: str = ""
    at_use: str = ""


def type_in(name, stage, storage):
    type = TYPE_OF.get(name, "i32")
    many_vertices = stage in ("TessellationControl", "MeshNV", "MeshEXT") or (
        stage in ("TessellationEvaluation", "Geometry") and storage == "Input"
    )
    if name in PER_VERTEX and many_vertices:
        return f"arr3_{type}"
    in_mesh_array = name in [*PER_PRIMITIVE, *PER_VIEW_ONLY, "ViewportMaskNV"]
    if stage == "MeshNV" and name == "PrimitiveShadingRateKHR":
        return type
    return f"arr1_{type}" if in_mesh_array and stage.startswith("Mesh") else type


def preamble(name):
    builtin = grammar.kind("BuiltIn").enumerants.named(name)
    capabilities = CAPABILITIES.split()
    extensions = [*EXTENSIONS.split(), *builtin.extensions]
    for number in builtin.capabilities:
        capability = grammar.kind("Capability").enumerants[number]
        if capability.name != "Kernel":
            capabilities.append(capability.name)
            extensions += capability.extensions
    if name in ("FragmentSizeNV", "InvocationsPerPixelNV"):
        extensions = [
            extension
            for extension in extensions
            if extension != "SPV_EXT_fragment_invocation_density"
        ]
    return [
        *[f"OpCapability {capability}" for capability in dict.fromkeys(capabilities)],
        *[f'OpExtension "{extension}"' for extension in dict.fromkeys(extensions)],
        "OpMemoryModel Logical GLSL450",
    ]


def modes_of(name, stage):
    modes = MODES.get(stage, [])
    if name == "FragDepth" and stage == "Fragment":
        return [*modes, "DepthReplacing"]
    return [mode.replace("OutputTrianglesEXT", TOPOLOGY.get(name, mode)) for mode in modes]


def decorations_of(name, shader):
    wanted = {
        "Patch": name in LEVELS.split(),
        "PerViewNV": name in PER_VIEW_ONLY,
        "PerPrimitiveEXT": name in PER_PRIMITIVE and shader.stage == "MeshEXT",
        "Flat": shader[:2] == ("Fragment", "Input") and shader.type[-3:] in ("i32", "u32", "f64"),
        "Volatile": name == "RayTmaxKHR" and shader.stage == "IntersectionKHR",
    }
    return [f"BuiltIn {name}", *[line for line, is_wanted in wanted.items() if is_wanted]]


def at_entry_point(name, shader):
    """The VUID that a misplaced built-in also violates at the entry point, if any."""
    if name in TILE.split() and shader.at_use:
        return "10686"
    return ""


def module(name, shaders):
    entries, modes, decorations, variables, functions = [], [], [], [], []
    for n, shader in enumerate(shaders):
        pointer = f"%ptr_{shader.storage}_{shader.type}"
        entry = f'OpEntryPoint {shader.stage} %main{n} "main{n}" %var{n}'
        entries.append(f"{entry} ; expect: {at_entry_point(name, shader)}")
        modes += [f"OpExecutionMode %main{n} {mode}" for mode in modes_of(name, shader.stage)]
        decorations += [
            f"OpDecorate %var{n} {decoration}" for decoration in decorations_of(name, shader)
        ]
        variables.append(
            f"%var{n} = OpVariable {pointer} {shader.storage} ; expect: {shader.at_variable}"
        )
        functions += [
            f"%main{n} = OpFunction %void None %fn %label{n} = OpLabel",
            f"%use{n} = OpCopyObject {pointer} %var{n} ; expect: {shader.at_use}",
            "@end",
        ]
    header = "; case it: --target-env vulkan1.4"
    return "\n".join(
        [header, *preamble(name), *entries, *modes, *decorations, "@types", *variables, *functions]
    )


def vuids_of(name):
    numbers = sorted(n for n, vuid in VUIDS.items() if vuid.startswith(f"VUID-{name}-{name}-"))
    stage = None if name in EVERYWHERE.split() else numbers.pop(0)
    return stage, *(IRREGULAR[name].split() if name in IRREGULAR else numbers[:2])


def in_other_stages(name, places, vuid):
    storage = places[0][1] if all(place[1] == places[0][1] for place in places) else "Input"
    for stage in STAGES:
        has_outputs = stage != "GLCompute" and not stage.endswith("KHR")
        if stage in dict(places) or (storage == "Output" and not has_outputs):
            continue
        type = type_in(name, stage, storage) if stage == "MeshEXT" else TYPE_OF.get(name, "i32")
        tolerated = (name == "ViewIndex" and stage != "GLCompute") or (
            name == "NumWorkgroups" and stage.endswith("NV")
        )
        yield Shader(stage, storage, type, at_use="builtin-unportable" if tolerated else vuid)


def in_other_direction(name, places):
    as_input, as_output = DIRECTIONS[name].split()
    for stage, storage in places:
        other, vuid = ("Output", as_output) if storage == "Input" else ("Input", as_input)
        if stage == "MeshEXT" and name in PER_PRIMITIVE:
            vuid += " 04336"  # PerPrimitiveEXT is for outputs
        if (stage, other) not in places and not stage.endswith("KHR"):
            yield Shader(stage, other, type_in(name, stage, other), at_variable=vuid)


def shaders_of(name, places):
    stage_vuid, storage_vuid, type_vuid = vuids_of(name)
    valid = [Shader(stage, storage, type_in(name, stage, storage)) for stage, storage in places]
    groups = {"valid": valid}
    if stage_vuid:
        groups["stage"] = list(in_other_stages(name, places, stage_vuid))
    groups["storage"] = [valid[0]._replace(storage="Private", at_variable=storage_vuid)]
    if name == "CullPrimitiveEXT":
        groups["storage"] = [valid[0]._replace(storage="Private", at_variable="07035 04336")]
    if name in DIRECTIONS:
        groups["direction"] = list(in_other_direction(name, places))
    if type_vuid != "-":
        groups["type"] = [valid[0]._replace(type=near_miss(valid[0].type), at_variable=type_vuid)]
    if name == "FragStencilRefEXT":
        groups["type"] = [valid[0]._replace(type="f32", at_variable=type_vuid)]
    return groups


def near_miss(type):
    """The same shape with another scalar type."""
    return type.replace("bool", "u32") if "bool" in type else f"{type[:-3]}f64"


def all_files():
    places = {}
    for stage, lists in STAGES.items():
        for storage, names in zip(("Input", "Output"), lists, strict=True):
            for name in names.split():
                places.setdefault(name, []).append((stage, storage))
    files = {}
    for name, its_places in places.items():
        for label, shaders in shaders_of(name, its_places).items():
            # The two families of mesh shaders cannot share a module.
            nv = [shader for shader in shaders if shader.stage.endswith("NV")]
            others = [shader for shader in shaders if shader not in nv]
            for suffix, family in (("", others), ("-nv", nv)):
                if family:
                    files[f"{name}-{label}{suffix}"] = module(name, family)
    return files


FILES = all_files()
