"""The keys that say what the application sets, from the config to the verdict."""

import pytest

from spvguard.analysis.interface.stage_flags import STAGE_OF
from spvguard.config import enumerants
from tests.runs.pipelines.shaders import faults
from tests.samples import compile_glsl

SOURCES = {
    "s/a.vert": """layout(location = 0) in vec3 position;
        layout(push_constant) uniform Push { mat4 matrix; };
        void main() { gl_Position = matrix * vec4(position, 1); }""",
    "s/a.frag": """layout(set = 1, binding = 2) uniform sampler2D images[4];
        layout(location = 0) out vec4 colour;
        void main() { colour = texture(images[1], vec2(0)); }""",
    "s/k.comp": "layout(local_size_x = 48) in; void main() {}",
}
PIPELINE = '[[pipeline]]\nstages = ["s/a.vert.spv", "s/a.frag.spv"]\n'
LAYOUTS = """
[layouts.empty]
[layouts.main]
bindings = [{ set = 1, type = "combined_image_sampler", count = 4, stages = ["fragment"] }]
push-constants = [{ size = 64, stages = ["vertex"] }]
"""
UNBOUND = {"s/a.vert.spv": ["07987"], "s/a.frag.spv": ["07988"]}


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder, found = tmp_path_factory.mktemp("modules"), {}
    for name, source in SOURCES.items():
        path = folder / name.removeprefix("s/")
        path.write_text(f"#version 450\n{source}\n", "utf-8")
        compile_glsl(str(path), f"{path}.spv")
        found[f"{name}.spv"] = (folder / f"{path.name}.spv").read_bytes()
    return found


@pytest.fixture
def configured(project, check, modules):
    def run(config, *paths):
        project({"spvguard.toml": config, **modules})
        return check(*paths)

    return run


def numbers(run):
    assert run.code < 2, run.err
    return {path: [name[-5:] for name in names] for path, names in faults(run).items()}


@pytest.mark.parametrize("place", ["", '[directory."s"]\n', '[files."a.*"]\n', PIPELINE])
def test_a_layout_applies_wherever_it_is_named(configured, place):
    assert numbers(configured(f'{place}layout = "empty"{LAYOUTS}')) == UNBOUND
    assert numbers(configured(f'{place}layout = "main"{LAYOUTS}')) == {}
    run = configured(f'{place}layout = "mian"{LAYOUTS}')
    assert run.code == 2 and "spvguard.toml" in run.err and "did you mean 'main'?" in run.err


def test_a_nearer_config_changes_the_layout_or_takes_it_away(project, configured):
    config = f'layout = "empty"{LAYOUTS}'
    project({"s/spvguard.toml": 'layout = "main"'})
    assert numbers(configured(config)) == {}
    project({"s/spvguard.toml": '[files."*.frag.spv"]\nlayout = ""'})
    assert numbers(configured(config)) == {"s/a.vert.spv": ["07987"]}


def test_a_layout_of_both_the_module_and_its_pipeline_reports_once(configured):
    assert numbers(configured(f'layout = "empty"\n{PIPELINE}layout = "empty"{LAYOUTS}')) == UNBOUND


@pytest.mark.parametrize("place", ["", PIPELINE])
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("count = 4", "count = 3", {"s/a.frag.spv": ["07991"]}),
        ("combined_image_sampler", "VK_DESCRIPTOR_TYPE_SAMPLER", {"s/a.frag.spv": ["07990"]}),
        ("size = 64", "size = 60", {"s/a.vert.spv": ["10069"]}),
        ('"vertex"', '"VK_SHADER_STAGE_ALL_GRAPHICS"', {}),
        ('"fragment"', '"VK_SHADER_STAGE_MESH_BIT_EXT"', {"s/a.frag.spv": ["07988"]}),
        ("count = 4", "count = 0, binding = 2", {"s/a.frag.spv": ["07991"]}),
    ],
)
def test_the_verdict_follows_an_edit_of_the_layout(configured, place, old, new, expected):
    config = f'{place}layout = "main"{LAYOUTS}'
    assert numbers(configured(config)) == {}
    assert numbers(configured(config.replace(old, new))) == expected


