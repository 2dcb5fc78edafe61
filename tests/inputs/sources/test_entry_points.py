"""The compiler, and not our reading of the text, says what a source's entry points are."""

import pytest

from tests.inputs.sources.shaders import HLSL, compiled, fragment, table

ON_DEVICE = 'profiles = ["vulkan1.1"]\n'
LISTED = 'entry-points = { vs = "vertex", ps = "fragment" }'
TOO_MUCH = "06530"
KERNEL = """\
RWStructuredBuffer<float> b; groupshared float s[9999];
[numthreads(1, 1, 1)]
void fill(uint3 t : SV_DispatchThreadID) {
    s[t.x] = b[0]; GroupMemoryBarrierWithGroupSync(); b[1] = s[t.y];
}
"""
MARKED = KERNEL.replace("[numthreads", '[shader("compute")] [numthreads')


@pytest.mark.parametrize("compiler", ["glslc", "dxc"])
def test_an_entry_point_that_no_table_lists_is_checked(project, check, dxc, compiler):
    config = ON_DEVICE + table("a.hlsl", LISTED, f'compiler = "{compiler}"')
    project({"spvguard.toml": config, "a.hlsl": HLSL + KERNEL})
    done = check()
    warning, error = sorted(done.files["a.hlsl"], key=lambda found: found["severity"], reverse=True)
    assert (warning["rule"], warning["line"]) == ("unlisted-entry-point", 5)
    assert done.code == 1 and TOO_MUCH in error["vuid"] and error["module"] == "fill"


def test_one_that_only_a_variant_has(project, check):
    config = table("a.hlsl", LISTED, "matrix = { TILED = [0, 1] }")
    project({"spvguard.toml": config, "a.hlsl": f"{HLSL}#if TILED\n{KERNEL}#endif\n"})
    done = check()
    assert (done.code, done.names) == (0, {"a.hlsl": ["unlisted-entry-point"]})


@pytest.mark.parametrize(
    "more",
    [
        f"#ifdef OTHER\n{KERNEL}#endif\n",
        f"/*\n{KERNEL}*/\n",
        '#include "shared.hlsli"\n',
    ],
)
def test_what_only_reads_like_one_is_left_alone(project, check, more):
    project({"spvguard.toml": table("a.hlsl", LISTED), "a.hlsl": HLSL + more})
    project({"shared.hlsli": KERNEL})
    assert check().names == {"a.hlsl": []}


@pytest.mark.parametrize(
    "files",
    [
        {"a.slang": '#include "body.slangh"\n', "body.slangh": MARKED},
        {"a.slang": "module a;\n__include part;\n", "part.slang": f"implementing a;\n{MARKED}"},
        {"a.slang": "#define ENTRY(s) [shader(s)]\n" + KERNEL.replace("[n", 'ENTRY("compute") [n')},
        {
            "a.slang": f'void f() {{ printf("implementing a;"); }}\nimport b;\n{MARKED}',
            "b.slang": "",
        },
    ],
)
def test_a_slang_entry_point_that_the_text_hides(project, check, slangc, files):
    project(files | {"spvguard.toml": ON_DEVICE + table("a.slang")})
    assert any(TOO_MUCH in name for name in check().names["a.slang"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("vertex.slang", "public struct Vertex { public float3 p; };\n"),
        ("lib.slang", "public float getDomain() { return 1; }\n"),
        ("lib_cs.slang", f"#ifdef TEST\n{MARKED.replace('fill', 'main')}#endif\n"),
    ],
)
def test_a_slang_library_that_reads_like_a_shader(project, slangc, name, text):
    project({name: text})
    unit = compiled(name)
    assert not unit.modules and not unit.diagnostics


@pytest.mark.parametrize("compiler", ["dxc", "slangc"])
def test_an_attribute_under_an_inactive_if(project, request, compiler):
    request.getfixturevalue(compiler)
    rays = '#ifdef RAYS\n[shader("raygeneration")] void rays() {}\n#endif\n'
    project({"a_ps.hlsl": rays + "float4 main() : SV_Target { return 1; }\n"})
    (module,) = compiled("a_ps.hlsl", compiler=compiler).modules
    assert b"main\0" in module.content.partition(b"a_ps.hlsl")[0]


