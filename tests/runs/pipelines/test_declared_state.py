"""The keys of a config that concern more than one shader: depth-prepass, and a shared layout."""

from pathlib import Path

import pytest

from tests.inputs.captures.shaders import FRAGMENT, VERTEX, buffer_user
from tests.runs.pipelines.shaders import MISSING, faults
from tests.samples import compile_glsl

INVARIANT = VERTEX.replace("OpDecorate %in", "OpDecorate %position Invariant OpDecorate %in")
VULKAN = 'target-env = "vulkan1.2"\n'
LAYOUT = '[layouts.main]\nbindings = [{ set = 0, binding = 1, type = "uniform_buffer" }]\n'


def prepass(name):
    table = '[[pipeline]]\nstages = ["{name}.vert.spv", "{name}.frag.spv"]\n'
    return {"spvguard.toml": f'{VULKAN}{table}depth-prepass = "{name}"', "lit.frag.spv": FRAGMENT}


@pytest.mark.parametrize("plain", [[], ["lit.vert.spv"], ["z/depth.spv"]])
def test_both_positions_are_invariant(project, check, plain):
    shaders = {
        name: VERTEX if name in plain else INVARIANT for name in ("lit.vert.spv", "z/depth.spv")
    }
    project(prepass("z/depth.spv") | shaders)
    expected = {name: ["pipeline-invariance"] for name in plain}
    assert faults(check()) == faults(check("z/depth.spv")) == expected


def test_one_shader_for_both_passes_needs_nothing(project, check):
    project(prepass("{name}.vert.spv") | {"lit.vert.spv": VERTEX})
    assert faults(check()) == {}


def test_a_prepass_that_is_absent_is_an_error(project, check):
    project(prepass("depth.spv") | {"lit.vert.spv": INVARIANT})
    assert MISSING in check().names["lit.vert.spv"]


@pytest.mark.parametrize(
    "tables",
    [
        f'layout = "main"\n{LAYOUT}',
        f'{LAYOUT}[[pipeline]]\nstages = ["{{name}}.spv"]\nlayout = "main"',
    ],
)
def test_blocks_under_one_layout_agree(project, check, tables):
    project({"spvguard.toml": VULKAN + tables, "a.spv": buffer_user(), "b.spv": buffer_user()})
    assert faults(check()) == {}
    project({"b.spv": buffer_user(8)})
    run = check()
    assert faults(run) == {"a.spv": ["layout-block"], "b.spv": ["layout-block"]}
    assert "'gain' at offset 8, but a.spv has it at 4" in run.out
    alone = check("b.spv", "--depfile", "b.d")
    assert alone.files == {"b.spv": run.files["b.spv"]}
    assert "a.spv" in Path("b.d").read_text()
    project({"spvguard.toml": VULKAN})
    assert faults(check()) == {}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('type = "sampler", format = "R8_UNORM"', "a sampler has no format"),
        ('type = "storage_buffer", view-type = "2d"', "has no view-type"),
        ('type = "storage_image", format = "R8_UNROM"', "did you mean 'R8_UNORM'"),
        ('type = "storage_image", view-type = "2darray"', "did you mean '2d_array'"),
    ],
)
def test_a_wrong_view_is_explained(project, check, keys, message):
    project({"spvguard.toml": f"[layouts.a]\nbindings = [{{ set = 0, {keys} }}]", "a.spv": VERTEX})
    assert message in check().err


STORAGE = 'layout = "main"\n' + LAYOUT.replace("uniform_buffer", "storage_buffer")
SOURCES = '[[source]]\nfiles = ["*.comp"]\n'


def bodies(block, more=""):
    return (
        f"#version 450\nstruct Body {{ vec4 place; {more} }};\n"
        f"layout(binding = 1) buffer {block} {{ Body of{block}[]; }};\n"
        f"void main() {{ of{block}[0].place = vec4(1); }}\n"
    )


@pytest.mark.parametrize(("more", "is_stale"), [("", False), ("vec4 speed;", True)])
def test_an_array_of_one_struct_is_compared_under_any_block_name(project, check, more, is_stale):
    config = VULKAN + STORAGE + SOURCES
    project({"spvguard.toml": config, "a.comp": bodies("In"), "b.comp": bodies("Out", more)})
    assert faults(check()) == {name: ["layout-block"] for name in ["a.comp", "b.comp"] * is_stale}


def test_structured_buffers_are_compared_by_their_elements(project, check):
    def shader(kind, more):
        return (
            f"struct Body {{ float4 place; {more} }};\n"
            f"[[vk::binding(1)]] {kind}<Body> {kind.lower()};\n"
            f"float4 main() : SV_Target {{ return {kind.lower()}[0].place; }}\n"
        )

    project({"a.hlsl": shader("StructuredBuffer", ""), "spvguard.toml": VULKAN + STORAGE})
    project({"b.hlsl": shader("RWStructuredBuffer", "float4 speed;")})
    for name in "ab":
        compile_glsl(f"{name}.hlsl", f"{name}.spv", "-D", "-S", "frag", "-e", "main")
    assert "'Body[]' with a stride of 16" in check().out


IN_BUILD = "--config-from", "src", "--build-dir", "build"


def test_a_built_module_is_compared_with_those_beside_it(project, check):
    project({"src/spvguard.toml": f'{VULKAN}layout = "main"\n{LAYOUT}'})
    project({"build/a.spv": buffer_user(), "build/old/b.spv": buffer_user(8)})
    assert faults(check("build/a.spv", *IN_BUILD)) == {}
    project({"build/b.spv": buffer_user(8)})
    assert faults(check("build/a.spv", *IN_BUILD)) == {"build/a.spv": ["layout-block"]}


def test_in_a_build_a_source_is_compared_with_the_other_sources(project, check):
    project({"src/spvguard.toml": VULKAN + STORAGE + SOURCES, "build/CMakeCache.txt": ""})
    project({"src/a.comp": bodies("In"), "src/b.comp": bodies("In", "vec4 speed;")})
    assert faults(check("src/a.comp", *IN_BUILD)) == {"src/a.comp": ["layout-block"]}
