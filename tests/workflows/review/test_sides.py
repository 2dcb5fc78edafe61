"""Which modules `diff` compares, for each kind of side."""

import io
import json
import os
import shutil
from pathlib import Path

import pytest

from tests.inputs.sources.shaders import fragment, including, table
from tests.repositories import commit_all, git
from tests.samples import GOOD
from tests.workflows.review.shaders import BLUR, HALF_BLUR, MOVED, SPRITE, TILE, compiled

MOVE = ["`sprite` moved from binding 1 to 3"]


@pytest.fixture
def diff(cli):
    """Gives the messages by module."""

    def run(*arguments, code=0):
        done = cli("diff", *arguments, "--format", "json")
        assert done.code == code, done.err
        return {
            "#".join(filter(None, [module["path"], module["module"], module["specialization"]])): [
                change["message"] for change in module["changes"]
            ]
            for module in json.loads(done.out)["modules"]
        }

    return run


@pytest.fixture
def edited(project, cli):
    """A commit, a copy and a saved inspection of it, and then an edit."""
    commit_all(
        {"s/a.spv": compiled(SPRITE), "s/b.spv": compiled(BLUR), ".gitignore": "copy\n*.json"}
    )
    cli("inspect", "s", "--format", "json", "--output", "saved.json")
    shutil.copytree("s", "copy")
    project({"s/a.spv": compiled(MOVED)})


@pytest.mark.parametrize(
    ("sides", "path"),
    [
        *(("HEAD", "s/a.spv"), ("HEAD s", "s/a.spv"), ("HEAD s/a.spv", "s/a.spv")),
        *(("HEAD:s", "s/a.spv"), ("HEAD:s/a.spv s/a.spv", "s/a.spv")),
        *(("copy s", "a.spv"), ("copy/a.spv s/a.spv", "s/a.spv"), ("copy/a.spv s", "s/a.spv")),
        *(("copy s/a.spv", "s/a.spv"), ("copy/a.spv", "s/a.spv")),
        *(("saved.json", "s/a.spv"), ("saved.json s", "s/a.spv")),
        ("saved.json s/a.spv", "s/a.spv"),
    ],
)
def test_each_kind_of_side(edited, diff, sides, path):
    assert diff(*sides.split()) == {path: MOVE}


def test_two_revisions_and_ranges(edited, diff):
    git("checkout", "-b", "work")
    commit_all({})
    git("checkout", "main")
    commit_all({"s/b.spv": compiled(HALF_BLUR)})
    assert diff("main~1", "work") == diff("main...work") == {"s/a.spv": MOVE}
    assert diff("saved.json", "work") == {"s/a.spv": MOVE}
    assert list(diff("main..work")) == ["s/a.spv", "s/b.spv"]


def test_saved_inspections_of_other_folders(edited, cli, diff):
    assert diff("saved.json", "copy") == {}
    cli("inspect", "copy", "--format", "json", "--output", "copy.json")
    cli("inspect", "s", "--format", "json", "--output", "new.json")
    assert diff("saved.json", "new.json") == {"s/a.spv": MOVE}
    assert diff("copy.json", "new.json") == diff("copy.json", "s") == {"a.spv": MOVE}
    shutil.copytree("s", "checkout/s")
    assert diff("saved.json", "checkout") == {"s/a.spv": MOVE}


def test_a_saved_inspection_in_a_revision_or_a_pipe(edited, diff, monkeypatch):
    saved = Path("saved.json").read_bytes()
    commit_all({"interfaces": saved})
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(saved)))
    assert diff("HEAD:interfaces") == diff("-") == {"s/a.spv": MOVE}


def test_from_a_subfolder(edited, diff):
    os.chdir("s")
    assert diff("HEAD") == diff("../saved.json") == diff("HEAD:./a.spv") == {"a.spv": MOVE}


def test_an_ignored_file_is_not_compared_with_itself(edited, project, diff):
    project({"copy/a.spv": compiled(MOVED)})
    assert diff("HEAD", "copy/a.spv") == {"copy/a.spv": MOVE}


