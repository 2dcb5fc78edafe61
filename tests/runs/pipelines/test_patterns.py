"""{path}, `optional` and `file#entry:stage`."""

import json

import pytest

from spvguard.spirv.assembler import assemble
from tests.rules import shorthand
from tests.runs.pipelines.shaders import (
    MISSING,
    POSITION,
    POSITION_DECORATION,
    UNWRITTEN,
    WRITE_POSITION,
    faults,
    fragment,
    stage,
    vertex,
)

GEOMETRY = stage("Geometry", "Output", 1, head="OpCapability Geometry")


def table(*stages, optional=False):
    return f"[[pipeline]]\nstages = {json.dumps(stages)}\noptional = {json.dumps(optional)}\n"


def broken(stem):
    return {f"{stem}.vert.spv": vertex(0), f"{stem}.frag.spv": fragment(1)}


def both_stages(vertex_name, fragment_name):
    """The fragment shader has an input that the vertex shader does not write."""
    lines = [
        "@shader",
        f'OpEntryPoint Vertex %vs "{vertex_name}" %position',
        f'OpEntryPoint Fragment %fs "{fragment_name}" %in',
        "OpExecutionMode %fs OriginUpperLeft",
        "OpDecorate %in Location 0",
        POSITION_DECORATION,
        "@types",
        POSITION,
        "%in = OpVariable %ptr_Input_f32 Input",
    ]
    for name, code in (("vs", WRITE_POSITION), ("fs", "")):
        lines += [f"%{name} = OpFunction %void None %fn %{name}_entry = OpLabel", code, "@end"]
    return shorthand.expand(lines)


TREE = table("{path}.vert.spv", "{path}.frag.spv", optional=True)


def test_one_table_links_a_tree(project, check):
    stems = "top", "a/b/deep", "a/dotted.name", "{name}/é x"
    project({"spvguard.toml": TREE, "lone.vert.spv": vertex(0), "a/lone.frag.spv": fragment(3)})
    for stem in stems:
        project(broken(stem))
    assert faults(check()) == {f"{stem}.frag.spv": [UNWRITTEN] for stem in stems}
    assert faults(check("a/b/deep.vert.spv")) == {"a/b/deep.frag.spv": [UNWRITTEN]}
    alone = check("lone.vert.spv")
    assert alone.code == 0 and "not linked" not in alone.err


def test_without_optional_a_stage_is_missing(project, check):
    project(
        {"spvguard.toml": table("{path}.vert.spv", "{path}.frag.spv"), "a/b.vert.spv": vertex()}
    )
    assert faults(check()) == {"a/b.vert.spv": [MISSING]}


def test_an_optional_table_of_plain_paths_links_once_both_exist(project, check):
    project({"spvguard.toml": table("v.spv", "f.spv", optional=True), "f.spv": fragment(1)})
    assert check().code == 0
    project({"v.spv": vertex(0)})
    assert faults(check()) == {"f.spv": [UNWRITTEN]}


def test_a_shared_stage_finds_the_tree_but_not_excluded_folders_or_other_projects(project, check):
    config = 'exclude = ["old/"]\n' + table("full.vert.spv", "{path}.frag.spv")
    project(
        {"spvguard.toml": config, "full.vert.spv": vertex(0), "own/spvguard.toml": "root = true"}
    )
    project({f"{stem}.frag.spv": fragment(1) for stem in ("a/b/c", "old/d", "own/e")})
    assert faults(check()) == faults(check("full.vert.spv")) == {"a/b/c.frag.spv": [UNWRITTEN]}


def test_path_and_name_go_together(project, check):
    project({"spvguard.toml": table("{path}/quad.vert.spv", "{path}/frag/{name}.spv")})
    project({"a/b/quad.vert.spv": vertex(0), "c/quad.vert.spv": vertex(1)})
    project({f"{stem}.spv": fragment(1) for stem in ("a/b/frag/x", "c/frag/y")})
    assert faults(check()) == faults(check("a/b/quad.vert.spv")) == {"a/b/frag/x.spv": [UNWRITTEN]}
    assert check("c/quad.vert.spv").code == 0


@pytest.mark.parametrize("name", ["a", "other"])
def test_an_optional_table_does_not_blame_stages_that_have_one_between_them(project, check, name):
    project({"spvguard.toml": TREE, **broken("s/a"), f"s/{name}.geom.spv": GEOMETRY})
    run = check()
    assert run.code == 0 and f"since s/{name}.geom.spv may belong between them" in run.err
    project({"spvguard.toml": TREE + table("s/a.vert.spv", f"s/{name}.geom.spv", "s/a.frag.spv")})
    run = check()
    assert run.code == 0 and "not linked" not in run.err
    project({"spvguard.toml": TREE + table("s/a.vert.spv", "s/a.frag.spv")})
    assert faults(check()) == {"s/a.frag.spv": [UNWRITTEN]}


def test_a_stray_geometry_shader_does_not_excuse_a_whole_folder(project, check):
    project({"spvguard.toml": TREE, **broken("a"), **broken("b"), "other.geom.spv": GEOMETRY})
    assert faults(check()) == {"a.frag.spv": [UNWRITTEN], "b.frag.spv": [UNWRITTEN]}


@pytest.mark.parametrize(
    ("names", "first", "second"),
    [
        (("main", "main"), "main:vertex", "main:fragment"),
        (("main", "main"), "main:VK_SHADER_STAGE_VERTEX_BIT", ":frag"),
        (("sky::vertex", "sky::fragment"), "sky::vertex", "sky::fragment:fragment"),
        (("a:1", "a:2"), "a:1", "a:2"),
    ],
)
def test_a_stage_picks_among_entry_points(project, check, names, first, second):
    project({"m.spv": both_stages(*names), "f.spv": fragment()})
    project({"spvguard.toml": table(f"m.spv#{first}", "f.spv")})
    assert check().code == 0
    project({"spvguard.toml": table(f"m.spv#{first}", f"m.spv#{second}")})
    assert faults(check()) == {"m.spv": [UNWRITTEN]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("m.spv#main:geometry", "no such geometry entry point, only Vertex entry point 'main' and"),
        ("m.spv#main:vertx", "did you mean 'main:vertex'?"),
        ("m.spv#{path}", "{path} must also stand in a path"),
    ],
)
def test_a_wrong_entry_point_is_a_config_error(project, check, text, cause):
    project({"spvguard.toml": table(text), "m.spv": both_stages("main", "main")})
    run = check()
    assert run.code == 2 and cause in run.err


def test_an_optional_table_passes_over_modules_without_its_entry_points(project, check):
    project({"spvguard.toml": table("{path}.spv#vs", "{path}.spv#fs", optional=True)})
    project({"a/lit.spv": both_stages("vs", "fs"), "a/other.spv": vertex(0)})
    run = check()
    assert (run.code, faults(run)) == (1, {"a/lit.spv": [UNWRITTEN]})


def test_an_optional_table_passes_over_headers_without_its_modules(project, check):
    def header(**modules):
        words = {name: assemble(text, (1, 0)).words for name, text in modules.items()}
        arrays = (f"{name}[] = {{{', '.join(map(hex, module))}}}" for name, module in words.items())
        return "".join(f"const uint32_t {array};\n" for array in arrays)

    config = 'include = ["*.h"]\n' + table("{name}.h#vs", "{name}.h#fs", optional=True)
    project({"spvguard.toml": config, "lit.h": header(vs=vertex(0), fs=fragment(1))})
    project({"depth.h": header(vs=vertex(0), skinned_vs=vertex(0))})
    run = check()
    assert (run.code, faults(run)) == (1, {"lit.h": [UNWRITTEN]})
