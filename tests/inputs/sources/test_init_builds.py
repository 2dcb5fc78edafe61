"""`init` on projects that say how they compile, or whose engine does."""

from pathlib import Path

import pytest
import tomli

from tests.inputs.sources.shaders import TINT, fragment, including
from tests.samples import compile_glsl

VERTEX = """#version 450
layout(location = 0) out vec3 n;
void main() { n = vec3(1); gl_Position = vec4(1); }
"""
READS = (
    "#version 450\nlayout(location = {}) in vec3 n;\nlayout(location = 0) out vec4 c;\n"
    "void main() {{ c = vec4(n, 1); }}\n"
)
FITS, MISFITS = READS.format(0), READS.format(1)
GEOMETRY = """#version 450
layout(points) in; layout(points, max_vertices = 1) out;
layout(location = 0) in vec3 a[]; layout(location = 1) out vec3 n;
void main() { n = a[0]; gl_Position = vec4(1); EmitVertex(); }
"""
UNFED = "VUID-RuntimeSpirv-OpEntryPoint-08743"


def config(name="spvguard.toml"):
    return tomli.loads(Path(name).read_text("utf-8"))


def stages():
    return [table["stages"] for table in config().get("pipeline", [])]


def test_a_script_counts_and_only_the_rest_is_guessed(project, cli, check):
    project({"build.sh": "glslc -DRED=1 s/a.frag -o a.spv\n", "s/t.glsl": TINT})
    project({"s/a.frag": fragment('#include "t.glsl"', "vec4(RED)"), "s/b.frag": fragment()})
    project({"tools/c.frag": fragment()})
    said = cli("init", "-j", "1").out
    assert "spvguard sync build.sh" in said and "2 sources, with guessed options" in said
    assert config("spvguard-sources.toml")["source"][0]["defines"] == {"RED": 1}
    (guess,) = config()["source"]
    assert guess["target-env"] == "vulkan1.0"
    assert [glob for glob in guess["files"] if "frag" in glob] == ["s/b.frag", "tools/**/*.frag"]
    assert check().names == {"s/a.frag": [], "s/b.frag": [], "tools/c.frag": []}
    assert cli("sync", "--check", "build.sh").code == 0


def test_an_earlier_sync_is_kept(project, cli, check):
    synced = '[[source]]\nfiles = ["a.frag"]\ndefines = { RED = 2 }\n'
    project({"spvguard-sources.toml": synced, "a.frag": fragment(colour="vec4(RED)")})
    project({"build.sh": "glslc -DRED=1 a.frag\n"})
    cli("init")
    assert Path("spvguard-sources.toml").read_text() == synced
    assert "source" not in config() and check().names == {"a.frag": []}


def test_a_source_that_its_build_rejects_stays_guarded(project, cli, check):
    project({"build.sh": "glslc a.frag\n", "a.frag": fragment(colour="typo")})
    assert "own command fails for 1 source:\n  a.frag: line 5" in cli("init").out
    assert check().names == {"a.frag": ["compile-error"]}


def test_a_source_whose_build_needs_another_compiler_is_excluded(project, cli, check):
    project({"build.sh": "dxc -spirv -T ps_6_0 a.hlsl -Fo a.spv\nglslc b.frag\n"})
    project({"a.hlsl": "float4 main() : SV_Target { return 1; }", "b.frag": fragment()})
    assert "could not be checked here:\n  a.hlsl: " in cli("init").out
    assert config()["exclude"] == ["/a.hlsl"] and check().names == {"b.frag": []}


def test_no_makefile_is_run(project, cli):
    project({"b/meson-info/x": "", "b/Makefile": "X := $(shell touch ran)\n", "a.frag": fragment()})
    assert cli("init").code == 0 and not Path("b/ran").exists()


@pytest.mark.parametrize(
    "text", [fragment(colour="typo"), including("lost.h"), fragment().replace("main", "mian")]
)
def test_a_broken_source_is_not_hidden_in_silence(project, cli, check, text):
    project({"s/a.frag": fragment(), "s/b.frag": text})
    assert "hides 1 source that may be broken" in cli("init").out
    assert check().code == 0
    project({"spvguard.toml": Path("spvguard.toml").read_text().replace('  "s/b.frag",', "#")})
    assert set(check().names["s/b.frag"]) == {
        "unguarded-source" if "mian" in text else "compile-error"
    }


def test_stages_of_one_name_are_linked(project, cli, check):
    project({"s/a.vert": VERTEX, "s/a.frag": FITS, "s/alone.frag": MISFITS})
    project({"s/g.vert": VERTEX, "s/g.geom": GEOMETRY, "s/g.frag": MISFITS})
    assert "Linked 2 pipelines" in cli("init").out
    assert len(stages()) == 2 and check().code == 0
    project({"s/new/b.vert": VERTEX, "s/new/b.frag": MISFITS})
    assert check().names["s/new/b.frag"] == [UNFED]