@pytest.fixture(params=[".gitmodules", "unlisted"])
def library(project, request):
    """Commits files to a submodule."""

    def commit(files):
        commit_all(files, cwd=Path("library").absolute())

    commit({"a.spv": compiled(SPRITE), ".gitignore": "built.spv", "built.spv": GOOD})
    modules = '[submodule "library"]\npath = library\nurl = ../library\n'
    commit_all({"a.spv": compiled(SPRITE), request.param: modules})
    return commit


def test_a_submodule_is_read_at_the_recorded_commit(library, diff):
    assert diff("HEAD") == {}
    library({"a.spv": compiled(MOVED), "new.spv": GOOD})
    expected = {"library/a.spv": MOVE, "library/new.spv": ["added"]}
    assert diff("HEAD") == expected
    commit_all({})
    assert diff("HEAD~1", "HEAD") == expected


def test_a_submodule_without_that_commit_is_left_out_and_named(library, cli, diff):
    git("update-index", "--cacheinfo", f"160000,{'1' * 40},library")
    git("commit", "-m", "A commit that the submodule has not fetched")
    assert diff("HEAD") == diff("HEAD~1", "HEAD") == {}
    assert "library" in cli("diff", "HEAD").err


def test_added_deleted_and_renamed(edited, project, diff):
    os.rename("s/b.spv", "s/c.spv")
    os.remove("s/a.spv")
    project({"s/plain.spv": GOOD, "s/half.spv": compiled(HALF_BLUR)})
    need = "needs shaderFloat16 and VK_KHR_shader_float16_int8, which no module did before"
    assert diff("HEAD") == diff("saved.json")
    assert diff("HEAD") == {
        "s/a.spv": ["deleted"],
        "s/c.spv": ["renamed from s/b.spv"],
        "s/half.spv": ["added", need],
        "s/plain.spv": ["added"],
    }
    assert diff("HEAD", "s/a.spv") == {"s/a.spv": ["deleted"]}
    assert diff("HEAD", "s/plain.spv") == {"s/plain.spv": ["added"]}


def test_an_added_module_is_measured_against_the_unchanged_ones(project, diff):
    commit_all({"a.spv": compiled(HALF_BLUR)})
    project({"b.spv": compiled(HALF_BLUR.replace("row[3]", "row[4]"))})
    assert diff("HEAD", "--fail-on", "needs") == {"b.spv": ["added"]}


@pytest.mark.parametrize("length", [0, 101, 104], ids=["empty", "odd", "cut"])
def test_a_broken_module_is_no_pass_and_hides_no_other(edited, project, diff, length):
    project({"s/b.spv": compiled(BLUR)[:length]})
    found = diff("HEAD", code=2)
    assert found["s/a.spv"] == MOVE
    assert found["s/b.spv"][0].startswith("not compared, because of the new version: ")
    commit_all({})
    assert diff("HEAD", "--fail-on", "any") == {}


def test_sources_are_compiled_with_the_headers_of_their_time(project, diff):
    include = '450\n#extension GL_GOOGLE_include_directive : enable\n#include "slots.h"'
    source = SPRITE.replace("450", include).replace("binding = 1", "binding = SLOT")
    header = "#ifdef HIGH\n#define SLOT 1\n#else\n#define SLOT 2\n#endif\n"
    config = '[[source]]\nfiles = ["*.frag"]\nvariants = [{}, { HIGH = 1 }]'
    commit_all({"a.frag": source, "slots.h": header, "spvguard.toml": config})
    project({"a.frag": source.replace("void main", "// A comment\nvoid main")})
    assert diff("HEAD") == {}
    project({"slots.h": header.replace("SLOT 1", "SLOT 3")})
    assert diff("HEAD") == {"a.frag#HIGH=1": MOVE}
    project({"slots.h": header + "no code"})
    assert "not compared" in diff("HEAD", code=2)["a.frag"][0]


