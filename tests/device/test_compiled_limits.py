"""Each limit that GLSL can reach, at its value and one past it, on what glslang makes."""

# ruff: noqa: E501

from pathlib import Path

import pytest

from spvguard.device.profiles import ProfileDefinition, resolve_profile
from spvguard.model.settings import Settings
from spvguard.validation.validator import validate
from tests.samples import compile_glsl

EXTENSIONS = (
    "VK_EXT_mesh_shader VK_NV_mesh_shader VK_EXT_transform_feedback VK_KHR_ray_query "
    "VK_KHR_acceleration_structure VK_KHR_cooperative_matrix VK_NV_cooperative_vector"
)
FEATURES = (
    "geometryShader tessellationShader shaderClipDistance shaderCullDistance meshShader taskShader "
    "transformFeedback geometryStreams fragmentStoresAndAtomics shaderImageGatherExtended rayQuery "
    "accelerationStructure cooperativeMatrix cooperativeVector shaderFloat16 vulkanMemoryModel "
    "maintenance4"
)

EXT = "#extension GL_{} : require\n".format
TASK = EXT("EXT_mesh_shader")
MESH = TASK + "layout(triangles, max_vertices = 32, max_primitives = 1) out;"
GEOMETRY = "layout(points) in; layout(points, max_vertices = 1) out;"
PAYLOAD = "taskPayloadSharedEXT uint payload[{}];".format
LAUNCH = "EmitMeshTasksEXT(1, 1, 1);"
SHARED = "shared uint tile[$];"
TEXTURE = "layout(binding = 0) uniform sampler2D colors;"
INPUT = "layout(location = $) in vec4 value{};".format
OUTPUT = "layout(location = $) out vec4 value{};".format
BLOCK = "{} gl_PerVertex {{ vec4 gl_Position; }} {};".format
PATCH = "layout(vertices = 3) out;"
XFB = "layout(location = {0}, xfb_buffer = {0}, xfb_offset = {1}) out float captured{0};".format


def row(vuid, stage, limit, value, at, declarations, body="", step=1):
    """With the limit at `value`, `$` may be `at`, but not one step more."""
    source = f"#version 460\n{declarations}\nvoid main() {{ {body} }}\n"
    return pytest.param(vuid, stage, {limit: value}, source, at, step, id=f"{limit}-{vuid}")


def workgroup_rows(first, stage, word, head):
    for axis, name in enumerate("xyz"):
        size = f"{head}layout(local_size_{name} = $) in;"
        yield row(f"0{first + axis}", stage, f"max{word}WorkGroupSize", [8, 7, 6], 8 - axis, size)
    size = f"{head}layout(local_size_x = $, local_size_y = 2) in;"
    yield row(f"0{first + 3}", stage, f"max{word}WorkGroupInvocations", 20, 10, size)


def descriptor_row(vuid, kind, declaration, body, head=""):
    declarations = f"{head}layout(binding = 0{declaration} all[$];"
    return row(vuid, "frag", f"maxPerStageDescriptor{kind}", 3, 3, declarations, body)


