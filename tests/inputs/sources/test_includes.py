"""The mirror must hold whatever the real compilers would find in the project."""

import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spvguard.inputs.sources.directives import scan
from spvguard.inputs.sources.includes import SourceTree
from spvguard.storage.snapshot import ReadError
from spvguard.storage.working_tree import WorkingTree
from tests.inputs.sources.shaders import (
    SLANG,
    TINT,
    compiled,
    fragment,
    including,
    module_of,
    parts_of,
)
from tests.platforms.marks import needs_devices, needs_links, needs_native_compiler

LAYOUTS = {
    "beside": {"s/a.frag": including("t.glsl"), "s/t.glsl": TINT},
    "nested": {
        "s/a.frag": including("x/one.glsl"),
        "s/x/one.glsl": '#include "../../lib/t.glsl"\n',
        "lib/t.glsl": TINT,
    },
    "beside the includer's includer": {
        "s/a.frag": including("x/one.glsl"),
        "s/x/one.glsl": '#include "t.glsl"\n',
        "s/t.glsl": TINT,
    },
    "through a folder": {"s/a.frag": including("x/../t.glsl"), "s/x/other": "", "s/t.glsl": TINT},
    "through no folder": {"s/a.frag": including("x/../t.glsl"), "s/t.glsl": TINT},
    "include folder": {"s/a.frag": including("t.glsl"), "inc/t.glsl": TINT},
    "above the include folder": {"s/x/a.frag": including("../t.glsl"), "t.glsl": TINT, "inc/o": ""},
    "angled": {
        "s/a.frag": fragment("#include <x//t.glsl>", "tint()"),
        "inc/x/t.glsl": TINT,
    },
    "backslash": {"s/a.frag": including("x\\t.glsl"), "s/x/t.glsl": TINT},
    "odd spelling": {
        "s/a.frag": fragment('/* a */ # /* b */ inc\\\nlude/**/"t.glsl"', "tint()"),
        "s/t.glsl": TINT,
    },
    "after what only looks like a comment": {
        "s/a.frag": fragment('// /*\n#include "t.glsl"\n// */', "tint()"),
        "s/t.glsl": TINT,
    },
    "CRLF and Shift JIS": {
        "s/a.frag": including("t.glsl").replace("\n", " // 色\r\n").encode("shift_jis"),
        "s/t.glsl": TINT,
    },
    "accents and spaces": {"s/a.frag": including("é è/t.glsl"), "s/é è/t.glsl": TINT},
    "cycle": {
        "s/a.frag": including("t.glsl"),
        "s/t.glsl": f'#ifndef T\n#define T\n#include "../s/t.glsl"\n{TINT}#endif\n',
    },
    "missing, but not compiled": {"s/a.frag": fragment('#if 0\n#include "gone.h"\n#endif')},
    "missing": {"s/a.frag": including("t.glsl"), "t.glsl": TINT},
}


@pytest.mark.parametrize("compiler", ["glslc", "glslang"])
@pytest.mark.parametrize(
    "layout",
    [
        pytest.param(name, marks=needs_native_compiler if name.startswith("through") else ())
        for name in LAYOUTS
    ],
)
def test_the_verdict_is_that_of_the_compiler_in_the_project(project, compiler, layout):
    project(LAYOUTS[layout])
    source = next(iter(LAYOUTS[layout]))
    flags = ["-V"] if compiler == "glslang" else []
    real = subprocess.run([compiler, *flags, "-Iinc", source, "-o", "o.spv"], capture_output=True)
    unit = compiled(source, compiler=compiler, include_dirs=(Path("inc").absolute(),))
    assert bool(unit.modules) == (real.returncode == 0)
    assert {diagnostic.rule for diagnostic in unit.diagnostics} <= {"compile-error"}


@needs_links
def test_a_link_is_followed_before_going_up(project):
    project(
        {
            "s/a.frag": including("linked/one.glsl"),
            "s/t.glsl": "the wrong file",
            "lib/x/one.glsl": '#include "../t.glsl"\n',
            "lib/t.glsl": TINT,
        }
    )
    Path("s/linked").symlink_to("../lib/x")
    assert b"lib/t.glsl\0" in module_of("s/a.frag")


@needs_links
def test_a_source_that_is_a_link_includes_from_where_it_is_seen(project):
    project({"lib/a.frag": including("t.glsl"), "s/t.glsl": TINT})
    Path("s/a.frag").symlink_to("../lib/a.frag")
    assert module_of("s/a.frag")


