"""Sources in `check` and the other commands."""

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest

from spvguard.report import FORMATS
from tests.inputs.sources.shaders import HLSL, TINT, fragment, including, table
from tests.platforms.marks import needs_shell
from tests.workflows.watch.test_watch import watch  # noqa: F401

DOUBLE = fragment(colour="vec4(double(gl_FragCoord.x) / 3)")
ON_DEVICE = 'profiles = ["vulkan1.1"]\n'
VERTEX = """\
#version 450
#if !BARE
layout(location = 0) out
#endif
vec4 shade;
void main() { gl_Position = shade = vec4(0); }
"""
SHADED = fragment("layout(location = 0) in vec4 shade;", "shade")
PIPELINE = '[[pipeline]]\nstages = ["{name}.vert", "{name}.frag"]\n'
SIZED = """\
#version 450
layout(local_size_x = 1) in;
layout(constant_id = 0) const int TILE = 1;
shared vec4 tile[TILE * ROWS];
void main() { tile[0] = vec4(1); }
"""


@pytest.fixture
def compiler_runs(install, tmp_path_factory):
    """Call it for the number of times that glslc has run since the last call."""
    log = tmp_path_factory.mktemp("log") / "runs"
    real = shlex.quote(shutil.which("glslc"))
    install("glslc", f'printf x >> {shlex.quote(str(log))}\nexec {real} "$@"')

    def count():
        runs = len(log.read_text()) if log.exists() else 0
        log.write_text("")
        return runs

    return count


def test_a_named_source_needs_no_table(project, check):
    project({"a.frag": including("t.glsl"), "t.glsl": TINT, "b.ps.hlsl": "float4 main( {"})
    assert check("a.frag").code == 0
    assert set(check("b.ps.hlsl").names["b.ps.hlsl"]) == {"compile-error"}
    unnamed = check()
    assert unnamed.code == 2 and "spvguard init" in unnamed.err


def test_the_last_table_that_matches_counts_alone(project, check):
    config = table("*.frag", "defines = { A = 1 }") + table("b.frag", "defines = { B = 1 }")
    project({"spvguard.toml": config, "s/spvguard.toml": table("c.frag")})
    project(dict.fromkeys(["a.frag", "b.frag", "s/a.frag", "s/c.frag"], fragment(colour="vec4(A)")))
    assert [name for name, found in check().names.items() if found] == ["b.frag", "s/c.frag"]


def test_settings_name_the_source_or_one_variant(project, check):
    config = ON_DEVICE + 'exclude = ["old/"]\n' + table("*.frag", "variants = [{N = 1}, {N = 2}]")
    config += '[files."a.frag"]\nassume = ["shaderFloat64"]\n'
    config += '[files."b.frag#N=1"]\nassume = ["shaderFloat64"]\n'
    project({"spvguard.toml": config, "a.frag": DOUBLE, "b.frag": DOUBLE, "old/c.frag": DOUBLE})
    modules = {
        path: [diagnostic["module"] for diagnostic in found]
        for path, found in check().files.items()
    }
    assert modules == {"a.frag": [], "b.frag": ["N=2"]}


@pytest.mark.parametrize("format", FORMATS)
def test_a_compile_error_has_its_place_in_every_format(project, cli, format):
    project({"a.frag": including("t.glsl"), "t.glsl": "\n" * 76 + "float x = typo;\n" + TINT})
    done = cli("check", "a.frag", "--format", format)
    assert done.code == 1 and "compile-error" in done.out
    assert format == "summary" or ("t.glsl" in done.out and "77" in done.out)


def test_an_unchanged_source_starts_no_compiler(project, check, compiler_runs):
    files = {"a.frag": including("t.glsl"), "b.frag": "broken", "t.glsl": TINT}
    project({"spvguard.toml": table("*.frag")} | files)
    first = check()
    assert compiler_runs() in (1, 2)  # One batch for each worker.
    assert (check(), compiler_runs()) == (first, 0)
    project({"t.glsl": TINT + "\n"})
    assert (check(), compiler_runs()) == (first, 1)


def test_a_missing_compiler_is_exit_2(project, cli, no_compilers):
    project({"spvguard.toml": table("*.frag"), "a.frag": fragment()})
    done = cli("check")
    assert done.code == 2 and "a.frag" in done.err and "install the Vulkan SDK" in done.err


def test_a_crash_is_reported_for_its_file_alone(project, check, install):
    config = table("*.frag", 'compiler = "glslang"') + table("b.frag", 'compiler = "glslc"')
    project({"spvguard.toml": config, "a.frag": fragment(), "b.frag": fragment()})
    install("glslc", "kill -SEGV $$")
    done = check()
    assert (done.code, done.names) == (2, {"a.frag": [], "b.frag": ["unreadable"]})


