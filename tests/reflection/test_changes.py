"""What `diff` says about one module, and which kinds of `--fail-on` that is."""

import json

import pytest

from tests.samples import BAD, GOOD
from tests.workflows.review.shaders import BLUR, BRIGHTER, HALF_BLUR, MOVED, SPRITE, TILE, compiled

NEEDS, INTERFACE = ["needs"], ["interface"]
PUSHED = BLUR.replace("shared", "layout(push_constant) uniform Push { uint a; uint b; };\nshared")
PUSHED = PUSHED.replace("row[2]", "row[b]")
LIGHTS = SPRITE.replace("layout(binding = 0)", "struct L { vec4 at; };\nlayout(binding = 0)")
LIGHTS = LIGHTS.replace("vec3 eye;", "vec3 eye; L lights[4];")
HLSL_SPRITE = """\
cbuffer Camera : register(b0) { float4x4 view; float3 eye; };
[[vk::binding(1)]] Texture2D picture;
[[vk::binding(1)]] SamplerState filter;
float4 main([[vk::location(0)]] float2 uv : TEXCOORD0) : SV_Target {
    return picture.Sample(filter, uv) * eye.x;
}
"""


@pytest.fixture
def changes(project, cli):
    def compare(old, new):
        project({"old.spv": old, "new.spv": new})
        [module] = json.loads(cli("diff", "old.spv", "new.spv", "--format", "json").out)["modules"]
        return {change["message"]: change["kinds"] for change in module["changes"]}

    return compare


