"""One cause is one error, at the line that causes it."""

import re
import struct
from pathlib import Path

import pytest

from spvguard.spirv.enums import Capability, Op
from tests.samples import GOOD, binary, compile_glsl

TYPES = "#extension GL_EXT_shader_explicit_arithmetic_types : require"
NON_UNIFORM = "#extension GL_EXT_nonuniform_qualifier : require"
COLOUR = "layout(location = 0) out vec4 c;"
#: For each cause: the file, its head, the statement that needs it, and the start of the message.
USES = {
    "geometryShader": ("a.frag", COLOUR, "c.x = gl_PrimitiveID;", "reading the built-in Primitive"),
    "shaderClipDistance": ("a.vert", "", "gl_ClipDistance[0] = 1;", "writing the built-in Clip"),
    "shaderFloat64": ("a.frag", COLOUR, "c.x = float(c.y * 2.0lf);", "using 64-bit floats"),
    "shaderInt16": ("a.comp", f"{TYPES}\nshared int16_t s;", "s += 1s;", "using 16-bit integers"),
    "imageCubeArray": (
        "a.frag",
        f"{COLOUR} layout(binding = 0) uniform samplerCubeArray sky;",
        "c = texture(sky, c);",
        "the cube array %sky",
    ),
    "shaderSampledImageArrayNonUniformIndexing": (
        "a.frag",
        f"{NON_UNIFORM}\n{COLOUR} layout(binding = 0) uniform sampler2D t[4];",
        "c = texture(t[nonuniformEXT(int(c.x))], c.xy);",
        "indexing %t with a non-uniform value",
    ),
    "VK_SUBGROUP_FEATURE_VOTE_BIT": (
        "a.comp",
        "#extension GL_KHR_shader_subgroup_vote : require\nshared bool b;",
        "b = subgroupAll(b);",
        "OpGroupNonUniformAll",
    ),
    "shaderSharedFloat32AtomicAdd": (
        "a.comp",
        "#extension GL_EXT_shader_atomic_float : require\nshared float f;",
        "atomicAdd(f, 1.0);",
        "OpAtomicFAddEXT on f32",
    ),
}


@pytest.fixture
def build(project):
    def run(name, head, *statements, debug="-g"):
        """Returns the line of the first statement."""
        top = f"#version 460\n{head}\nvoid main() {{\nint before = 1;\n"
        project({name: top + "\n".join(statements) + "\n}\n"})
        project({"spvguard.toml": 'profiles = ["vulkan1.1"]'})
        compile_glsl(name, "m.spv", "--target-env", "vulkan1.1", debug)
        return top.count("\n") + 1

    return run


def errors_of(check):
    return [
        diagnostic for diagnostic in check().files["m.spv"] if diagnostic["severity"] == "error"
    ]


@pytest.mark.parametrize("cause", USES)
def test_a_missing_feature_is_one_error_at_its_first_use(build, check, cli, cause):
    name, head, statement, start = USES[cause]
    line = build(name, head, statement)
    # This finding is about the variable, so it is on the declaration.
    line = 2 if cause == "imageCubeArray" else line
    errors = errors_of(check)
    assert {(error["cause"], error["source"]["line"]) for error in errors} == {(cause, line)}
    assert any(error["message"].startswith(start) for error in errors)
    out = cli("check").out
    assert out.count(": error: ") == 1
    assert all(error["vuid"] in out for error in errors)


def test_the_help_gives_the_rewrite_then_assume_then_the_profile(build, cli):
    build(*USES["geometryShader"][:3])
    first, second, third = re.findall(r"= help: (.*)", cli("check").out)
    assert "flat input" in first
    assert 'assume = ["geometryShader"]' in second
    assert 'features = ["geometryShader"]' in third


def test_debug_information_is_named_as_the_cause(build, check):
    build("a.comp", "", debug="-gV")
    [error] = errors_of(check)
    assert error["message"].startswith("the debug information needs")
    assert error["help"].startswith("compile without debug information")


def test_a_capability_that_nothing_uses_is_called_so(project, check):
    project({"m.spv": "OpCapability Float64\n" + GOOD, "spvguard.toml": 'profiles = ["vulkan1.1"]'})
    [error] = errors_of(check)
    assert (error["instruction"], error["message"].endswith("nothing uses it")) == (1, True)


def test_a_type_that_another_capability_allows_is_no_use_of_this_one(project, check):
    head = "#extension GL_EXT_ray_tracing : require\n"
    head += "layout(binding = 0) uniform accelerationStructureEXT scene;"
    head += "layout(location = 0) rayPayloadEXT vec3 hit;"
    trace = "traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(0), 0.0, vec3(1), 9.0, 0);"
    project({"a.rgen": f"#version 460\n{head}\nvoid main() {{ {trace} }}\n"})
    compile_glsl("a.rgen", "m.spv", "--target-env", "vulkan1.2")
    data = Path("m.spv").read_bytes()
    project(
        {
            "m.spv": data[:20]
            + struct.pack("<HHI", Op.Capability, 2, Capability.RayQueryKHR)
            + data[20:]
        }
    )
    errors = check("--profile", "vulkan1.2").files["m.spv"]
    [message] = [error["message"] for error in errors if error["cause"] == "rayQuery"]
    assert message.endswith("nothing uses it")


