"""For each hazard, a short GLSL shader that has it and one that does not. `explain` shows them."""

from typing import Final, NamedTuple


class Example(NamedTuple):
    #: As the suffix of a GLSL file.
    stage: str
    #: What both shaders start with.
    declarations: str
    #: The bodies of `main`.
    bad: str
    good: str


_COLOR: Final = "layout(location = 0) in vec2 uv;\nlayout(location = 0) out vec4 color;"
_NONUNIFORM: Final = "#extension GL_EXT_nonuniform_qualifier : require"
_GROUP: Final = """\
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint count; float data[]; };
shared float tile[64];"""
_ID: Final = "uint i = gl_LocalInvocationIndex;"

#: By rule id. A variant without an example of its own shows that of its family.
EXAMPLES: Final = {
    "barrier-divergent": Example(
        "comp",
        _GROUP,
        f"{_ID}\nif (i >= count) return;\ntile[i] = data[i];\nbarrier();\ndata[i] = tile[0];",
        f"{_ID}\nif (i < count) tile[i] = data[i];\nbarrier();\nif (i < count) data[i] = tile[0];",
    ),
    "buffer-race": Example(
        "comp",
        _GROUP.replace("buffer", "coherent buffer"),
        f"{_ID}\ndata[i] *= 2.0;\nmemoryBarrierBuffer();\ndata[64 + i] = data[0];",
        f"{_ID}\ndata[i] *= 2.0;\nmemoryBarrierBuffer();\nbarrier();\ndata[64 + i] = data[0];",
    ),
    "derivative-divergent": Example(
        "frag",
        f"layout(binding = 0) uniform sampler2D image;\n{_COLOR}",
        "color = vec4(0.0);\nif (uv.x > 0.5) color = texture(image, uv);",
        "vec4 texel = texture(image, uv);\ncolor = uv.x > 0.5 ? texel : vec4(0.0);",
    ),
    "descriptor-nonuniform": Example(
        "frag",
        f"{_NONUNIFORM}\nlayout(binding = 0) uniform sampler2D images[];\n{_COLOR}",
        "color = texture(images[int(uv.x * 4.0)], uv);",
        "color = texture(images[nonuniformEXT(int(uv.x * 4.0))], uv);",
    ),
    "index-out-of-bounds": Example(
        "frag",
        f"layout(binding = 0) uniform Lights {{ vec4 lights[4]; }};\n{_COLOR}",
        "color = vec4(0.0);\nfor (int i = 0; i <= 4; i++) color += lights[i];",
        "color = vec4(0.0);\nfor (int i = 0; i < 4; i++) color += lights[i];",
    ),
    "output-unwritten": Example(
        "frag",
        _COLOR,
        "color = vec4(1.0);\nif (uv.x > 0.5) gl_FragDepth = 0.0;",
        "color = vec4(1.0);\ngl_FragDepth = uv.x > 0.5 ? 0.0 : gl_FragCoord.z;",
    ),
    "read-uninitialized": Example(
        "frag",
        _COLOR,
        "vec2 sum;\nfor (int i = 0; i < 4; i++) sum += uv * i;\ncolor = sum.xyxy;",
        "vec2 sum = vec2(0.0);\nfor (int i = 0; i < 4; i++) sum += uv * i;\ncolor = sum.xyxy;",
    ),
    "relaxed-precision": Example(
        "frag",
        _COLOR,
        "mediump float x = uv.x;\ncolor = vec4(1.0 / max(x, 1e-6));",
        "highp float x = uv.x;\ncolor = vec4(1.0 / max(x, 1e-6));",
    ),
    "shared-memory-race": Example(
        "comp",
        _GROUP,
        f"{_ID}\ntile[i] = data[i];\ndata[i] = tile[63 - i];",
        f"{_ID}\ntile[i] = data[i];\nbarrier();\ndata[i] = tile[63 - i];",
    ),
    "shared-memory-race-same-value": Example(
        "comp",
        _GROUP,
        f"{_ID}\ntile[0] = float(count);\nbarrier();\ndata[i] /= tile[0];",
        f"{_ID}\nif (i == 0) tile[0] = float(count);\nbarrier();\ndata[i] /= tile[0];",
    ),
    "subgroup-size-assumed": Example(
        "comp",
        f"#extension GL_KHR_shader_subgroup_ballot : require\n{_GROUP}",
        f"{_ID}\nuvec4 v = subgroupBallot(i < count);\ndata[i] = bitCount(v.x);",
        f"{_ID}\nuvec4 v = subgroupBallot(i < count);\ndata[i] = subgroupBallotBitCount(v);",
    ),
    "undefined-constant-operand": Example(
        "frag",
        _COLOR,
        "color = vec4(clamp(uv.x, 1.0, 0.0));",
        "color = vec4(clamp(uv.x, 0.0, 1.0));",
    ),
    "undefined-constant-operand-smoothstep": Example(
        "frag",
        _COLOR,
        "color = vec4(smoothstep(0.8, 0.2, uv.x));",
        "color = vec4(1.0 - smoothstep(0.2, 0.8, uv.x));",
    ),
    "undefined-operand": Example(
        "frag",
        _COLOR,
        "color = vec4(pow(sin(uv.x), 4.0));",
        "color = vec4(pow(abs(sin(uv.x)), 4.0));",
    ),
}


def example_for(rule_id: str) -> Example | None:
    return EXAMPLES.get(rule_id) or EXAMPLES.get(rule_id.rpartition("-")[0])