def test_the_sdl_layout_is_built_in(configured):
    assert numbers(configured('layout = "sdl3-gpu"')) == UNBOUND


def test_a_layout_that_nothing_names_is_pointed_out(configured):
    run = configured(f'layout = "main"{LAYOUTS}')
    assert "[layouts.empty] applies to no module" in run.err and "layouts.main" not in run.err
    assert "layouts" not in configured(f'layout = "main"\n{PIPELINE}layout = "empty"{LAYOUTS}').err
    assert "layouts" not in configured(LAYOUTS, "s").err


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ('topology = "triangle_list"', []),
        ('topology = "VK_PRIMITIVE_TOPOLOGY_POINT_LIST"', ["08773"]),
        ('vertex-inputs = { 0 = "VK_FORMAT_A2B10G10R10_SNORM_PACK32" }', []),
        ('vertex-inputs = { 0 = "r8g8b8a8_uint" }', ["08733"]),
        ('vertex-inputs = { 0 = "R64G64B64_SFLOAT" }', ["08929"]),
        ("vertex-inputs = {}", ["07904"]),
    ],
)
def test_a_pipeline_has_its_state(configured, state, expected):
    assert numbers(configured(PIPELINE + state)).get("s/a.vert.spv", []) == expected


@pytest.mark.parametrize("place", ['[directory."k"]', '[files."k.*"]'])
@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("subgroup-size = 32", []),
        ("subgroup-size = 16\nfull-subgroups = true", []),
        ("subgroup-size = 32\nfull-subgroups = true", ["02757"]),
        ('subgroup-size = "varying"\nfull-subgroups = true', ["02758"]),
        ("subgroup-size = 128", ["02762"]),
    ],
)
def test_subgroups_are_set_by_folder_or_file(project, configured, modules, place, keys, expected):
    project({"k/k.spv": modules["s/k.comp.spv"]})
    device = '[profile.p]\nextends = ["vulkan1.3"]\nlimits = { maxSubgroupSize = 64 }'
    run = configured(f'profiles = ["p"]\n{device}\n{place}\n{keys}')
    assert numbers(run).get("k/k.spv", []) == expected


def layout(line):
    return f"[layouts.a]\n{line}"


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("subgroup-size = 24", "subgroup-size: 24 is neither a power of two"),
        ("subgroup-size = 0", "subgroup-size: 0 is neither a power of two"),
        ('subgroup-size = "32"', "subgroup-size: '32' is neither"),
        ("full-subgroups = 1", "full-subgroups: expected `bool`"),
        (PIPELINE + 'topology = "points"', "number 1: unknown topology 'points'; did you mean"),
        (PIPELINE + 'vertex-inputs = { uv = "R8_UNORM" }', "'uv' is not a location"),
        (PIPELINE + 'vertex-inputs = { 1 = "R8_UNORM", 01 = "R8_UINT" }', "1 is listed twice"),
        (PIPELINE + 'vertex-inputs = { 0 = "R32_FLOAT" }', "did you mean 'R32_SFLOAT'?"),
        (layout('bindings = [{ set = 0, type = "ubo" }]'), "unknown descriptor type 'ubo'"),
        (layout('bindings = [{ type = "sampler" }]'), "the key 'set' is missing"),
        (layout('bindings = [{ set = -1, type = "sampler" }]'), "bindings[0].set: expected"),
        (layout("push-constants = [{ size = 4, stages = [] }]"), "stages is empty"),
        (layout('push-constants = [{ size = 4, stages = ["vx"] }]'), "unknown stage 'vx'"),
        (layout("push-constants = [{ size = 6 }]"), "multiple of 4"),
        (layout("push-constants = [{ size = 4 }, { offset = 4, size = 4 }]"), "share a stage"),
    ],
)
def test_a_wrong_value_is_a_config_error(configured, config, cause):
    run = configured(config)
    assert run.code == 2 and "spvguard.toml: " in run.err and cause in run.err


def test_a_config_can_name_every_stage():
    assert set(enumerants.STAGES) == set(STAGE_OF.values())
