"""Command lines, messages and failures of the compilers."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spvguard.inputs.compilers import dxc, process, slangc
from spvguard.inputs.compilers.arguments import first_unsafe, split_include_dirs
from spvguard.inputs.compilers.choice import COMPILERS
from spvguard.inputs.compilers.compiler import Message, Request, SourceEntry
from spvguard.model.device import Device
from spvguard.model.errors import SetupError
from spvguard.model.settings import Settings
from spvguard.spirv.decoder import decode
from tests.inputs.sources.shaders import (
    HLSL,
    SLANG,
    TINT,
    compiled,
    fragment,
    including,
    module_of,
    parts_of,
)
from tests.platforms.marks import needs_links
from tests.samples import GOOD, binary

both = pytest.mark.parametrize("compiler", ["glslc", "glslang"])


def device(version, *extensions):
    return Device("d", version, frozenset(extensions), frozenset(), {})


@both
@pytest.mark.parametrize(
    ("in_force", "version"),
    [
        (Settings(), (1, 6)),
        (Settings("vulkan1.0"), (1, 0)),
        (Settings("spv1.2"), (1, 2)),
        (Settings("opengl4.5"), (1, 0)),
        (Settings(profiles=(device((1, 2)), device((1, 1)))), (1, 3)),
        (Settings("vulkan1.3", profiles=(device((1, 1)),)), (1, 6)),
        (Settings(profiles=(device((1, 1), "VK_KHR_spirv_1_4"),)), (1, 4)),
    ],
)
def test_the_target_follows_the_settings(project, compiler, in_force, version):
    project({"a.frag": fragment()})
    assert decode(module_of("a.frag", in_force, compiler=compiler)).version == version


@pytest.mark.parametrize(
    ("compiler", "args"),
    [
        ("glslc", ("--target-env=vulkan1.1", "-O")),
        ("glslang", ("--target-env", "vulkan1.1", "-gVS")),
        ("glslang", ("-V", "--target-env", "spirv1.3")),
        ("", ("--target-env", "spirv1.3")),
    ],
)
def test_args_can_choose_the_target(project, compiler, args):
    project({"a.frag": fragment()})
    assert decode(module_of("a.frag", compiler=compiler, args=args)).version == (1, 3)


@both
@pytest.mark.parametrize(
    "name", ["a.frag.glsl", "a.FRAG", "a.fs", "a_ps.glsl", "-o.frag", "@a.frag"]
)
def test_the_name_gives_the_stage(project, compiler, name):
    project({name: fragment(colour="gl_FragCoord")})
    assert name.encode() + b"\0" in module_of(name, compiler=compiler)


@both
def test_a_pragma_gives_the_stage(project, compiler):
    project({"a.glsl": fragment("#pragma shader_stage(fragment)", "gl_FragCoord")})
    assert module_of("a.glsl", compiler=compiler)


def test_a_source_without_a_stage_is_an_error(project):
    project({"a.glsl": fragment()})
    (error,) = compiled("a.glsl").diagnostics
    assert error.rule == "compile-error" and "the shader stage" in error.message


@both
def test_hlsl_gives_a_module_for_each_entry_point(project, compiler):
    project({"a.hlsl": HLSL})
    unit = compiled("a.hlsl", compiler=compiler, entry_points={"vs": "vertex", "ps": "fragment"})
    names = [entry.name for module in unit.modules for entry in decode(module.content).entry_points]
    assert names == ["vs", "ps"]
    (error,) = compiled("a.hlsl", compiler=compiler, entry_points={"cs": "compute"}).diagnostics
    assert "'cs' is not defined" in error.message


@both
def test_errors_are_placed_in_each_variant(project, compiler):
    project(
        {
            "s/a.frag": fragment('#include "t.glsl"', "vec4(LEVEL)"),
            "s/t.glsl": f"{TINT}#if SHADOWS\nfloat x = unknown;\n#endif\n",
        }
    )
    variants = ({"LEVEL": "1"}, {"SHADOWS": "1", "LEVEL": "2"}, {})
    unit = compiled("s/a.frag", compiler=compiler, defines={"LEVEL": "oops"}, variants=variants)
    assert [module.name for module in unit.modules] == ["LEVEL=1"]
    first = {diagnostic.module: diagnostic for diagnostic in reversed(unit.diagnostics)}
    in_header, in_source = first["LEVEL=2 SHADOWS=1"], first[None]
    assert (in_header.source[:2], in_header.line) == (("s/t.glsl", 3), None)
    assert in_header.message == "'unknown' : undeclared identifier"
    assert in_header.excerpt.source == "float x = unknown;"
    assert (in_source.source[:2], in_source.line) == (("s/a.frag", 5), 5)


@both
def test_an_error_of_several_lines_is_one(project, compiler):
    project({"a.frag": fragment("void missing();", "vec4(1); missing()")})
    (error,) = compiled("a.frag", compiler=compiler).diagnostics
    assert error.message.endswith("found: missing(") and error.source is None


def test_a_byte_order_mark_is_named(project):
    project({"a.frag": "\ufeff" + fragment()})
    assert "byte order mark" in compiled("a.frag", compiler="glslc").diagnostics[0].help
    assert module_of("a.frag", compiler="glslang")


def test_a_file_that_is_no_shader_is_not_quoted(project):
    project({"a.frag": including(".env"), ".env": "KEY = 'hunter2'\n"})
    found = compiled("a.frag").diagnostics
    assert found and "hunter2" not in repr(found)


def test_slang_errors(project, slangc):
    project({"a.slang": f"import lib;\n{SLANG}", "lib.slang": "float weight() { return nope; }"})
    (error,) = compiled("a.slang").diagnostics
    assert error.source == ("lib.slang", 1, 25, 29) and "'nope'" in error.message


@pytest.mark.parametrize("entry_points", [{"vs": "vertex", "ps": "fragment"}, {"ps": "fragment"}])
def test_slang_compiles_all_entry_points_at_once(project, slangc, entry_points):
    project({"a.hlsl": HLSL})
    options = {"compiler": "slangc", "entry_points": entry_points}
    module = decode(module_of("a.hlsl", Settings("vulkan1.1"), **options))
    assert (len(module.entry_points), module.version) == (len(entry_points), (1, 3))


def test_the_messages_of_older_slang():
    printed = (
        "./a.slang(3): warning 1: x\nC:\\b (2).slang(7): error 30015: no 'x'.\n    x;\n    ^\n"
    )
    assert slangc.errors(printed) == [Message("no 'x'.", "C:\\b (2).slang", 7)]


@pytest.mark.parametrize(
    ("entry_points", "args", "expected"),
    [
        ([SourceEntry("ps", "fragment")], [], "-T ps_6_6 -E ps"),
        ([SourceEntry("main", "miss")], [], "-T lib_6_6"),
        ([], [], "-T lib_6_6"),
        ([SourceEntry("cs", "compute")], ["-T", "cs_6_0"], "-E cs"),
    ],
)
def test_the_command_line_of_dxc(entry_points, args, expected):
    request = Request("HLSL", entry_points, {"N": "2"}, args, (1, 4), source="./a.hlsl")
    assert dxc.command(request._replace(include_dirs=["./inc"])) == [
        *("-spirv", "-Vd", *args, "-DN=2", "-I./inc", "-fspv-target-env=vulkan1.1spirv1.4"),
        *(*expected.split(), "-fspv-debug=line", "-Fo", "module.spv", "./a.hlsl"),
    ]


def test_the_messages_of_dxc():
    printed = (
        "In file included from ./a.hlsl:1:\n./b.h:2:5: warning: unused\n"
        "./b.h:3:12: error: no 'x'\n    return x; // error: quoted\n           ^\n"
        "fatal error: generated SPIR-V is invalid\ndxc failed : Unknown argument\n"
    )
    assert dxc.errors(printed) == [
        Message("no 'x'", "./b.h", 3, 12),
        Message("generated SPIR-V is invalid"),
        Message("Unknown argument"),
    ]


PIECES = ["error: ", "ERROR: ", "error[E1]: ", "error 1: ", "a.frag", ":", "1", "0", "9" * 20, "٣"]
PIECES += [": ", "\n", "\r", " ", "(", ")", " --> ", " |", "^", "GL_", "\0", ": warning: "]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_output_can_be_read(pieces):
    for compiler in COMPILERS.values():
        assert all(
            error.line is None or error.line > 0 for error in compiler.errors("".join(pieces))
        )


@pytest.mark.parametrize(
    ("compiler", "args"),
    [
        ("glslc", "-O -DA=1 -x hlsl -fubo-binding-base vert 4 -fresource-set-binding t0 1 2"),
        ("glslang", "-V -Os -D -DA -e main --shift-texture-binding frag 10 1 --amb"),
        ("dxc", "-T ps_6_7 -HV 2021 -fvk-b-shift 0 all -fspv-extension=SPV_KHR_ray_query -D A"),
        ("slangc", "-profile sm_6_6+spirv_1_6 -matrix-layout-column-major -warnings-disable 1,2"),
    ],
)
def test_usual_options_are_passed(compiler, args):
    assert first_unsafe(COMPILERS[compiler], args.split()) is None


@pytest.mark.parametrize(
    ("compiler", "args"),
    [
        *((name, args) for name in COMPILERS for args in ("@more", "b.frag", "-o x", "-DA=1\nB")),
        *(("glslc", args) for args in ("-MD", "-flimit-file x", "-x @more", "-E", "-O\0-O")),
        *(("glslang", args) for args in ("--depfile x", "-e -o", "-P#include<x>", "a.conf", "-S")),
        *(("dxc", args) for args in ("-Fe x", "/Fo x", "-external x", "-T @more", "-P x", "-D")),
        *(("slangc", args) for args in ("-r x", "-Xdxc x", "-glslang-path x", "-target exe")),
    ],
)
def test_other_options_are_refused(project, compiler, args):
    project({"a.frag": fragment()})
    with pytest.raises(SetupError, match="does not pass"):
        parts_of("a.frag", compiler=compiler, args=tuple(args.split(" ")))


def test_include_folders_are_taken_out_of_args():
    assert split_include_dirs(["-Ia", "-O", "-I", "b", "-I"]) == (["a", "b"], ["-O", "-I"])


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("kill -SEGV $$", "crashed with signal 11"),
        ("exec sleep 30", "stopped after 0.5 seconds"),
        ("echo no library >&2; exit 127", "code 127 and no module, and said: no library"),
        ("exit 0", "code 0 and no module"),
    ],
)
def test_a_compiler_without_a_verdict_leaves_the_file_unchecked(project, install, script, cause):
    project({"a.frag": fragment()})
    install("glslc", script)
    (error,) = compiled("a.frag", timeout=0.5 if "sleep" in script else 60).diagnostics
    assert error.rule == "unreadable" and cause in error.message


def test_a_crash_on_windows_is_named_by_its_exception_code(project, install, monkeypatch):
    project({"a.frag": fragment()})
    install("glslc", "exit 1")
    monkeypatch.setattr(process, "_wait", lambda child, timeout: child.wait() and 0xC0000005)
    (error,) = compiled("a.frag").diagnostics
    assert "crashed with exception 0xC0000005" in error.message


def test_a_missing_compiler_fails_only_when_it_is_to_run(project, no_compilers):
    project({"a.frag": fragment()})
    (part,) = parts_of("a.frag")
    with pytest.raises(SetupError, match=r"needs glslc or glslang.*install the Vulkan SDK"):
        part.run()


@pytest.fixture
def real_glslang():
    return Path(shutil.which("glslang"))


@needs_links
def test_the_sdk_and_the_old_name(
    project, real_glslang, no_compilers, tmp_path_factory, monkeypatch
):
    sdk = tmp_path_factory.mktemp("sdk")
    (sdk / "bin").mkdir()
    (sdk / "bin" / f"glslangValidator{real_glslang.suffix}").symlink_to(real_glslang)
    monkeypatch.setenv("VULKAN_SDK", str(sdk))
    project({"a.frag": fragment()})
    assert module_of("a.frag")


@needs_links
def test_no_program_comes_from_the_project(project, install, no_compilers, monkeypatch):
    for name in ("glslc", "bin/glslc", "sdk/bin/glslc"):
        project({name: "#!/bin/sh\n", "a.frag": fragment()})
        Path(name).chmod(0o755)
    link = install("glslc", "")
    link.unlink()
    link.symlink_to(Path("bin/glslc").absolute())
    entries = ["", ".", "bin", os.getcwd(), os.path.abspath("bin"), os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(entries))
    monkeypatch.setenv("VULKAN_SDK", os.path.abspath("sdk"))
    with pytest.raises(SetupError, match="runs no program from the project"):
        compiled("a.frag")


def test_another_compiler_is_another_identity(project, install):
    project({"a.frag": fragment()})
    install("glslc", "exit 1")
    before = parts_of("a.frag")[0].identity
    assert parts_of("a.frag")[0].identity == before
    install("glslc", "exit 10")
    assert parts_of("a.frag")[0].identity != before


def test_a_binary_named_like_a_source_is_a_module(project, no_compilers):
    project({"a.comp": binary(GOOD)})
    assert module_of("a.comp") == binary(GOOD)
