import pytest

from tests.workflows.server.shaders import CONFIG, DOUBLE, DRAW, FILES, FRAGMENT

pytestmark = pytest.mark.asyncio

FEATURE = 'Add features = ["shaderFloat64"] to [profile.phone]'
IGNORE = "Ignore VUID-VkShaderModuleCreateInfo-pCode-08740 on this line"


async def test_hovers_give_the_layout(project, editor):
    project(FILES)
    editor.type("a.frag", FRAGMENT.replace("}\n", "    float view = 1; view++;\n}\n"))
    editor.type("draw.glsl")
    for name, place, expected in [
        ("a.frag", "texture(albedo", "set 0, binding 3: combined image sampler albedo"),
        ("a.frag", "eye", "vec3<f32> eye: offset 0, size 12, padding 4\n"),
        ("a.frag", "].colour", "lights[].colour: offset 96, size 12, padding 4\n"),
        ("draw.glsl", "position", "lights[].position: offset 80, size 12, padding 4\n"),
        ("draw.glsl", "view", "view: offset 16, size 64, stride 16\n"),
        ("draw.glsl", "Scene", "set 2, binding 1: uniform buffer Scene, 140 bytes\nmember"),
        ("draw.glsl", "} draw", "push constants Draw: 128 bytes"),
        ("draw.glsl", "rows", "vec4<f32>[8] rows: offset 0, size 128, stride 16\n"),
    ]:
        assert expected in (await editor.hover(name, place) or "")
    for place in ("out vec4 colour", "1; view", "main"):
        assert await editor.hover("a.frag", place) is None


async def test_a_hover_explains_a_finding(project, editor):
    project(FILES)
    editor.type("a.frag", DOUBLE)
    assert "08740](https://" in (hover := await editor.hover("a.frag", "double"))
    assert "- use float" in hover


async def test_each_action_mends_the_finding(project, editor):
    config = CONFIG.replace("\n", "\r\n") + "variants = [{ Q = 1 }, { Q = 2 }]"
    project(FILES | {"spvguard.toml": config})
    editor.type("a.frag", DOUBLE)
    actions = await editor.actions("a.frag", "double")
    assume = 'Add assume = ["shaderFloat64"] to [files."/a.frag#Q=1"], [files."/a.frag#Q=2"]'
    assert list(actions) == [assume, FEATURE, IGNORE]
    for title, name in [(assume, "spvguard.toml"), (FEATURE, "spvguard.toml"), (IGNORE, "a.frag")]:
        await editor.shows("a.frag", "08740")
        editor.apply(actions[title], name)
        await editor.shows("a.frag")
        assert await editor.hover("a.frag", "albedo")
        if title == FEATURE:
            added = '# For VR.\r\n    "shaderFloat64",'
            assert editor.texts[name] == config.replace("# For VR.", added)
        editor.type("spvguard.toml", config)
    assert "\n    // spvguard: ignore VUID-" in editor.texts["a.frag"]


async def test_a_built_in_profile_is_extended(project, editor):
    config = '[tool.spvguard]\nprofiles = ["vulkan1.1"]  # Old.\n\n[tool.other]\na = 1\n'
    project({"pyproject.toml": config, "draw.glsl": DRAW.replace("[8]", "[9]")})
    editor.type("a.vert", FILES["a.vert"])
    editor.type("draw.glsl")
    await editor.shows("draw.glsl", "00298")
    actions = await editor.actions("draw.glsl", "rows")
    title = "Add limits = { maxPushConstantsSize = 144 } to [profile.vulkan1-1-extended]"
    editor.apply(actions[title], "pyproject.toml")
    await editor.shows("draw.glsl")
    assert "144 bytes" in await editor.hover("draw.glsl", "Draw")
    assert 'profiles = ["vulkan1-1-extended"]  # Old.\n' in editor.texts["pyproject.toml"]


@pytest.mark.parametrize("directive", ["#line 1", "#line 200"])
async def test_a_finding_and_its_comment_stay_on_their_line_after_a_line_directive(
    project, editor, directive
):
    project(FILES)
    editor.type("a.frag", DOUBLE.replace("void main", f"{directive}\nvoid main"))
    await editor.shows("a.frag", "08740")
    editor.apply((await editor.actions("a.frag", "double"))[IGNORE], "a.frag")
    await editor.shows("a.frag")
    assert "08740\n    colour = float(sqrt(double(" in editor.texts["a.frag"]


async def test_no_ignore_comment_is_put_where_it_would_not_count(project, editor):
    project(FILES)
    editor.type("a.frag", DOUBLE.replace("double", "/* One,\n two. */ double", 1))
    actions = await editor.actions("a.frag", "double")
    assert FEATURE in actions
    assert IGNORE not in actions


async def test_a_compile_error_is_on_its_token_after_a_line_directive(project, editor):
    project(FILES)
    editor.type("a.frag", "#version 450\n#line 1\nvoid main() { typo; }\n")
    assert "compile-error" in (await editor.hover("a.frag", "typo") or "")
    assert await editor.hover("a.frag", "main") is None
