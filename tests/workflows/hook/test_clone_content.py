"""The hook and `diff` judge what a fresh clone would get."""

import os
from pathlib import Path

import pytest

from tests.inputs.sources.shaders import HLSL, TINT, fragment, including, table
from tests.platforms.marks import needs_shell, not_under_wine
from tests.repositories import commit_all, git
from tests.samples import GOOD, compile_glsl

RED = TINT.replace("1.0", "1, 0, 0, 1")
WITH_OUTPUT = table("s/*.frag", 'output = "{file}.spv"', 'include-dirs = ["lib"]')
needs_file_urls = not_under_wine("its Linux git takes no URL with a drive")


@pytest.fixture
def hook(project, cli):
    def run(files=None):
        project(files or {})
        git("add", "--all")
        return cli("hook", "--format", "concise")

    return run


@pytest.fixture
def with_submodule(project):
    commit_all({"tint.h": TINT}, cwd=Path("lib").absolute())
    project({"spvguard.toml": WITH_OUTPUT, "s/a.frag": including("tint.h")})
    compile_glsl("s/a.frag", "s/a.frag.spv", "-Ilib")
    commit_all()


@pytest.mark.parametrize(("options", "code"), [(["-DN=2", "-Os"], 0), ([], 1)])
def test_a_table_that_may_only_catch_up_with_the_build_blocks_nothing(project, hook, options, code):
    lines = "#ifndef N\n#define N 1\n#endif\n" + TINT.replace("1.0", "N")
    project({"spvguard.toml": WITH_OUTPUT, "s/a.frag": fragment(lines, "tint()")})
    compile_glsl("s/a.frag", "s/a.frag.spv", *options)
    commit_all()
    done = hook({"spvguard.toml": WITH_OUTPUT + "defines.N = 2"})
    assert (done.code, "[stale-module]" in done.out) == (code, True)


def test_a_bump_of_a_submodule_makes_a_binary_stale(with_submodule, hook, cli):
    commit_all({"tint.h": RED}, cwd="lib")
    assert "[stale-module]" in hook().out
    commit_all()
    assert cli("diff", "HEAD~1", "HEAD", "--fail-on", "any").code == 1


def test_an_edit_that_the_submodule_has_not_committed_does_not_count(with_submodule, hook):
    done = hook({"lib/more.h": TINT, "s/b.frag": including("more.h")})
    assert (done.code, "[compile-error]" in done.out) == (1, True)


def test_a_submodule_without_the_recorded_commit_is_named(with_submodule, cli):
    git("update-index", "--cacheinfo", f"160000,{'1' * 40},lib")
    done = cli("hook")
    assert (done.code, "git submodule update" in done.out) == (2, True)


@pytest.mark.parametrize(("colour", "code"), [("vec4(0.5)", 1), ("vec4(1.0) /* white */", 0)])
def test_a_moved_source_needs_a_new_binary_if_it_is_edited(project, hook, colour, code):
    project({"spvguard.toml": WITH_OUTPUT, "s/a.frag": fragment()})
    compile_glsl("s/a.frag", "s/a.frag.spv")
    commit_all()
    os.rename("s/a.frag.spv", "s/b.frag.spv")
    os.remove("s/a.frag")
    done = hook({"s/b.frag": fragment(colour=colour)})
    assert (done.code, "[stale-module]" in done.out) == (code, bool(code))


@pytest.mark.parametrize(
    ("output", "binary", "code"),
    [
        ("{stem}.spv", "s/a.frag.spv", 1),
        ("spirv/{name}.spv", "s/spv/a.spv", 1),
        ("{file}.spv", "s/another.spv", 0),
        ("build/{name}.spv", "s/a.frag.spv", 0),
    ],
)
def test_a_mistyped_output_hides_no_stale_binary(project, hook, output, binary, code):
    config = table("s/*.frag", f'output = "{output}"')
    project({"spvguard.toml": config, "s/a.frag": fragment(), ".gitignore": "build/", binary: ""})
    compile_glsl("s/a.frag", binary)
    commit_all()
    done = hook({"s/a.frag": fragment(colour="vec4(0.5)")})
    assert (done.code, f"its binary {binary}" in done.out) == (code, bool(code))


@pytest.mark.parametrize(
    ("pattern", "header", "code", "is_mentioned"),
    [
        ("lib/", "lib/tint.h", 2, True),
        ("/s/lib/", "lib/tint.h", 0, True),
        ("*.inc", "tint.inc", 2, True),
        ("lib/", "lib/environment.h", 2, True),
        ("obj/", "obj/tint.h", 2, True),
        ("tint.h", "tint.h", 0, True),
        ("lib/", "lib/table.h", 0, True),
        ("*.inl", "tint.inl", 0, True),
        ("generated/", "generated/tint.h", 0, False),
    ],
)
def test_a_header_that_git_ignores(hook, pattern, header, code, is_mentioned):
    build = {"tools/CMakeLists.txt": "set(outputs lib/table.h ${name}.inl)"}
    commit_all({".gitignore": pattern, "spvguard.toml": table("s/*.frag")} | build)
    done = hook({"s/a.frag": including(header), f"s/{header}": TINT})
    assert (done.code, ".gitignore:1" in done.out + done.err) == (code, is_mentioned)


@pytest.fixture
def partial_clone(project, tmp_path_factory, monkeypatch):
    """Its sources are outside the sparse checkout, and not fetched. Gives the remote."""
    remote = tmp_path_factory.mktemp("remote")
    sources = {f"s/{n}.frag": including("../tint.h") + f"// {n}\n" for n in range(4)}
    commit_all({"spvguard.toml": table("s/*.frag"), "tint.h": TINT, **sources}, cwd=remote)
    git("config", "uploadpack.allowFilter", "true", cwd=remote)
    git("clone", "--filter=blob:none", "--sparse", remote.as_uri(), "clone")
    monkeypatch.chdir("clone")
    Path("tint.h").write_text("#error broken\n")
    git("add", "tint.h")
    return remote


@needs_file_urls
def test_a_partial_clone_fetches_its_sources_together(partial_clone, cli):
    packs = set(Path(".git").rglob("*.pack"))
    assert cli("hook").code == 1
    assert len(set(Path(".git").rglob("*.pack")) - packs) == 1


@needs_file_urls
def test_a_source_that_cannot_be_fetched_is_no_pass(partial_clone, cli):
    git("remote", "set-url", "origin", (partial_clone / "gone").as_uri())
    done = cli("hook")
    assert (done.code, "s/0.frag" in done.out) == (2, True)


@needs_shell
@pytest.mark.parametrize("command", [["hook"], ["diff", "HEAD"], ["init"]])
@pytest.mark.parametrize("is_relative", [False, True])
def test_a_git_inside_the_checkout_is_not_run(project, cli, monkeypatch, command, is_relative):
    commit_all({"s/a.spv": GOOD, "bin/git": f"#!/bin/sh\n: > '{Path.cwd()}/ran'\nexit 1\n"})
    Path("bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", "../bin" if is_relative else str(Path("bin").absolute()), os.pathsep)
    marker = Path("ran").absolute()
    monkeypatch.chdir("s")
    assert (cli(*command).code, marker.exists()) == (0, False)


def test_a_warning_about_an_entry_point_hides_no_stale_binary(hook):
    options = ('compiler = "glslc"', 'entry-points = { vs = "vertex" }', 'output = "{stem}.spv"')
    commit_all({"spvguard.toml": table("*.hlsl", *options), "a.hlsl": HLSL, "a.spv": GOOD})
    assert "[stale-module]" in hook({"a.hlsl": HLSL.replace("position, 1", "position, 2")}).out
