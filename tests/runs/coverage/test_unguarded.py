"""A source that no table covers is an error, and nothing else is taken for one."""

import pytest

from tests.inputs.sources.shaders import HEAD, HLSL, SLANG, TINT, fragment, including, table
from tests.repositories import commit_all, git

UNGUARDED = ["unguarded-source"]
GUARDED = {"spvguard.toml": table("s/*.frag"), "s/a.frag": fragment()}
BODY = "void main() {}\n"


def unguarded(done):
    return [path for path, rules in done.names.items() if rules == UNGUARDED]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s/b.geom", "#version 460\nvoid main() { oops }"),
        ("s/B.VERT", "\ufeff#version 450\r\nvoid main() {}\r\n"),
        ("new/b.frag", fragment()),
        ("s/b.glsl", BODY),
        ("s/b.vert", HEAD + '#include "body.h"\n'),
        ("s/b.fs", fragment()),
        ("s/b.compute", HEAD + BODY),
        ("s/b.frag.glsl", HEAD + "void mian() {}"),
        ("s/b.hlsl", HLSL),
        ("s/b.slang", SLANG),
    ],
)
def test_a_new_suffix_or_folder_is_an_error_until_it_is_excluded(project, check, name, text):
    project(GUARDED | {name: text})
    done = check()
    assert (done.code, done.names) == (1, {"s/a.frag": [], name: UNGUARDED})
    project({"spvguard.toml": f'exclude = ["{name}"]\n' + GUARDED["spvguard.toml"]})
    assert check().names == {"s/a.frag": []}


@pytest.mark.parametrize(
    ("name", "body"), [("b.glsl", BODY), ("b.vert", BODY), ("b.hlsl", HLSL), ("b.slang", SLANG)]
)
def test_a_source_may_only_include_its_entry_point(project, check, name, body):
    project(GUARDED | {name: '#define N 1\n#include "lib/body.inc"\n', "lib/body.inc": body})
    assert unguarded(check()) == [name]


def test_a_mistyped_glob_is_an_error(project, check):
    project(GUARDED | {"spvguard.toml": table("z/*.frag")})
    assert unguarded(check()) == ["s/a.frag"]


@pytest.mark.parametrize(
    "files",
    [
        {"s/tint.glsl": TINT, "s/tint.comp": TINT, "s/note.glsl": f"// {BODY}"},
        {"s/prelude.glsl": HEAD, "s/lib.hlsl": "float4 tint() { return 1; }"},
        {"s/vertex.slang": "public struct Vertex { float3 p; };"},
        {"s/lib.hlsl": "struct V { float4 p : SV_Position; }; V at(float4 p) { return (V)0; }"},
        {"s/part.slang": "implementing whole;\n" + SLANG},
        {"a.mesh": b"\0\1" + BODY.encode(), "Makefile.frag": "all:\n", "a.fs": "let main () = 0"},
        {".cache/b.frag": fragment(), "s/._b.vert": fragment()},
        {"b/CMakeCache.txt": "", "b/_deps/b.frag": fragment()},
        {"sub/.git": "", "sub/b.frag": fragment()},
    ],
)
def test_headers_and_other_files_are_no_sources(project, check, files):
    project(GUARDED | files)
    assert check().names == {"s/a.frag": []}


def test_a_project_without_tables_and_a_named_source_need_none(project, check):
    project({"spvguard.toml": "", "b.frag": fragment()})
    assert check("--allow-empty").code == 0
    project(GUARDED)
    assert check(".", "b.frag").code == check("b.frag", ".").code == 0


def test_what_git_ignores_is_passed_over_unless_it_is_tracked(project, check):
    commit_all(GUARDED | {".gitignore": "copy/\n", "copy/b.frag": fragment()})
    assert check().code == 0
    git("add", "--force", "copy/b.frag")
    assert unguarded(check()) == ["copy/b.frag"]


def test_a_body_is_a_header_for_as_long_as_a_source_includes_it(project, cli, check):
    commit_all(
        GUARDED | {"s/a.frag": HEAD + '#include "../lib/body.glsl"\n', "lib/body.glsl": BODY}
    )
    assert check().code == check("lib", "--allow-empty").code == 0
    project({"s/a.frag": including("tint.h"), "s/tint.h": TINT})
    git("add", "--all")
    assert unguarded(cli("hook", "--format", "json")) == ["lib/body.glsl"]


def test_init_excludes_what_it_leaves_out(project, cli, check):
    broken = {"s/b\u00e9 [1].frag": fragment(colour="oops"), "s/c.frag": including("lost.h")}
    project({"s/a.frag": fragment(), "s/tint.glsl": TINT, "vendor/x/v.frag": fragment(), **broken})
    cli("init")
    with open("spvguard.toml", encoding="utf-8") as config:
        text = config.read()
    assert '"s/c.frag",  # the header lost.h was not found' in text
    assert "# does not compile: " in text and "# third-party code" in text
    assert check().names == {"s/a.frag": []}
