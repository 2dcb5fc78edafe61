"""How the tables of `sync` get on with those of `init`, and with what else a project holds."""

from pathlib import Path

import pytest

from spvguard.config.globs import GlobIndex, Globs
from spvguard.model.sources import Compilation
from spvguard.storage.working_tree import WorkingTree
from spvguard.workflows.sync.project_files import ProjectFiles
from spvguard.workflows.sync.sources_file import plan_update

BROKEN_IF_FOG = "#version 450\n#ifdef FOG\n#error no fog\n#endif\nvoid main() {}\n"


def test_a_guess_gives_way_once_the_build_compiles_the_source(project, shaders, cli):
    shaders("s/b.frag")
    project({"s/a.frag": BROKEN_IF_FOG})
    assert cli("init").code == 0 and cli("check").code == 0
    project({"make.sh": "glslc -DFOG s/a.frag"})
    assert "overrules" not in cli("sync", "make.sh").out
    done = cli("check")
    assert done.code == 1 and "no fog" in done.out and "unguarded" not in done.out


def test_sync_init_and_check_end_without_a_word(project, shaders, cli):
    shaders("s/a.frag", "s/old.frag")
    project({"make.sh": "glslc s/a.frag -o s/a.spv"})
    assert "Run `spvguard init` next" in cli("sync", "make.sh").out
    assert cli("init").code == 0
    done = cli("check")
    assert (done.code, done.err) == (0, "") and "2 modules" in done.out


def test_sync_names_the_sources_for_which_the_config_overrules_it(project, shaders, cli):
    shaders("a.frag", "b.frag", "c.frag")
    config = 'exclude = ["a.frag"]\n[[source]]\nfiles = ["b.frag"]\n'
    project({"make.sh": "glslc -c *.frag", "spvguard.toml": config})
    assert cli("sync", "make.sh").out.splitlines()[1:] == [
        "The config overrules the build for 2 sources:",
        "  a.frag: `exclude` takes it out",
        "  b.frag: spvguard.toml: [[source]] number 1 outranks the build's command",
    ]


def test_no_glob_takes_what_git_ignores(project, shaders, git, synced):
    shaders("s/a.frag", "s/b.frag", "s/c.frag", "s/made.frag", "s/out/a.frag")
    project({"make.sh": "glslc s/[abc].frag", ".gitignore": "made.frag\nout/\n"})
    assert synced("make.sh") == [f"s/{name}.frag glslc vulkan1.0" for name in "abc"]


def test_the_macros_of_one_source_do_not_pass_to_a_new_one(project, shaders, synced, declared):
    shaders("s/a.frag", "s/b.frag")
    project({"make.sh": "glslc -DA=1 s/a.frag; glslc -DB=1 s/b.frag"})
    before = synced("make.sh")
    shaders("s/new.frag")
    assert declared() == before


def test_a_personal_ignore_file_is_no_drift(project, shaders, git, synced, cli):
    shaders("a.frag")
    project({"make.sh": "glslc a.frag -o a.spv", "personal": "*.spv\n"})
    synced("make.sh")
    git("config", "core.excludesFile", str(Path("personal").absolute()))
    assert cli("sync", "--check", "make.sh").code == 0


def test_init_takes_a_script_that_only_adds_a_variant(project, shaders, cli, declared):
    shaders("a.frag")
    project({"a.sh": "glslc a.frag", "b.sh": "glslc -DM=1 a.frag", "c.sh": "glslang -V a.frag"})
    cli("init")
    assert declared() == ["a.frag glslc vulkan1.0", "a.frag glslc vulkan1.0 M=1"]


@pytest.mark.parametrize(
    ("script", "output", "values"),
    [
        ("glslc -DN=1 a.frag; glslc -DN=2 a.frag", None, "123"),
        ("glslc -DN=1 a.frag", None, "3"),
        ("glslc -DN=1 a.frag -o 1.spv", "3.spv", "13"),
        ("glslc -DN=1 a.frag -o 1.spv; glslc -DN=2 a.frag -o 2.spv", "2.spv", "13"),
    ],
)
def test_an_incremental_build_keeps_other_variants(
    project, shaders, synced, script, output, values
):
    shaders("a.frag")
    project({"make.sh": script})
    synced("make.sh")
    top = Path.cwd()
    new = Compilation(top / "a.frag", "glslc", defines={"N": "3"}, output=output and top / output)
    update = plan_update(ProjectFiles(WorkingTree(), top), [new], is_partial=True)
    assert "".join(compilation.defines["N"] for compilation in update.compilations) == values


def test_the_index_finds_what_the_globs_match():
    patterns = [
        *("a.frag", "/a.frag", "./s/a.frag", "s/", "s/t/", "/s", "s/*.frag", "s/**", "**/t/a.frag"),
        *("s/a.frag ", "s/[at]*", "s/a\\.frag", "S/a.frag", "s/a.frag#N=1", "t/ ", "s/t/a.frag"),
    ]
    globs = [Globs(Path("/p/c.toml"), [pattern, "!s/t/b.frag"]) for pattern in patterns[:11]]
    globs += [Globs(Path("/p/c.toml"), [pattern]) for pattern in patterns[11:]]
    index = GlobIndex((glob, glob) for glob in globs)
    for name in ("a.frag", "s/a.frag", "s/t/a.frag", "s/t/b.frag", "x/s/a.frag", "s/a.frag#N=1"):
        path = f"/p/{name}"
        assert index.matching(path) == [glob for glob in globs if glob.verdict(path)] != []


def test_a_project_below_the_top_keeps_one_sources_file(project, shaders, git, cli, monkeypatch):
    shaders("p/s/a.comp", "q/b.comp")
    project({"p/make.sh": "glslc s/a.comp", "q/make.sh": "glslc b.comp", "q/spvguard.toml": ""})
    top = Path.cwd()
    monkeypatch.chdir("p")
    for command in (["sync", "make.sh"], ["init"], ["sync", "--check", "make.sh"]):
        assert cli(*command).code == 0
    monkeypatch.chdir("../q")
    assert cli("sync", "make.sh").code == 0
    assert {path.parent for path in top.rglob("spvguard-sources.toml")} == {top, top / "q"}