def test_the_entry_points_of_a_source_are_paired(project, cli):
    source = (
        "float4 vs([[vk::location(0)]] float4 at : POSITION) : SV_Position { return at; }\n"
        "float4 ps() : SV_Target { return 1; }\n"
    )
    config = '[[source]]\nfiles = ["*.hlsl"]\ncompiler = "glslc"\nentry-points = { %s }'
    commit_all({"a.hlsl": source, "spvguard.toml": config % 'vs = "vertex"'})
    project({"a.hlsl": source.replace("(0)", "(1)")})
    project({"spvguard.toml": config % 'ps = "fragment", vs = "vertex"'})
    text = cli("diff", "HEAD").out
    assert "a.hlsl (vs:vertex)\n  the input `at` moved from location 0 to 1" in text
    assert "a.hlsl (ps:fragment)\n  added" in text


def test_embedded_modules_are_paired_by_name(project, diff):
    def header(**modules):
        return "".join(
            f"const unsigned char {name}[] = {{{', '.join(map(hex, compiled(source)))}}};\n"
            for name, source in modules.items()
        )

    project({"old.h": header(sprite=SPRITE, blur=BLUR), "new.h": header(blur=BLUR, sprite=MOVED)})
    assert diff("old.h", "new.h") == {"new.h#sprite": MOVE}


def test_a_change_of_the_values_in_the_config(project, diff):
    config = '[[specialization]]\nfiles = ["a.spv"]\nvalues = { large = { TILE = 32 } }'
    commit_all({"a.spv": compiled(TILE), "spvguard.toml": config})
    project({"spvguard.toml": config.replace("32", "64")})
    assert diff("HEAD") == {"a.spv#large": ["shared memory grew from 4,096 to 16,384 bytes"]}


def test_a_copy_gets_the_values_of_the_original(project, diff):
    config = '[[specialization]]\nfiles = ["new/*"]\nvalues = { large = { TILE = 32 } }'
    project({"old/a.spv": compiled(TILE), "new/a.spv": compiled(TILE), "spvguard.toml": config})
    assert diff("old", "new") == {}
    project({"old/a.spv": compiled(TILE.replace("TILE", "SIZE"))})
    assert diff("old", "new")["a.spv#large"] == ["added"]


@pytest.mark.parametrize(
    ("sides", "message"),
    [
        ("nothing", "nothing: there is no such file or folder, and git knows no such revision"),
        ("HEAD nothing", "nothing: there is no such file"),
        ("HEAD:nothing", "HEAD has no such file or folder"),
        ("s", "run `spvguard diff HEAD s`"),
        ("main", "write './main' or 'main^0'"),
        ("./main ./main", "no modules found"),
        ("s/a.spv ./main", "./main has no other file named a.spv"),
        ("HEAD --fail-on need", "did you mean 'needs'?"),
        ("- -", "only one side"),
    ],
)
def test_what_cannot_be_compared(edited, cli, sides, message):
    os.mkdir("main")
    done = cli("diff", *sides.split())
    assert (done.code, done.out) == (2, "")
    assert message in done.err


def test_a_build_that_is_missing_is_no_pass(edited, cli):
    shutil.rmtree("s")
    done = cli("diff", "saved.json", "--fail-on", "needs")
    assert done.code == 2
    assert "saved.json describes s, which the working tree does not have" in done.err


def test_a_faulty_config_is_blamed_on_its_revision(project, cli):
    commit_all({"a.spv": GOOD, "spvguard.toml": "profile-s = 1"})
    project({"spvguard.toml": ""})
    assert "error: in HEAD: spvguard.toml: unknown key" in cli("diff", "HEAD").err
    assert cli("diff", "HEAD", "--isolated").code == 0


def test_a_source_that_does_not_compile_counts_only_if_it_changes(project, diff):
    commit_all(
        {"spvguard.toml": table("*.frag"), "a.frag": including("n.h"), "n.h": "#error old\n"}
    )
    assert diff("HEAD", "--fail-on", "any") == {}
    project({"n.h": "#error new\n"})
    assert list(diff("HEAD", code=2)) == ["a.frag"]


def test_adopting_spvguard_adds_no_source(project, diff):
    commit_all({"a.frag": fragment(), "b.frag": fragment(), "c.frag": "broken"})
    config = 'profiles = ["vulkan1.1"]\n' + table("*.frag")
    project({"spvguard.toml": config, "b.frag": fragment(colour="vec4(0)"), "c.frag": fragment()})
    assert diff("HEAD") == {"b.frag": ["only the code changed"], "c.frag": ["added"]}