@pytest.mark.parametrize(
    ("source", "old", "new", "message", "kinds"),
    [
        (SPRITE, "binding = 1", "binding = 3", "`sprite` moved from binding 1 to 3", INTERFACE),
        (
            SPRITE,
            "(binding = 1",
            "(set = 1, binding = 1",
            "`sprite` moved from set 0, binding 1 to set 1, binding 1",
            INTERFACE,
        ),
        (
            SPRITE,
            "vec3 eye",
            "vec4 tint; vec3 eye",
            "`Camera.eye` moved from offset 64 to 80",
            INTERFACE,
        ),
        (
            SPRITE,
            "vec3 eye",
            "vec4 eye",
            "`Camera.eye` changed from vec3<f32> to vec4<f32>",
            INTERFACE,
        ),
        (SPRITE, "mat4", "layout(row_major) mat4", "`Camera.view` is RowMajor now", INTERFACE),
        (
            SPRITE,
            "mat4 view",
            "vec4 view[4]",
            "`Camera.view` changed from mat4x4<f32> to vec4<f32>[4], in the same layout",
            [],
        ),
        (SPRITE, "0) in", "2) in", "the input `uv` moved from location 0 to 2", INTERFACE),
        (SPRITE, "in vec2", "flat in vec2", "the input `uv` at location 0 is Flat now", []),
        (SPRITE, "sprite", "picture", "renamed `sprite` to `picture`", []),
        (
            LIGHTS,
            "vec4 at;",
            "vec4 at; vec4 to;",
            "the array stride of `Camera.lights` changed from 16 to 32",
            INTERFACE,
        ),
        (BLUR, "512", "10000", "shared memory grew from 2,048 to 40,000 bytes", NEEDS),
        (BLUR, "512", "256", "shared memory shrank from 2,048 to 1,024 bytes", []),
        (BLUR, "64", "32", "the workgroup size changed from 64 x 1 x 1 to 32 x 1 x 1", INTERFACE),
        (
            BLUR,
            "64",
            "128",
            "the workgroup size changed from 64 x 1 x 1 to 128 x 1 x 1",
            INTERFACE + NEEDS,
        ),
        (PUSHED, "uint a", "vec4 a", "`Push.b` moved from offset 4 to 16", INTERFACE),
        (PUSHED, "uint a", "vec4 a", "takes more of maxPushConstantsSize (8 to 20)", NEEDS),
        (TILE, "constant_id = 1", "constant_id = 2", "`TILE` moved from SpecId 1 to 2", INTERFACE),
        (TILE, "= 16", "= 8", "the default of `TILE` (SpecId 1) changed from 16 to 8", []),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_an_edit_is_named(changes, source, old, new, message, kinds):
    assert changes(compiled(source), compiled(source.replace(old, new)))[message] == kinds


def test_a_feature_is_named_with_its_extension(changes):
    gained = "needs shaderFloat16 now, with VK_KHR_shader_float16_int8"
    assert changes(compiled(BLUR), compiled(HALF_BLUR))[gained] == NEEDS
    assert not any(changes(compiled(HALF_BLUR), compiled(BLUR)).values())


def test_an_extension_that_was_core_before_is_no_new_need(changes):
    newer, older = (compiled(BLUR, "--target-env", version) for version in ("spirv1.5", "spirv1.4"))
    assert not any(changes(newer, older).values())
    assert changes(older, newer) == {
        "needs Vulkan 1.2 now, instead of 1.1": NEEDS,
        "the SPIR-V version changed from 1.4 to 1.5": [],
    }


def test_code_and_names_are_told_apart(changes):
    assert changes(compiled(SPRITE), compiled(BRIGHTER)) == {"only the code changed": []}
    stripped = changes(compiled(LIGHTS), compiled(LIGHTS, "-g0"))
    assert stripped == {"only names or debug information changed": []}


def test_a_move_is_found_without_names(changes):
    found = changes(compiled(SPRITE, "-g0"), compiled(MOVED, "-g0"))
    assert found == {"the combined image sampler moved from binding 1 to 3": INTERFACE}


def test_a_port_to_hlsl_keeps_the_interface(changes):
    ported = compiled(HLSL_SPRITE, "-D", "-e", "main")
    assert changes(compiled(SPRITE), ported) == {"only the code changed": []}


def test_a_new_error_counts_unless_the_config_ignores_it(project, changes):
    assert changes(GOOD, BAD) == {"breaks arithmetic-result now, on every device": NEEDS}
    project({"spvguard.toml": 'ignore = ["arithmetic-result"]'})
    assert changes(GOOD, BAD) == {"only the code changed": []}


@pytest.mark.parametrize(
    ("old", "new", "failing"),
    [
        (SPRITE, SPRITE, ""),
        (SPRITE, BRIGHTER, "any"),
        (SPRITE, MOVED, "interface any needs,interface"),
        (BLUR, HALF_BLUR, "needs any needs,interface"),
    ],
    ids=["same", "code", "binding", "feature"],
)
def test_fail_on(project, cli, old, new, failing):
    project({"a.spv": compiled(old), "b.spv": compiled(new)})
    assert cli("diff", "a.spv", "b.spv").code == 0
    for kind in ("needs", "interface", "any", "needs,interface"):
        assert cli("diff", "a.spv", "b.spv", "--fail-on", kind).code == (kind in failing.split())


def test_names_stay_text(project, cli):
    name = b"`<b>@x\x1b[2J\n::e|"
    source = SPRITE.replace("sprite", "n" * len(name))
    old, new = (
        compiled(text).replace(b"n" * len(name), name)
        for text in (source, source.replace("binding = 1", "binding = 3"))
    )
    project({"old/a`b.spv": old, "new/a`b.spv": new})
    shown = r"`'<b>@x\x1b[2J\n::e|` moved from binding 1 to 3"
    assert cli("diff", "old", "new").out.splitlines()[1] == f"  {shown} [interface]"
    lines = cli("diff", "old", "new", "--format", "markdown").out.splitlines()
    assert lines[:3] == ["**`a'b.spv`**", "", f"- {shown} (**interface**)"]
    assert r"sampler `<b>@x\x1b[2J\n::e|, image2D" in cli("inspect", "new").out


def test_text_outside_code_spans_is_no_markdown(project, cli):
    project({"old/[a](b)_@c.spv": GOOD, "old/_d_.spv": BAD})
    project({"new/e.spv": GOOD, "new/f.spv": BAD})
    text = cli("diff", "old", "new", "--format", "markdown").out
    assert "- renamed from `[a](b)_@c.spv`" in text
    assert r"- renamed from \_d\_.spv" in text
