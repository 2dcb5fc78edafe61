"""Each restricted storage class, in a stage that may use it and in one that may not."""

TEMPLATE = """
; case good bad: --target-env vulkan1.3
OpCapability Shader
OpCapability RayTracingKHR
OpCapability MeshShadingEXT
OpCapability TileImageColorReadAccessEXT
OpExtension "SPV_KHR_ray_tracing"
OpExtension "SPV_EXT_mesh_shader"
OpExtension "SPV_EXT_shader_tile_image"
OpMemoryModel Logical GLSL450
[good] @entry {good} %variable
[bad] @entry {bad} %variable
{decorations}
@types
%data = {data}
@types
%variable = OpVariable %ptr_{storage}_data {storage}
@main
{use} ; expect[bad]: {finding}
@end
"""

LOCATION = "OpDecorate %variable Location 0"


def case(storage, good, bad, finding, **changes):
    parts = {"decorations": "", "data": "OpTypeStruct %f32", "use": "%v = OpLoad %data %variable"}
    return TEMPLATE.format(storage=storage, good=good, bad=bad, finding=finding, **parts | changes)


FILES = {
    "payload": case("RayPayloadKHR", "RayGenerationKHR", "AnyHitKHR", "04698"),
    "incoming_payload": case("IncomingRayPayloadKHR", "MissKHR", "RayGenerationKHR", "04699"),
    "hit_attribute": case("HitAttributeKHR", "AnyHitKHR", "MissKHR", "04701"),
    "hit_attribute_written": case(
        "HitAttributeKHR",
        "IntersectionKHR",
        "AnyHitKHR",
        "04703",
        use="OpStore %variable %null_data",
    ),
    "callable": case("CallableDataKHR", "CallableKHR", "IntersectionKHR", "04704"),
    "incoming_callable": case("IncomingCallableDataKHR", "CallableKHR", "MissKHR", "04705"),
    "record": case(
        "ShaderRecordBufferKHR",
        "MissKHR",
        "Vertex",
        "07119",
        decorations="OpDecorate %data Block OpMemberDecorate %data 0 Offset 0",
    ),
    "task_payload": case("TaskPayloadWorkgroupEXT", "MeshEXT", "GLCompute", "storage-class-stage"),
    "output": case("Output", "Vertex", "GLCompute", "04644", decorations=LOCATION),
    "workgroup": case("Workgroup", "GLCompute", "Fragment", "04645"),
    "tile_image": case(
        "TileImageEXT",
        "Fragment",
        "Vertex",
        "08720",
        decorations=LOCATION,
        data="OpTypeImage %f32 TileImageDataEXT 0 0 0 2 Unknown",
    ),
}
