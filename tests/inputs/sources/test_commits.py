"""Real commits, with real compilers behind the hook."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.inputs.sources.shaders import HLSL, SLANG, TINT, fragment, including, table
from tests.platforms.marks import not_under_wine
from tests.repositories import git
from tests.samples import ROOT, SPVGUARD, compile_glsl
from tests.workflows.build import builds

STALE = "[stale-module]"
BROKEN = "[compile-error]"
RED = fragment(colour="vec4(1, 0, 0, 1)")
WITH_OUTPUT = table("s/*.frag", 'output = "{file}.spv"')


@pytest.fixture
def commit(project, monkeypatch):
    """Call it with the files to write and stage. Gives what the hook says if it blocks, else ''."""
    for name in [
        variable for variable in os.environ if variable.startswith(("GIT_", "PRE_COMMIT"))
    ]:
        monkeypatch.delenv(name)
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.setenv(f"GIT_{name}", "test")
    git("init", "-q")
    project({".git/hooks/pre-commit": f"#!/bin/sh\nexec {shlex.join(SPVGUARD)} hook\n"})
    Path(".git/hooks/pre-commit").chmod(0o755)

    def run(files=None, *flags):
        if files is not None:
            project(files)
            git("add", "-A")
        done = builds.run("git", "commit", "-m", "change", *flags)
        assert "Traceback" not in done.stdout and "nothing to commit" not in done.stdout
        return done.stdout if done.returncode else ""

    return run


@pytest.fixture
def built(project, commit):
    """Call it with files; it commits them with the binary of s/a.frag, past the hook."""

    def run(files, *flags):
        project({"spvguard.toml": WITH_OUTPUT} | files)
        compile_glsl("s/a.frag", "s/a.frag.spv", *flags)
        commit({}, "--no-verify")

    return run


@pytest.mark.parametrize("compiler", ["glslc", "glslang"])
def test_a_header_checks_exactly_the_sources_that_use_it(commit, compiler):
    config = table("s/*.frag", f'compiler = "{compiler}"', 'include-dirs = ["inc"]')
    files = {"s/a.frag": including("t.glsl"), "s/old.frag": "broken", "inc/t.glsl": TINT}
    commit({"spvguard.toml": config} | files, "--no-verify")
    assert not commit({"inc/t.glsl": TINT.replace("1.0", "0.5")})
    said = commit({"inc/t.glsl": "\n" + TINT.replace("1.0", "typo")})
    assert "inc/t.glsl:2:27: error: 'typo'" in said and "s/a.frag" in said
    assert "old.frag" not in said
    git("rm", "-f", "inc/t.glsl")
    assert BROKEN in commit()


@pytest.mark.parametrize("compiler", ["glslc", "glslang"])
def test_hlsl(commit, compiler):
    stages = 'entry-points = { vs = "vertex", ps = "pixel" }'
    config = table("*.hlsl", f'compiler = "{compiler}"', stages)
    assert not commit({"spvguard.toml": config, "a.hlsl": HLSL})
    said = commit({"a.hlsl": HLSL.replace("return 1", "return typo")})
    assert "a.hlsl:2:34: error" in said and said.count("'typo'") == 1


def test_slang(commit, slangc):
    files = {"s/a.slang": f"import lib;\n{SLANG}", "s/lib.slang": "float weight() { return 1; }"}
    assert not commit({"spvguard.toml": table("s/*.slang")} | files)
    assert "s/lib.slang:1:25: error" in commit({"s/lib.slang": "float weight() { return nope; }"})


def test_a_source_that_compiles_can_still_fail_on_the_device(commit):
    config = 'profiles = ["vulkan1.1"]\n' + table("*.frag", "variants = [{}, { WIDE = 1 }]")
    text = fragment("#if WIDE\n#define float double\n#endif", "vec4(float(gl_FragCoord.x) / 3)")
    said = commit({"spvguard.toml": config, "a.frag": text})
    assert "shaderFloat64" in said and "a.frag#WIDE=1" in said and "1 error" in said


def test_the_staged_text_is_compiled(project, commit):
    project({"spvguard.toml": table("*.frag"), "a.frag": including("t.glsl")})
    git("add", "-A")
    project({"t.glsl": TINT})
    assert "must also be staged" in commit()
    git("add", "-A")
    project({"t.glsl": "broken", "a.frag": "broken"})
    assert not commit()


def test_a_change_to_the_table_compiles_again(commit):
    config = table("*.frag", "defines = { LEVEL = 1 }")
    assert not commit({"spvguard.toml": config, "a.frag": fragment(colour="vec4(LEVEL)")})
    assert BROKEN in commit({"spvguard.toml": table("*.frag")})


@not_under_wine("a hook that its Linux git starts gets the whole PATH again")
def test_only_a_commit_of_shaders_needs_the_compiler(commit, no_compilers):
    commit({"spvguard.toml": WITH_OUTPUT, "s/a.frag": fragment()}, "--no-verify")
    assert not commit({"main.cpp": "int main() {}"})
    assert "install the Vulkan SDK" in commit({"s/a.frag": RED})


def test_a_changed_source_needs_a_changed_binary(built, commit):
    built({"s/a.frag": fragment()})
    said = commit({"s/a.frag": RED})
    assert STALE in said and "error" in said and "git add s/a.frag.spv" in said
    compile_glsl("s/a.frag", "s/a.frag.spv")
    assert STALE in commit(), "the binary is rebuilt, but not staged"
    assert not commit({})


def test_so_does_a_changed_header_or_define(built, commit):
    header = "#ifndef N\n#define N 1.0\n#endif\n" + TINT.replace("1.0", "N")
    built({"s/a.frag": including("t.glsl"), "s/t.glsl": header})
    assert STALE in commit({"s/t.glsl": header.replace("1.0", "0.5")})
    assert STALE in commit({"s/t.glsl": header, "spvguard.toml": WITH_OUTPUT + "defines.N = 2"})


def test_comments_names_and_layout_need_no_new_binary(built, commit):
    built({"s/a.frag": fragment("float f(float x) { return x; }", "vec4(f(1))")})
    text = fragment(
        "// é\n\n#define UNUSED\nfloat same(float y) {\n\treturn y;\n}", "vec4(same(1))"
    )
    assert not commit({"s/a.frag": text.replace("\n", "\r\n")})


def test_the_binary_may_come_from_another_compiler_or_target(built, commit):
    built({"s/a.frag": fragment()}, "-Os")
    assert not commit({"spvguard.toml": 'target-env = "vulkan1.1"\n' + WITH_OUTPUT})
    assert not commit({"s/a.frag": fragment("// why")})
    assert not commit({"spvguard.toml": WITH_OUTPUT + 'args = ["-O"]'})


def test_a_new_function_in_a_header_concerns_only_its_callers(built, commit):
    built({"s/a.frag": including("t.glsl"), "s/t.glsl": TINT})
    unused = "const float PI = 3.14;\nstruct Ray { vec3 d; };\nint twice(int x) { return 2 * x; }\n"
    assert not commit({"s/t.glsl": unused + TINT})


def test_the_binary_may_be_committed_ahead_of_its_source(built, commit):
    built({"s/a.frag": RED})
    commit({"s/a.frag": fragment()}, "--no-verify")
    assert not commit({"s/a.frag": RED})


def test_a_binary_that_git_does_not_hold_is_never_stale(built, commit):
    built({"s/a.frag": fragment(), ".gitignore": "*.spv"})
    assert not commit({"s/a.frag": RED})


def test_a_source_that_does_not_compile_is_not_also_stale(built, commit):
    built({"s/a.frag": fragment()})
    said = commit({"s/a.frag": fragment(colour="typo")})
    assert BROKEN in said and STALE not in said


def test_the_rule_can_be_made_a_warning(built, commit):
    built({"s/a.frag": fragment(), "spvguard.toml": 'warn = ["stale-module"]\n' + WITH_OUTPUT})
    assert not commit({"s/a.frag": RED})


def test_output_starts_at_its_config(project, commit):
    config = table("src/*.frag", 'output = "../bin/{name}.spv"')
    project({"g/spvguard.toml": config, "g/src/a.frag": fragment(), "bin/a.frag.spv": b""})
    compile_glsl("g/src/a.frag", "bin/a.frag.spv")
    assert not commit({})
    assert "bin/a.frag.spv" in commit({"g/src/a.frag": RED})


def test_each_entry_point_can_have_its_binary(project, commit):
    stages = 'entry-points = { vs = "vertex", ps = "fragment" }'
    project({"spvguard.toml": table("*.hlsl", stages, 'output = "{stem}.{entry}.spv"')})
    project({"a.hlsl": HLSL})
    for entry, stage in [("vs", "vert"), ("ps", "frag")]:
        compile_glsl("a.hlsl", f"a.{entry}.spv", "-D", "-e", entry, "-S", stage)
    assert not commit({})
    said = commit({"a.hlsl": HLSL.replace("return 1", "return 2")})
    assert "a.ps.spv" in said and "a.vs.spv" not in said


def test_the_example_leads_to_a_blocked_commit(project, cli, commit, monkeypatch, tmp_path):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / ".git" / "store"))
    shutil.copytree(ROOT / "examples/from-source", tmp_path, dirs_exist_ok=True)
    assert cli("init").out.endswith(Path(".pre-commit-config.yaml").read_text())
    subprocess.run(["pre-commit", "install", "--overwrite"], check=True)
    assert not commit({})
    header = Path("shaders/draw.glsl").read_text()
    said = commit({"shaders/draw.glsl": header.replace("model;", "model;\n    vec4 tint;")})
    (error,) = [line for line in Path("README.md").read_text().splitlines() if ": error: " in line]
    assert error in said