def test_many_missing_features_are_listed_with_their_lines_and_none_is_folded(build, check, cli):
    statements = [
        "c.x = gl_PrimitiveID;",
        "c.x = float(c.y * 2.0lf);",
        "c.x = float(int64_t(c.y) + 1l);",
        "c.x = float(float16_t(c.y) * 2.0hf);",
    ]
    line = build("a.frag", f"{TYPES}\n{COLOUR}", *statements)
    out = cli("check").out
    assert re.findall(r"= needs: a\.frag:(\d+)", out) == [str(line + n) for n in range(4)]
    assert 'assume = ["geometryShader", "shaderFloat64", "shaderInt64", "shaderFloat16"]' in out
    assert (out.count(": error: "), len(errors_of(check))) == (1, 4)


def test_a_limit_has_its_amount_and_every_variable_its_size(build, check):
    build("a.comp", "shared float big[5000]; shared int small[40];", "big[0] = small[0];")
    [error] = errors_of(check)
    assert (error["cause"], error["amount"]) == ("maxComputeSharedMemorySize", 20160)
    notes = [note["message"] for note in error["related"]]
    assert notes == ["%big takes 20000 bytes", "%small takes 160 bytes"]


def test_the_largest_amount_leads_and_other_places_follow(build, project, cli):
    offsets = [f"c += textureOffset(t, c.xy, ivec2({offset}));" for offset in (3, 5)]
    line = build("a.frag", f"{COLOUR} layout(binding = 0) uniform sampler2D t;", *offsets)
    project({"spvguard.toml": 'profiles = ["p"]\n[profile.p]\nlimits = { maxTexelOffset = 2 }'})
    out = cli("check").out
    assert out.startswith(f"a.frag:{line + 1}:6: error: ")
    assert f"= also: a.frag:{line}:6: " in out


def test_the_need_that_names_the_feature_leads_its_cause(build, cli):
    head = f"{NON_UNIFORM}\n{COLOUR} layout(binding = 0) uniform sampler2D t[];"
    build("a.frag", head, "c = texture(t[nonuniformEXT(int(c.x))], c.xy);")
    assert re.findall(r": error: .* needs the feature (\w+)", cli("check").out) == [
        "runtimeDescriptorArray",
        "shaderSampledImageArrayNonUniformIndexing",
    ]


@pytest.mark.parametrize("debug", ["-g", "-gVS"])
def test_a_workgroup_is_reported_at_its_layout(build, check, debug):
    build("a.comp", "\nlayout(local_size_x = 16, local_size_y = 16) in;", debug=debug)
    [error] = [error for error in errors_of(check) if error["amount"]]
    assert (error["amount"], error["source"]["line"]) == (256, 3)


def test_a_version_that_is_too_new_is_one_error_with_every_profile(project, cli):
    project({"m.spv": binary("OpCapability ShaderNonUniform\n" + GOOD, (1, 5))})
    project({"spvguard.toml": 'profiles = ["vulkan1.0", "vulkan1.1"]\nignore = ["08740"]'})
    out = cli("check").out
    assert (out.count(": error: "), "08739" in out) == (1, True)
    assert re.findall(r"the module is SPIR-V 1\.5.*\(on (.*)\)", out) == ["vulkan1.0", "vulkan1.1"]


@pytest.mark.parametrize("own_profiles", ["", 'profiles = ["two"]'])
@pytest.mark.parametrize("format", ["full", "concise"])
def test_an_error_on_two_profiles_lists_both(build, project, cli, own_profiles, format):
    build("a.comp", "layout(local_size_x_id = 0, local_size_y = 2) in;")
    table = '[[specialization]]\nfiles = ["m.spv"]\nvalues = [{ 0 = 100 }]\n'
    profiles = '[profile.one]\napi-version = "1.1"\n[profile.two]\napi-version = "1.2"\n'
    config = f'profiles = ["one", "two"]\n{profiles}{table}{own_profiles}\n'
    project({"spvguard.toml": config + table + own_profiles.replace("two", "one")})
    [listed] = re.findall(
        r": error: .*on ([\w, ]+); with 0 = 100", cli("check", "--format", format).out
    )
    assert sorted(listed.split(", ")) == ["one", "two"]


def test_a_fault_of_several_variants_is_shown_once(project, cli, check):
    body = "c = vec4(gl_PrimitiveID);\nc.y = float(T(c.z) * T(2));"
    source = f"#version 460\n{COLOUR}\nvoid main() {{\n{body}\n}}\n"
    variants = '[{ T = "int" }, { T = "float" }, { T = "double" }]'
    table = f'[[source]]\nfiles = ["a.frag"]\nvariants = {variants}'
    project({"a.frag": source, "spvguard.toml": f'profiles = ["vulkan1.1"]\n{table}'})
    out = cli("check").out
    assert re.findall(r"the feature (\w+) \(in (\S+);", out) == [
        ("geometryShader", "a.frag#T=int"),
        ("shaderFloat64", "a.frag#T=double"),
    ]
    assert "the same in a.frag#T=float, a.frag#T=double" in out
    assert len(check().files["a.frag"]) == 4
