"""The ray and mesh rules see through variables, calls and branches, as an optimizer does."""

import pytest

from spvguard.model.settings import Settings
from spvguard.validation.validator import validate
from tests.rules.hazards.compiling import compiled

HEADERS = {
    "rgen": """#extension GL_EXT_ray_tracing : require
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(location = 0) rayPayloadEXT vec4 payload;
void trace(float near, float far) {
    traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(0), near, vec3(1), far, 0);
}""",
    "mesh": """#extension GL_EXT_mesh_shader : require
#extension GL_EXT_multiview : require
layout(triangles, max_vertices = 4, max_primitives = 2) out;
#define FIRST gl_PrimitiveTriangleIndicesEXT[0]
void place() { gl_MeshVerticesEXT[0].gl_Position = vec4(0); }
void begin() { SetMeshOutputsEXT(4, 1); }""",
}
SHADERS = [
    ("rgen", "float near = 10.0; trace(near, 1.0);", {"06357"}),
    ("rgen", "trace(0.0, 1.0); trace(-1.0, 1.0);", {"06356"}),
    ("rgen", "float near = 10.0; if (n > 0) near = 0.0; trace(near, 1.0);", set()),
    ("rgen", "float near = 10.0, far = 1.0; if (near < far) trace(near, far);", set()),
    ("rgen", "for (float far = 0.5; far < 9.0; far++) if (far > 1.0) trace(1.0, far);", set()),
    ("mesh", "place(); begin();", {"07106"}),
    ("mesh", "begin(); place();", set()),
    ("mesh", "begin(); begin();", {"07118"}),
    ("mesh", "uint count = 5; SetMeshOutputsEXT(count, 1);", {"07332"}),
    ("mesh", "SetMeshOutputsEXT(n, 1); FIRST = uvec3(0, 1, 4);", {"12337"}),
    ("mesh", "SetMeshOutputsEXT(n, 1); FIRST = uvec3(0, 1, 3);", set()),
    ("mesh", "uint last = 3; SetMeshOutputsEXT(last, 1); FIRST = uvec3(0, 1, last);", {"12337"}),
    ("mesh", "begin(); if (n > 0) FIRST = uvec3(0, 1, 4);", {"mesh-index-guarded"}),
    ("mesh", "begin(); if (gl_ViewIndex == 0) FIRST = uvec3(0, 1, 2);", {"07110"}),
    ("mesh", "begin(); if (gl_ViewIndex == 0) place(); FIRST = uvec3(0, 1, 2);", set()),
    (
        "mesh",
        "begin(); if (gl_ViewIndex == 0) { place(); FIRST = uvec3(1); } else FIRST = uvec3(1);",
        set(),
    ),
    ("mesh", "uint m = 1; if (gl_ViewIndex > 0) m = 2; SetMeshOutputsEXT(4, m);", {"07108"}),
]


@pytest.mark.parametrize("flag", ["-g", "-O"])
@pytest.mark.parametrize(("stage", "body", "expected"), SHADERS)
def test_findings_do_not_depend_on_the_optimizer(stage, body, expected, flag, tmp_path):
    settings = "layout(push_constant) uniform Settings { uint n; };"
    text = f"#version 460\n{HEADERS[stage]}\n{settings}\nvoid main() {{ {body} }}"
    found = validate(compiled(tmp_path, f"a.{stage}", text, flag), Settings())
    assert {
        diagnostic.vuid[-5:] if diagnostic.vuid else diagnostic.rule for diagnostic in found
    } == expected