def test_an_include_folder_outside_the_project(project, tmp_path_factory):
    outside = tmp_path_factory.mktemp("sdk")
    (outside / "t.glsl").write_text(TINT)
    project({"a.frag": including("t.glsl")})
    assert (outside / "t.glsl").as_posix().encode() in module_of("a.frag", include_dirs=(outside,))


def gathered(name, macros=()):
    tree = SourceTree(WorkingTree(), Path(name).absolute(), [Path("inc").absolute()], macros)
    return {file.relative_to(Path.cwd()).as_posix() for file in tree.files} - {name}


def test_comments_and_shadowed_headers_are_no_dependencies(project):
    text = '// #include "b.h"\n/*\n#include "c.h"\n*/\n#include "d.h"\n'
    project({"a.frag": text, "b.h": "", "c.h": "", "d.h": "", "inc/d.h": ""})
    assert gathered("a.frag") == {"d.h"}


@pytest.mark.parametrize(
    ("text", "macros"),
    [
        ('#define NAME "m/wood.hlsl"\n#include NAME', []),
        ("#define NAME <m/wood.hlsl>\n#include NAME", []),
        ('#include "names.h"\n#include LATER', []),
        ("#include NAME", [("NAME", '"m/wood.hlsl"')]),
        ("#define TEXT(x) #x\n#define IN(x) TEXT(m/x.hlsl)\n#include IN(wood)", []),
        ('#if __has_include("m/wood.hlsl")\n#endif', []),
    ],
)
def test_computed_includes(project, text, macros):
    project({"a.hlsl": text, "names.h": '#define LATER "m/wood.hlsl"', "inc/m/wood.hlsl": ""})
    assert "inc/m/wood.hlsl" in gathered("a.hlsl", macros)


def test_a_source_in_utf_16(project):
    project({"a.hlsl": '#include "b.h"\r\n'.encode("utf-16"), "b.h": ""})
    assert gathered("a.hlsl") == {"b.h"}


def test_a_header_that_comes_to_shadow_another_is_noticed(project):
    project({"s/a.frag": including("t.glsl"), "inc/t.glsl": TINT})
    options = {"include_dirs": (Path("inc").absolute(),)}
    snapshot = WorkingTree()
    (before,) = parts_of("s/a.frag", snapshot=snapshot, **options)
    project({"s/unrelated.glsl": TINT})
    assert not snapshot.changes().affect(snapshot.dependencies)
    assert parts_of("s/a.frag", **options)[0].identity == before.identity
    project({"s/t.glsl": TINT})
    assert snapshot.changes().affect(snapshot.dependencies)
    assert parts_of("s/a.frag", **options)[0].identity != before.identity


def test_slang_modules(project, slangc):
    project(
        {
            "s/a.slang": f'#define NAME "x.h"\n#include NAME\nimport lib.my_maths;\n{SLANG}',
            "s/x.h": "import CHOSEN;\n",
            "inc/chosen.slang": "",
            "inc/lib/my-maths.slang": "module my_maths;\n__include parts.weight;\n",
            "inc/lib/parts/weight.slang": (
                "implementing my_maths;\npublic float weight() { return 2; }\n"
            ),
        }
    )
    options = {"include_dirs": (Path("inc").absolute(),), "defines": {"CHOSEN": "chosen"}}
    module = module_of("s/a.slang", **options)
    assert b"inc/lib/parts/weight.slang\0" in module
    assert b"spvguard" not in module and b"non_semantic" not in module


def test_a_header_past_the_limit_is_named(project):
    project({"a.frag": including("big.h"), "big.h": bytes(33 << 20)})
    with pytest.raises(ReadError, match=r"includes big\.h: .* limit of 32 MiB"):
        parts_of("a.frag")


PIECES = ['#include "', "#include <", "#include ", "#define A ", "import ", '"', ">", ";", "\n"]
PIECES += ["/*", "*/", "//", "\\", "\r", "\0", "..", "/", "a.h", "A", "#", "é", "\udce9", " "]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_text_can_be_scanned(pieces):
    directives = scan("".join(pieces).encode(errors="surrogateescape"))
    assert all(include.name and "\0" not in include.name for include in directives.includes)


@needs_devices
def test_a_pipe_is_not_left_for_the_compiler_to_read(project):
    os.mkfifo("pipe")
    project({"a.frag": including(Path("pipe").absolute())})
    with pytest.raises(ReadError, match="includes pipe: this is a pipe"):
        parts_of("a.frag")


def test_a_branch_for_c_plus_plus_is_no_dependency(project):
    text = '#ifdef __cplusplus\n#include "glm.h"\n#else\n#include "types.h"\n#endif\n'
    project({"a.frag": text, "glm.h": "", "types.h": ""})
    assert gathered("a.frag") == {"types.h"}
