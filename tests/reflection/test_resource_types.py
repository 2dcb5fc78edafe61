"""Changes that the application must follow, although the resource keeps its kind and place."""

import json

import pytest

from tests.workflows.review.shaders import compiled

HEAD = "#version 460\nlayout(location = 0) out float c;\n"
COMBINED = """layout(binding = 0) uniform sampler2D$ maps[2];
layout(binding = 1) uniform sampler2D other;
float look(sampler2D$ map) { return texture(map, @(0)).x; }
void main() { c = look(maps[1]) + texture(other, vec2(0)).x; }"""
SEPARATE = """layout(binding = 0) uniform texture2D map;
layout(binding = 1) uniform sampler$ how;
void main() { c = texture(sampler2D$(map, how), @(0)).x; }"""
POINTER = """#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Floats { float x; };
layout(buffer_reference) buffer Ints { int x; };
layout(push_constant) uniform Push { Floats f; Ints i; $ chosen; };
void main() { c = f.x + i.x + chosen.x; }"""
STRUCTS = """struct Light { $ power; };
layout(location = 0) flat in Light lights[2];
void main() { c = lights[0].power; }"""
TENSOR = """#extension GL_ARM_tensors : require
layout(binding = 0) uniform tensorARM<$> weights;
void main() { c = tensorSizeARM(weights, 0); }"""


@pytest.fixture
def interface_changes(project, cli):
    def compare(old, new):
        project({"old.spv": compiled(HEAD + old), "new.spv": compiled(HEAD + new)})
        [module] = json.loads(cli("diff", "old.spv", "new.spv", "--format", "json").out)["modules"]
        return {change["message"] for change in module["changes"] if "interface" in change["kinds"]}

    return compare


@pytest.mark.parametrize(("source", "names"), [(COMBINED, ["maps"]), (SEPARATE, ["map", "how"])])
def test_a_shadow_sampler(interface_changes, source, names):
    plain = source.replace("$", "").replace("@", "vec2")
    shadow = source.replace("$", "Shadow").replace("@", "vec3")
    for old, new, state in ((plain, shadow, "now"), (shadow, plain, "no longer")):
        expected = {f"`{name}` is {state} used for depth comparisons" for name in names}
        assert interface_changes(old, new) == expected


@pytest.mark.parametrize(
    ("source", "old", "new", "message"),
    [
        (POINTER, "Floats", "Ints", "`Push.chosen` changed from {f32} to {i32}"),
        (STRUCTS, "float", "int", "the input `lights` at location 0 changed from {f32} to {i32}"),
        (TENSOR, "float, 2", "int, 2", "`weights` changed from f32, rank 2 to i32, rank 2"),
        (TENSOR, "float, 2", "float, 3", "`weights` changed from f32, rank 2 to f32, rank 3"),
    ],
    ids=["pointer", "structs", "tensor-element", "tensor-rank"],
)
def test_other_contents(interface_changes, source, old, new, message):
    found = interface_changes(source.replace("$", old), source.replace("$", new))
    assert found == {f"the contents of {message}"}