def test_a_pragma_under_an_inactive_if(project):
    text = fragment("#ifdef OTHER\n#pragma shader_stage(vertex)\n#endif", "gl_FragCoord")
    project({"a_ps.glsl": text})
    assert compiled("a_ps.glsl", compiler="glslc").modules


@pytest.mark.parametrize("compiler", ["dxc", "slangc"])
def test_an_unmarked_entry_point_beside_marked_ones(project, check, request, compiler):
    request.getfixturevalue(compiler)
    marked = '#define ENTRY(s) [shader(s)]\nENTRY("pixel") float4 ps() : SV_Target { return 1; }\n'
    project({"spvguard.toml": table("a.hlsl", f'compiler = "{compiler}"'), "a.hlsl": marked})
    assert check().names == {"a.hlsl": []}
    project({"a.hlsl": marked + "float4 other() : SV_Target { return 0; }\n"})
    assert check().names == {"a.hlsl": ["unlisted-entry-point"]}


@pytest.mark.parametrize(("is_part", "code"), [(0, 1), (1, 0)])
def test_implementing_under_an_if(project, check, slangc, is_part, code):
    project({"spvguard.toml": ON_DEVICE + table("a.slang", f"defines = {{ PART = {is_part} }}")})
    project({"a.slang": f"#if PART\nimplementing whole;\n#endif\n{MARKED}"})
    assert check().code == code


OVERSIZED = """\
RWStructuredBuffer<float> results;
[numthreads(512, 1, 1)] void fill() { results[0] = 1; }
"""


def test_an_unlisted_entry_point_in_an_include_is_checked(project, check):
    config = 'profiles = ["vulkan1.1"]\n' + table("a.hlsl", 'entry-points = { ps = "fragment" }')
    source = '#include "fill.hlsli"\nfloat4 ps() : SV_Target { return 1; }\n'
    project({"spvguard.toml": config, "a.hlsl": source, "fill.hlsli": OVERSIZED})
    assert {fault["module"] for fault in check().files["a.hlsl"]} == {"fill"}
    project({"fill.hlsli": OVERSIZED.replace("512", "64")})
    assert check().names == {"a.hlsl": []}


def test_an_unlisted_pixel_shader_may_write_nothing(project, check):
    source = "float4 ps() : SV_Target { return 1; }\nvoid cut(float a : ALPHA) { clip(a); }\n"
    config = table("a.hlsl", 'entry-points = { ps = "fragment" }')
    project({"spvguard.toml": config, "a.hlsl": source})
    assert check().names == {"a.hlsl": ["unlisted-entry-point"]}


@pytest.mark.parametrize(
    "helper",
    [
        "public Vertex at(float4 p) { Vertex v; v.p = p; return v; }",
        "public float4 shade_main(float4 colour) { return colour; }",
    ],
)
def test_a_helper_does_not_make_a_slang_library_a_shader(project, check, slangc, helper):
    library = "public struct Vertex { float4 p : SV_Position; };\n" + helper
    project({"spvguard.toml": table("*.slang"), "lib.slang": library})
    assert check().names == {"lib.slang": []}


@pytest.mark.parametrize("compiler", ["glslc", "dxc"])
def test_an_unlisted_entry_point_that_does_not_compile_is_named(project, check, dxc, compiler):
    broken = "[numthreads(1, 1, 1)]\nvoid fill(uint3 t) {}\n"
    if compiler == "glslc":
        broken = '[domain("none")]\nfloat4 fill() : SV_Position { return 0; }\n'
    project({"spvguard.toml": table("a.hlsl", LISTED, f'compiler = "{compiler}"')})
    project({"a.hlsl": HLSL + broken})
    done = check()
    (warning,) = done.files["a.hlsl"]
    assert (done.code, warning["rule"], warning["line"]) == (0, "unlisted-entry-point", 4)
    assert "'fill' was not checked" in warning["message"]


@pytest.mark.parametrize("compiler", ["dxc", "slangc"])
def test_a_name_that_ends_like_an_entry_point_does_not_hide_it(project, check, request, compiler):
    request.getfixturevalue(compiler)
    marked = '[shader("pixel")] float4 caps() : SV_Target { return 1; }\n'
    project({"spvguard.toml": table("a.hlsl", f'compiler = "{compiler}"')})
    project({"a.hlsl": marked + "float4 ps() : SV_Target { return 0; }\n"})
    assert check().names == {"a.hlsl": ["unlisted-entry-point"]}