def test_no_pattern_links_stages_that_do_not_fit(project, cli, check):
    partners = {"s/a": FITS, "s/b": MISFITS, "s/x/c": FITS, "t/d": FITS, "t/y/e": "#version 450\n?"}
    for stem, text in partners.items():
        project({f"{stem}_vs.glsl": VERTEX, f"{stem}_fs.glsl": text})
    assert "1 pipeline that did not link:\n  s/b_fs.glsl: " in cli("init").out
    firsts = sorted(first for first, _ in stages())
    assert firsts == ["s/a_vs.glsl", "s/x/{path}_vs.glsl", "t/{name}_vs.glsl"]
    assert check().code == 0


def test_the_entry_points_of_one_file_are_linked(project, cli, check):
    text = """struct V { float4 p : SV_Position; [[vk::location(0)]] float4 c : COLOR; };
V vs() { V v; v.p = 1; v.c = 1; return v; }
float4 ps([[vk::location(0)]] float4 c : COLOR) : SV_Target { return c; }
"""
    project({"s/a.hlsl": text})
    cli("init")
    assert stages() == [["s/{path}.hlsl#vs", "s/{path}.hlsl#ps"]] and check().code == 0
    project({"s/a.hlsl": text.replace("ps([[vk::location(0", "ps([[vk::location(3")})
    assert check().names["s/a.hlsl"] == [UNFED]


def test_the_entry_points_of_one_slang_module_are_linked(project, cli, check, slangc):
    text = """[shader("vertex")] float4 vs() : SV_Position { return 1; }
[shader("fragment")] float4 ps() : SV_Target { return 1; }
"""
    project({"s/a.slang": text})
    assert "Linked 1 pipeline" in cli("init").out
    assert [stage.partition("#")[0] for stage in stages()[0]] == ["s/{path}.slang"] * 2
    assert check().code == 0


def without_version(text):
    return text.partition("\n")[2]


DIALECTS = {
    "godot": lambda last: f"#[vertex]\n{VERTEX}#[fragment]\n{last}",
    "hazel": lambda last: f"#type vertex\r\n{VERTEX}#type pixel\r\n{last}",
    "retroarch": lambda last: (
        f'#version 450\n#include "vertex.inc"\n#pragma stage fragment\n{without_version(last)}'
    ),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_sections_are_recognised_and_linked(project, cli, check, dialect):
    name = "s/a.slang" if dialect == "retroarch" else "s/a.glsl"
    project({"s/vertex.inc": f"#pragma stage vertex\n{without_version(VERTEX)}"})
    project({name: DIALECTS[dialect](FITS)})
    cli("init")
    assert config()["source"][0]["sections"] == dialect and check().names == {name: []}
    project({name: DIALECTS[dialect](MISFITS)})
    assert check().names[name] == [UNFED]


def test_a_marker_in_a_comment_is_none(project, cli):
    project({"a.frag": fragment("/*\n#type vertex\n*/")})
    cli("init")
    assert "sections" not in config()["source"][0]


def test_a_stage_of_another_name_may_lie_between(project, cli, check):
    project({"s/g/a.vert": VERTEX, "s/g/grow.geom": GEOMETRY, "s/g/a.frag": MISFITS})
    project({"s/b.vert": VERTEX, "s/b.frag": FITS})
    assert "Linked 2 pipelines" in cli("init").out
    assert stages() == [
        ["s/{path}.vert", "s/{path}.frag"],
        ["s/g/a.vert", "s/g/grow.geom", "s/g/a.frag"],
    ]
    assert cli("check").out == "Checked 5 modules: no errors.\n"


def test_binaries_of_one_name_are_linked(project, cli, check):
    project({"a.vert": VERTEX, "a.frag": FITS, "b.frag": MISFITS})
    compile_glsl("a.vert", "vert.spv")
    compile_glsl("a.frag", "frag.spv")
    cli("init")
    assert ["vert.spv", "frag.spv"] in stages() and check().code == 0
    compile_glsl("b.frag", "frag.spv")
    assert check().names["frag.spv"] == [UNFED]


def test_sections_that_do_not_fit_are_muted_for_that_file_alone(project, cli, check):
    project({"s/a.glsl": DIALECTS["hazel"](FITS), "s/b.glsl": DIALECTS["hazel"](MISFITS)})
    assert "did not link:\n  s/b.glsl: " in cli("init").out
    assert stages() == [["s/{path}.glsl"]] and check().code == 0
    assert config()["per-file-ignores"] == {"s/b.glsl": [UNFED]}
    project({"s/c.glsl": DIALECTS["hazel"](MISFITS)})
    assert check().names["s/c.glsl"] == [UNFED]
