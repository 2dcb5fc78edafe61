"""One cause is one error, at the line that causes it."""

import re

import pytest

from tests.samples import GOOD, compile_glsl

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
    return [each for each in check().files["m.spv"] if each["severity"] == "error"]


@pytest.mark.parametrize("cause", USES)
def test_a_missing_feature_is_one_error_at_its_first_use(build, check, cli, cause):
    name, head, statement, start = USES[cause]
    line = build(name, head, statement)
    errors = errors_of(check)
    assert {(each["cause"], each["source"]["line"]) for each in errors} == {(cause, line)}
    assert any(each["message"].startswith(start) for each in errors)
    out = cli("check").out
    assert out.count(": error: ") == 1
    assert all(each["vuid"] in out for each in errors)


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
    notes = [each["message"] for each in error["related"]]
    assert notes == ["%big takes 20000 bytes", "%small takes 160 bytes"]


def test_the_largest_amount_leads_and_other_places_follow(build, project, cli):
    offsets = [f"c += textureOffset(t, c.xy, ivec2({each}));" for each in (3, 5)]
    line = build("a.frag", f"{COLOUR} layout(binding = 0) uniform sampler2D t;", *offsets)
    project({"spvguard.toml": 'profiles = ["p"]\n[profile.p]\nlimits = { maxTexelOffset = 2 }'})
    out = cli("check").out
    assert out.startswith(f"a.frag:{line + 1}:1: error: ")
    assert f"= also: a.frag:{line}:1: " in out