def test_the_depfile_lists_the_headers(project, cli):
    project({"spvguard.toml": table("*.frag", 'args = ["-Iinc"]'), "inc/t.glsl": TINT})
    project({"a.frag": including("t.glsl"), "inc/other.glsl": TINT})
    assert cli("check", "a.frag", "--stamp", "ok", "--depfile", "ok.d").code == 0
    listed = Path("ok.d").read_text()
    assert "inc/t.glsl" in listed and "other.glsl" not in listed


def test_requires_covers_every_variant(project, cli):
    text = DOUBLE.replace("double", "REAL")
    variants = 'variants = [{ REAL = "float" }, { REAL = "double" }]'
    project({"spvguard.toml": table("*.frag", variants), "a.frag": text})
    said = cli("requires").out
    assert "shaderFloat64" in said and "a.frag#REAL=double" in said


def test_a_baseline_outlives_edits_to_the_source(project, cli, check):
    project({"spvguard.toml": ON_DEVICE + table("*.frag"), "a.frag": DOUBLE})
    assert cli("baseline").code == 0
    project({"a.frag": DOUBLE.replace("void main", "// moved down\nvoid main")})
    assert check().code == 0
    project({"a.frag": DOUBLE + "typo"})
    assert check().names == {"a.frag": ["compile-error"]}


def test_a_pipeline_links_like_variants(project, check):
    variants = "variants = [{ BARE = 0 }, { BARE = 1 }]"
    guarded = fragment("#if BARE\nconst vec4 shade = vec4(1);\n#else", "shade").replace(
        "#else", "#else\nlayout(location = 0) in vec4 shade;\n#endif"
    )
    config = table("a.*", variants) + PIPELINE
    project({"spvguard.toml": config, "a.vert": VERTEX, "a.frag": guarded})
    assert check().code == 0
    project({"a.frag": SHADED})
    assert [diagnostic["module"] for diagnostic in check("a.vert").files["a.frag"]] == ["BARE=1"]


def test_a_stage_without_variants_meets_each_of_the_other(project, check):
    config = table("a.frag") + table("a.vert", "variants = [{ BARE = 0 }, { BARE = 1 }]")
    project({"spvguard.toml": config + PIPELINE, "a.vert": VERTEX, "a.frag": SHADED})
    assert check().code == 1


def test_a_pipeline_can_name_a_variant(project, check):
    config = table("a.*", "variants = [{ BARE = 0 }, { BARE = 1 }]")
    project({"a.vert": VERTEX, "a.frag": SHADED})
    for bare in (0, 1):
        stages = json.dumps([f"a.vert#BARE={bare}", "a.frag#BARE=1"])
        project({"spvguard.toml": f"{config}[[pipeline]]\nstages = {stages}"})
        assert check().code == bare


@pytest.mark.parametrize("stages", [["a.hlsl"], ["a.hlsl#vs", "a.hlsl#ps"]])
def test_a_pipeline_of_one_hlsl_file(project, check, stages):
    config = table("a.hlsl", 'entry-points = { vs = "vertex", ps = "fragment" }')
    project({"spvguard.toml": f"{config}[[pipeline]]\nstages = {json.dumps(stages)}"})
    project({"a.hlsl": HLSL})
    assert check().code == 0
    project({"a.hlsl": HLSL.replace("ps()", "ps(float4 c : COLOR)").replace("n 1", "n c")})
    assert check().code == 1


@pytest.mark.parametrize(("named", "failing"), [("a.comp", 2), ("a.comp#ROWS=2", 1)])
def test_specializations(project, check, named, failing):
    config = ON_DEVICE + table("a.comp", "variants = [{ ROWS = 1 }, { ROWS = 2 }]")
    config += f'[[specialization]]\nfiles = ["{named}"]\nvalues = [{{ TILE = 2048 }}]\n'
    project({"spvguard.toml": config, "a.comp": SIZED})
    assert len(check().files["a.comp"]) == failing


def test_the_watcher_follows_sources_and_headers(project, watch):  # noqa: F811
    config = table("s/*.frag", 'include-dirs = ["inc"]')
    files = {"s/a.frag": including("t.glsl"), "s/b.frag": fragment(), "inc/t.glsl": TINT}
    watcher = watch({"spvguard.toml": config} | files, "s")
    watcher.until("Checked 2", "no errors")
    project({"inc/t.glsl": TINT.replace("1.0", "typo")})
    watcher.until("inc/t.glsl:1:27: error: 'typo'", "Checked 1")
    project({"s/t.glsl": TINT})
    watcher.until("s/a.frag: fixed")
    project({"s/b.frag": including("later.glsl")})
    watcher.until("s/b.frag:3:1: error")
    project({"s/later.glsl": TINT})
    watcher.until("s/b.frag: fixed")