ROWS = [
    *workgroup_rows(6429, "comp", "Compute", ""),
    *workgroup_rows(7291, "task", "Task", TASK),
    *workgroup_rows(7295, "mesh", "Mesh", MESH),
    row("06530", "comp", "maxComputeSharedMemorySize", 1024, 256, SHARED, "tile[0] = 1;"),
    row("06530", "comp", "maxComputeSharedMemorySize", 1024, 63, "shared bool b; shared vec3 v[$];", "b = true; v[0].x = 1;"),
    row("08759", "task", "maxTaskSharedMemorySize", 1024, 256, TASK + SHARED, "tile[0] = 1;"),
    row("08754", "mesh", "maxMeshSharedMemorySize", 1024, 256, MESH + SHARED, "tile[0] = 1;"),
    row("08758", "task", "maxTaskPayloadSize", 64, 16, TASK + PAYLOAD("$"), "payload[0] = 1;" + LAUNCH),
    row("08760", "task", "maxTaskPayloadAndSharedMemorySize", 64, 12, TASK + PAYLOAD(4) + SHARED, "tile[0] = 1; payload[0] = tile[0];" + LAUNCH),
    row("08755", "mesh", "maxMeshPayloadAndSharedMemorySize", 64, 12, MESH + PAYLOAD(4) + SHARED, "tile[0] = payload[0];"),
    row("08756", "mesh", "maxMeshOutputMemorySize", 2048, 3, MESH + "layout(location = 0) out vec4 v[][$];", "SetMeshOutputsEXT(1, 0); gl_MeshVerticesEXT[0].gl_Position = vec4(0);"),
    row("08757", "mesh", "maxMeshPayloadAndOutputMemorySize", 576, 16, MESH + PAYLOAD("$"), "SetMeshOutputsEXT(1, 0); gl_MeshVerticesEXT[0].gl_Position = vec4(payload[0]);"),
    row("07115", "mesh", "maxMeshOutputVertices", 64, 64, MESH.replace("32", "$")),
    row("07116", "mesh", "maxMeshOutputPrimitives", 64, 64, MESH.replace("= 1", "= $")),
    row("07113", "mesh", "maxMeshOutputVertices", 64, 64, MESH.replace("32", "$").replace("EXT", "NV")),
    row("07114", "mesh", "maxMeshOutputPrimitives", 64, 64, MESH.replace("= 1", "= $").replace("EXT", "NV")),
    row("07299", "task", "maxMeshWorkGroupCount", [9, 8, 7], 9, TASK, "EmitMeshTasksEXT($, 1, 1);"),
    row("07300", "task", "maxMeshWorkGroupCount", [9, 8, 7], 8, TASK, "EmitMeshTasksEXT(1, $, 1);"),
    row("07301", "task", "maxMeshWorkGroupCount", [9, 8, 7], 7, TASK, "EmitMeshTasksEXT(1, 1, $);"),
    row("07302", "task", "maxMeshWorkGroupTotalCount", 20, 10, TASK, "EmitMeshTasksEXT($, 2, 1);"),
    row("06272", "vert", "maxVertexInputAttributes", 16, 15, INPUT("")),
    row("06272", "vert", "maxVertexOutputComponents", 64, 15, OUTPUT("")),
    row("06272", "tesc", "maxTessellationControlPerVertexInputComponents", 64, 15, PATCH + INPUT("[]")),
    row("06272", "tesc", "maxTessellationControlPerVertexOutputComponents", 64, 15, PATCH + OUTPUT("[]")),
    row("06272", "tese", "maxTessellationEvaluationInputComponents", 64, 15, "layout(quads) in;" + INPUT("[]")),
    row("06272", "tese", "maxTessellationEvaluationOutputComponents", 64, 15, "layout(quads) in;" + OUTPUT("")),
    row("06272", "tesc", "maxTessellationControlPerVertexInputComponents", 64, 14, PATCH + BLOCK("in", "gl_in[]") + INPUT("[]"), "float x = gl_in[gl_InvocationID + gl_PrimitiveID + gl_PatchVerticesIn].gl_Position.x;"),
    row("06272", "tesc", "maxTessellationControlPerVertexOutputComponents", 64, 14, PATCH + BLOCK("out", "gl_out[]") + OUTPUT("[]"), "gl_out[gl_InvocationID].gl_Position.x = gl_TessLevelOuter[0] = gl_TessLevelInner[0] = 1;"),
    row("06272", "tesc", "maxTessellationControlPerVertexOutputComponents", 64, 15, PATCH + BLOCK("out", "gl_out[]") + "layout(location = $) patch out vec4 value;", "gl_out[gl_InvocationID].gl_Position.x = 1;"),
    row("06272", "tese", "maxTessellationEvaluationInputComponents", 64, 14, "layout(quads) in;" + BLOCK("in", "gl_in[]") + INPUT("[]"), "float x = gl_in[gl_PrimitiveID].gl_Position.x + gl_TessCoord.x + gl_TessLevelOuter[0];"),
    row("06272", "frag", "maxFragmentInputComponents", 64, 14, INPUT(""), "float x = gl_FragCoord.x;"),
    row("06272", "geom", "maxGeometryInputComponents", 64, 15, GEOMETRY + INPUT("[]")),
    row("06272", "geom", "maxGeometryOutputComponents", 64, 15, GEOMETRY + OUTPUT("")),
    row("06272", "frag", "maxFragmentInputComponents", 64, 14, INPUT("[2]")),
    row("06272", "frag", "maxFragmentOutputAttachments", 4, 3, OUTPUT("")),
    row("06272", "mesh", "maxMeshOutputComponents", 64, 15, MESH + OUTPUT("[]")),
    row("00713", "tesc", "maxTessellationPatchSize", 16, 16, "layout(vertices = $) out;"),
    row("00714", "geom", "maxGeometryOutputVertices", 64, 64, GEOMETRY.replace("1", "$")),
    row("00715", "geom", "maxGeometryShaderInvocations", 8, 8, GEOMETRY + "layout(invocations = $) in;"),
    row("00708", "vert", "maxClipDistances", 4, 4, "out float gl_ClipDistance[$];", "gl_ClipDistance[0] = 0;"),
    row("00709", "vert", "maxCullDistances", 4, 4, "out float gl_CullDistance[$];", "gl_CullDistance[0] = 0;"),
    row("00710", "vert", "maxCombinedClipAndCullDistances", 5, 3, "out float gl_ClipDistance[2]; out float gl_CullDistance[$];", "gl_ClipDistance[0] = gl_CullDistance[0] = 0;"),
    row("06435", "frag", "minTexelOffset", -4, -4, TEXTURE, "textureOffset(colors, vec2(0), ivec2(0, $));", -1),
    row("06436", "frag", "maxTexelOffset", 3, 3, TEXTURE, "texelFetchOffset(colors, ivec2(0), 0, ivec2($, 0));"),
    row("06376", "frag", "minTexelGatherOffset", -4, -4, TEXTURE, "textureGatherOffset(colors, vec2(0), ivec2($));", -1),
    row("06377", "frag", "maxTexelGatherOffset", 3, 3, TEXTURE, "textureGatherOffsets(colors, vec2(0), ivec2[](ivec2(0), ivec2(0), ivec2(0), ivec2(0, $)));"),
    row("06308", "vert", "maxTransformFeedbackBufferDataSize", 32, 28, XFB(0, "$"), step=4),
    row("06309", "vert", "maxTransformFeedbackStreamDataSize", 32, 12, XFB(0, 12) + XFB(1, "$"), step=4),
    row("06313", "vert", "maxTransformFeedbackBufferDataStride", 32, 32, XFB(0, 0) + "layout(xfb_stride = $) out;", step=4),
    row("06310", "geom", "maxTransformFeedbackStreams", 2, 1, GEOMETRY + "layout(location = 0, stream = 1) out float f;", "gl_Position = vec4(f = 1); EmitStreamVertex($);"),
    row("06312", "geom", "maxTransformFeedbackStreams", 2, 1, GEOMETRY + "layout(location = 0, stream = $) out float f;", "gl_Position = vec4(f = 1); EmitStreamVertex(0);"),
    row("00298", "comp", "maxPushConstantsSize", 128, 32, "layout(push_constant) uniform P { float f[$]; };", "float x = f[0];"),
    row("00286", "frag", "maxBoundDescriptorSets", 4, 3, TEXTURE.replace("0", "0, set = $"), "textureSize(colors, 0);"),
    row("06428", "frag", "maxFragmentCombinedOutputResources", 3, 2, "layout(binding = 0) buffer B { float f; }; layout(location = 0) out float o[$];", "o[0] = f = 1;"),
    descriptor_row("03016", "Samplers", ") uniform sampler2D", "textureSize(all[0], 0);"),
    descriptor_row("06939", "SampledImages", ") uniform sampler2D", "textureSize(all[0], 0);"),
    descriptor_row("03017", "UniformBuffers", ") uniform B { float f; }", "float x = all[0].f;"),
    descriptor_row("03018", "StorageBuffers", ") readonly buffer B { float f; }", "float x = all[0].f;"),
    descriptor_row("03020", "StorageImages", ", r32f) readonly uniform image2D", "imageSize(all[0]);"),
    descriptor_row("03021", "InputAttachments", ", input_attachment_index = 0) uniform subpassInput", "subpassLoad(all[0]);"),
    descriptor_row("03571", "AccelerationStructures", ") uniform accelerationStructureEXT", "rayQueryEXT q; rayQueryInitializeEXT(q, all[0], 0, 1, vec3(0), 0, vec3(1), 1);", EXT("EXT_ray_query")),
    row("10094", "comp", "maxCooperativeVectorComponents", 64, 64, EXT("NV_cooperative_vector"), "coopvecNV<float, $> v; v[0] = 1;"),
]  # fmt: skip


@pytest.mark.parametrize(("vuid", "stage", "limits", "source", "at", "step"), ROWS)
def test_at_the_limit_and_past_it(tmp_path, vuid, stage, limits, source, at, step):
    definition = ProfileDefinition(
        Path(), "1.3", extensions=EXTENSIONS.split(), features=FEATURES.split(), limits=limits
    )
    settings = Settings(
        profiles=(resolve_profile("it", {"it": definition}, Path(), Path.read_text),)
    )

    def findings(number):
        glsl, binary = tmp_path / f"shader.{stage}", tmp_path / "shader.spv"
        glsl.write_text(source.replace("$", str(number)))
        compile_glsl(glsl, binary, "--target-env", "vulkan1.2")
        return [
            (diagnostic.vuid or diagnostic.rule)[-5:]
            for diagnostic in validate(binary.read_bytes(), settings)
        ]

    assert findings(at) == []
    assert findings(at + step) == [vuid]
