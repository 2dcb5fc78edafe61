"""Hazards of the geometry, mesh and ray tracing stages, and what messages say."""

import pytest

from spvguard.model.settings import Settings
from spvguard.validation.validator import validate
from tests.rules.hazards.compiling import compiled, findings_in

GEOMETRY = """#version 450
layout(triangles) in;
layout(triangle_strip, max_vertices = 6) out;
layout(location = 0) out vec2 uv;
layout(location = 1) flat out int face;
#define PLACE gl_Position = gl_in[0].gl_Position
void main() { %s }
"""
HIT = """#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform sampler2D images[];
layout(location = 0) rayPayloadInEXT vec4 light;
void main() { %s }
"""
MESH = """#version 460
#extension GL_EXT_mesh_shader : require
layout(points, max_vertices = 1, max_primitives = 1) out;
void main() { %s gl_MeshVerticesEXT[0].gl_Position = vec4(1.0); }
"""
NV_POINTS = """#version 460
#extension GL_NV_mesh_shader : require
layout(points, max_vertices = 1, max_primitives = 1) out;
void main() { gl_MeshVerticesNV[0].gl_Position = vec4(1.0); %s }
"""


@pytest.mark.parametrize("flag", ["-O0", "-O"])
@pytest.mark.parametrize(
    ("body", "output"),
    [
        ("uv = vec2(1); PLACE; EmitVertex(); PLACE; EmitVertex();", "%"),
        ("gl_Layer = 1; for (int v = 0; v < 3; v++) { PLACE; EmitVertex(); }", "Layer"),
        ("for (int v = 0; v < 3; v++) { gl_Layer = 1; PLACE; EmitVertex(); }", None),
        ("face = 1; for (int v = 0; v < 3; v++) { PLACE; EmitVertex(); }", None),
    ],
)
def test_outputs_are_written_again_after_each_vertex(body, output, flag, tmp_path):
    found = validate(compiled(tmp_path, "a.geom", GEOMETRY % body, flag), Settings())
    assert [f"without writing {output}" in finding.message for finding in found] == [True] * bool(
        output
    )


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("light = textureLod(images[gl_InstanceID], vec2(0), 0);", "descriptor-nonuniform"),
        ("vec4 sum; sum += gl_HitTEXT; light = sum;", "read-uninitialized"),
    ],
)
def test_hit_shaders(body, rule, tmp_path):
    assert [finding.rule for finding in findings_in(tmp_path, "a.rchit", HIT % body)] == [rule]


def test_a_mesh_shader_that_writes_outputs_sets_its_counts(tmp_path):
    [finding] = validate(compiled(tmp_path, "a.mesh", MESH % ""), Settings())
    assert finding.rule == "mesh-written-early"
    assert "never sets its output counts" in finding.message
    assert not validate(compiled(tmp_path, "a.mesh", MESH % "SetMeshOutputsEXT(1, 1);"), Settings())


@pytest.mark.parametrize(
    ("body", "is_reported"),
    [
        ("gl_PrimitiveCountNV = 1;", True),
        ("gl_PrimitiveCountNV = 0;", False),
        ("gl_PrimitiveCountNV = 1; gl_MeshVerticesNV[0].gl_PointSize = 1.0;", False),
    ],
)
def test_points_of_an_nv_mesh_shader_have_a_size(body, is_reported, project, cli, tmp_path):
    project({"m.spv": compiled(tmp_path, "a.mesh", NV_POINTS % body)})
    report = cli("check", "m.spv", "--profile", "vulkan1.2", "--format", "concise").out
    assert ("09218" in report) == is_reported


def test_an_out_parameter_is_named(tmp_path):
    text = """#version 450
    layout(location = 0) out vec4 color;
    void shade(out vec4 result) { result.rgb = gl_FragCoord.xyz; }
    void main() { vec4 c; shade(c); color = c; }"""
    [finding] = findings_in(tmp_path, "a.frag", text)
    assert finding.message.startswith("the out parameter %result.w of %shade is read")
    assert "inout" in finding.help


def test_maintenance8_defines_the_signed_remainder(project, cli, tmp_path):
    text = """#version 450
    layout(binding = 0) buffer Data { int previous; };
    void main() { previous = (int(gl_GlobalInvocationID.x) - 1) % 8; }"""
    config = """profiles = ["vulkan1.2", "new"]
    [profile.new]
    extends = ["vulkan1.2"]
    extensions = ["VK_KHR_maintenance8"]
    features = ["maintenance8"]"""
    project({"m.spv": compiled(tmp_path, "a.comp", text), "spvguard.toml": config})
    assert "without maintenance8 (on vulkan1.2) [undefined-operand]" in cli("check", "m.spv").out
