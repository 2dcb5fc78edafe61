"""`matrix`, `builds`, targets, and which table counts."""

import json
from pathlib import Path

import pytest

from spvguard.model.sources import Build, SourceTable
from spvguard.spirv.decoder import decode
from tests.inputs.sources.shaders import HLSL, compiled, fragment, table
from tests.repositories import commit_all, git

ON_DEVICE = 'profiles = ["vulkan1.1"]\n'
SOURCES = "spvguard-sources.toml"
RAYS = """\
#version 460
#if !RAY_QUERY
#extension GL_EXT_ray_tracing : require
#endif
void main() {}
"""
MESH = """\
#version 460
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 1) in;
layout(triangles, max_vertices = 3, max_primitives = 1) out;
void main() { SetMeshOutputsEXT(0, 0); }
"""


def test_a_matrix_multiplies_each_variant(project, check):
    config = table(
        "a.frag", "variants = [{}, { Z = 1, A = 2 }]", "matrix = { B = [1], A = [0, 1] }"
    )
    project(
        {
            "spvguard.toml": ON_DEVICE + config,
            "a.frag": fragment(colour="vec4(double(A) / 3 * gl_FragCoord.x)"),
        }
    )
    modules = [found["module"] for found in check().files["a.frag"]]
    assert modules == ["A=0 B=1", "A=1 B=1", "A=2 B=1 Z=1"]


def test_a_build_has_its_own_stage_target_and_compiler(project):
    project({"a.rgen": RAYS})
    query = Build(stage="compute", entry="main", defines={"RAY_QUERY": "1"}, args=("-O",))
    builds = (Build(), query, Build(compiler="glslang", target_env="vulkan1.2"))
    modules = compiled("a.rgen", builds=builds).modules
    assert [
        (module.name, module.entry[1], decode(module.content).version) for module in modules
    ] == [
        (None, "raygen", (1, 6)),
        ("compute -O RAY_QUERY=1", "compute", (1, 6)),
        ("glslang vulkan1.2", "raygen", (1, 5)),
    ]


def test_builds_name_entry_points(project, check):
    builds = 'builds = [{ entry = "vs", stage = "vertex" }, { entry = "px", stage = "fragment" }]'
    project({"spvguard.toml": table("a.hlsl", builds), "a.hlsl": HLSL})
    modules = {found["rule"]: found["module"] for found in check().files["a.hlsl"]}
    assert modules == {"compile-error": "fragment px", "unlisted-entry-point": None}


def test_a_binary_belongs_to_the_first_build_that_names_it():
    top = Path.cwd()
    builds = (Build(), Build(args=("-O",), output="{stem}.{Q}.spv"))
    declared = SourceTable(builds=builds, matrix={"Q": ("0", "1")}, output="{file}.spv", folder=top)
    outputs = [compilation.output for compilation in declared.compilations(top / "s/a.frag")]
    assert outputs == [top / "s/a.frag.spv", None, top / "s/a.0.spv", top / "s/a.1.spv"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("matrix = { A = [] }", "A has no values"),
        ("matrix = { " + ", ".join(f"M{n} = [0, 1]" for n in range(60)) + " }", "limit of 10,000"),
        ('builds = [{}, { stage = "vertx" }]', "build number 2: "),
        ('builds = [{ args = ["-o", "x"] }]', "does not pass '-o'"),
        ("builds = [{ define = { A = 1 } }]", "unknown key 'define'"),
        ('builds = [{ output = "{Q}.spv" }]', "unknown placeholder"),
        ('target-env = "vulkan13"', "did you mean 'vulkan1.3'"),
        ('sections = "unity"', "godot, retroarch, hazel"),
    ],
)
def test_a_faulty_table_is_named(project, cli, line, cause):
    project({"spvguard.toml": table("*.frag", line), "a.frag": fragment()})
    done = cli("check")
    assert done.code == 2 and "[[source]] number 1" in done.err and cause in done.err


def test_the_sources_file_needs_no_config_and_yields_to_one(project, check):
    project({SOURCES: table("*.frag", "defines = { A = 1 }")})
    project(dict.fromkeys(["a.frag", "b.frag"], fragment(colour="vec4(A)")))
    assert check().names == {"a.frag": [], "b.frag": []}
    project({"spvguard.toml": table("b.frag")})
    for flags in ([], ["--config", "spvguard.toml"]):
        assert [name for name, found in check(*flags).names.items() if found] == ["b.frag"]
    assert check("a.frag", "--isolated").code == 1


def test_the_sources_file_holds_nothing_else(project, cli):
    project({SOURCES: ON_DEVICE + table("*.frag"), "a.frag": fragment()})
    done = cli("check")
    assert done.code == 2 and f"{SOURCES}: it holds only [[source]]" in done.err


@pytest.mark.parametrize(("later", "is_lost"), [("*.frag", True), ("b.frag", False)])
def test_a_table_that_is_replaced_whole_is_pointed_out(project, cli, later, is_lost):
    project({"spvguard.toml": table("*.frag", "defines = { A = 1 }") + table(later)})
    project(dict.fromkeys(["a.frag", "b.frag"], fragment()))
    done = cli("check")
    assert (done.code, "number 1: counts for no file" in done.out + done.err) == (0, is_lost)


@pytest.mark.parametrize(
    ("first", "later", "others", "is_checked"),
    [
        ("s/*.frag", "s/*.frag", [], True),
        ("s/a.frag", "**/*.frag", [], True),
        ("s/**/*.frag", "s/*.frag", [], True),
        ("s/**/*.frag", "s/*.frag", ["s/ui/b.frag"], False),
        ("s/*.frag", "s/a.frag", [], False),
    ],
)
def test_it_is_still_checked_unless_the_later_is_an_override(
    project, cli, check, first, later, others, is_checked
):
    commit_all({"README": ""})
    project({"spvguard.toml": table(first, "defines = { A = 1 }") + table(later)})
    project({"s/a.frag": fragment("#if A\n#error\n#endif")} | dict.fromkeys(others, fragment()))
    git("add", "--all")
    for done in (check(), check("s"), check("s/a.frag"), cli("hook", "--format", "json")):
        assert [fault["module"] for fault in done.files["s/a.frag"]] == ["table-1"] * is_checked


@pytest.mark.parametrize(
    "config",
    ['target-env = "vulkan1.3"\n' + table("*.frag"), table("*.frag", 'target-env = "vulkan1.3"')],
)
def test_a_stated_target_wins_over_the_profiles(project, check, config):
    project({"spvguard.toml": ON_DEVICE + config, "a.frag": fragment()})
    done = check()
    assert done.code == 1 and "1.6" in done.files["a.frag"][0]["message"]


@pytest.mark.parametrize("compiler", ["glslc", "glslang"])
@pytest.mark.parametrize(
    ("name", "text", "feature"),
    [("a.mesh", MESH, "meshShader"), ("a.rgen", RAYS, "rayTracingPipeline")],
)
def test_a_stage_that_the_device_lacks_is_no_compile_error(
    project, check, compiler, name, text, feature
):
    project({"spvguard.toml": ON_DEVICE + table(name, f'compiler = "{compiler}"'), name: text})
    done = check()
    assert "compile-error" not in done.names[name] and feature in json.dumps(done.files)