def test_the_watcher_follows_hlsl(project, watch):  # noqa: F811
    config = table("*.hlsl", 'compiler = "glslang"', 'entry-points = { ps = "fragment" }')
    watcher = watch({"spvguard.toml": config, "a.hlsl": HLSL})
    watcher.until("no errors")
    project({"a.hlsl": HLSL.replace("return 1", "return typo")})
    watcher.until("a.hlsl:2:34: error")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('compiler = "glsl"', "did you mean 'glslc'"),
        ('compiler = "./tools/glslc"', "not a path"),
        ('args = ["-o", "x"]', "does not pass '-o'"),
        ('args = ["-O -g"]', "a string of its own"),
        ('defines = { "A B" = 1 }', "'A B' is not a name"),
        ('variants = [{ A = "1\\n#include <x>" }]', "a single line"),
        ('entry-points = { "-o" = "vertex" }', "'-o' is not a name"),
        ('entry-points = { vs = "vertx" }', "did you mean 'vertex'"),
        ('output = "{path}.spv"', "unknown placeholder"),
        ('include-dirs = ["a\\u0000"]', "NUL"),
        ('include-dir = ["a"]', "include-dirs"),
    ],
)
def test_a_faulty_table_is_named(project, cli, line, cause):
    project({"spvguard.toml": table("*.frag", line), "a.frag": fragment()})
    done = cli("check")
    assert done.code == 2 and "[[source]] number 1" in done.err and cause in done.err


@needs_shell
@pytest.mark.parametrize("compiler", ["glslc", "glslang"])
def test_a_strangers_checkout_runs_and_writes_nothing(project, check, cli, monkeypatch, compiler):
    top = Path.cwd()
    monkeypatch.setenv("MARK", str(top / "mark"))
    defines = 'defines = { A = "$(touch $MARK); `touch $MARK` > $MARK" }'
    names = ["$(touch $MARK).frag", "; touch mark;.frag", "-omark.frag", "@options.frag"]
    project(dict.fromkeys(names, fragment()) | {"options.frag": fragment()})
    project({compiler: '#!/bin/sh\ntouch "$MARK"\n'})
    Path(compiler).chmod(0o755)
    monkeypatch.setenv("PATH", f".{os.pathsep}{top}", prepend=os.pathsep)
    before = set(top.rglob("*"))
    assert cli("init").code == 0
    project({"spvguard.toml": table("*.frag", f'compiler = "{compiler}"', defines)})
    done = check()
    assert (done.code, len(done.files)) == (0, 5)
    assert set(top.rglob("*")) - before == {top / "spvguard.toml"}


def test_an_error_of_all_variants_is_reported_once(project, check):
    config = table("*.frag", "variants = [{ A = 1 }, { A = 2 }, { B = 1 }]")
    project({"spvguard.toml": config, "all.frag": fragment(colour="typo")})
    project({"one.frag": fragment(colour="vec4(A)")})
    undeclared = {
        path: [
            diagnostic["module"] for diagnostic in found if "undeclared" in diagnostic["message"]
        ]
        for path, found in check().files.items()
    }
    assert undeclared == {"all.frag": [None], "one.frag": ["B=1"]}


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("module a;\npublic float weight() { return 1; }", True),
        ("implementing lib;\nfloat part() { return other(); }", True),
        ("float weight() { return typo; }", False),
        ("float4 unmarked() : SV_Target { return 1; }", False),
    ],
)
def test_a_slang_library_has_nothing_to_validate(project, check, slangc, text, passes):
    library = "module lib;\n__include a;\nfloat other() { return 1; }"
    project({"spvguard.toml": table("*.slang"), "a.slang": text, "lib.slang": library})
    assert (check("a.slang").code == 0) == passes


def test_a_variant_can_be_another_stage(project, check):
    text = (
        "#version 450\n#ifdef VERTEX\n#pragma shader_stage(vertex)\n"
        "void main() { gl_Position = vec4(0); }\n#else\n#pragma shader_stage(fragment)\n"
        "void main() { gl_FragDepth = 0; }\n#endif\n"
    )
    project({"spvguard.toml": table("a.glsl", "variants = [{ VERTEX = 1 }, {}]"), "a.glsl": text})
    done = check()
    assert done.code == 0 and "Checked 2 modules" in done.err
