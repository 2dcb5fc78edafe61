"""Every variant of a stage is linked, with the closest variants of the others."""

from tests.inputs.sources.shaders import HLSL, table

VERTEX = """\
#version 450
#if FOG
layout(location = 0) out float fog;
void main() { fog = 1; gl_Position = vec4(0); }
#else
void main() { gl_Position = vec4(0); }
#endif
"""
FRAGMENT = """\
#version 450
layout(location = 0) out float colour;
#if FOG
layout(location = 0) in float fog;
void main() { colour = fog; }
#else
void main() { colour = 0; }
#endif
"""


def linked(project, check, of_vertex, of_fragment):
    config = table("a.vert", of_vertex) + table("a.frag", of_fragment)
    config += '[[pipeline]]\nstages = ["a.vert", "a.frag"]\n'
    project({"spvguard.toml": config, "a.vert": VERTEX, "a.frag": FRAGMENT})
    done = check()
    return [fault["module"] for fault in done.files["a.frag"]], done.err


def test_a_variant_that_the_other_stage_lacks_is_linked(project, check):
    faulty, _ = linked(project, check, "variants = [{}, {SKIN = 1}]", "variants = [{}, {FOG = 1}]")
    assert faulty == ["FOG=1"]


def test_it_is_linked_with_the_variant_that_shares_its_macros(project, check):
    of_vertex = "matrix = { FOG = [0, 1], SKIN = [0, 1] }"
    faulty, said = linked(project, check, of_vertex, "matrix = { FOG = [1, 0], HALF = [0, 1] }")
    assert (faulty, "no counterpart" in said) == ([], False)


def test_a_variant_without_a_counterpart_is_pointed_out(project, check):
    faulty, said = linked(
        project, check, "matrix = { FOG = [0, 1] }", "matrix = { FOG = [0, 1, 2] }"
    )
    assert (faulty, "a.frag#FOG=2 has no counterpart" in said) == ([], True)


def test_it_must_fit_some_variant_unless_it_has_another_pipeline(project, check):
    of_vertex = "variants = [{ FOG = 0 }, { FOG = 0, SKIN = 1 }]"
    faulty, _ = linked(project, check, of_vertex, "matrix = { FOG = [0, 1] }")
    assert faulty == ["FOG=1"]
    with open("spvguard.toml", "a") as config:
        config.write(table("fog.vert", "defines = { FOG = 1 }"))
        config.write('[[pipeline]]\nstages = ["fog.vert", "a.frag#FOG=1"]\n')
    project({"fog.vert": VERTEX})
    assert check().code == 0


def test_an_unlisted_entry_point_is_no_stage(project, check):
    config = table("a.hlsl", 'compiler = "glslc"', 'entry-points = { vs = "vertex" }')
    config += table("a.frag") + '[[pipeline]]\nstages = ["a.hlsl", "a.frag"]\n'
    project({"spvguard.toml": config, "a.hlsl": HLSL, "a.frag": FRAGMENT})
    assert check().names == {"a.frag": [], "a.hlsl": ["unlisted-entry-point"]}
