"""The header, as real compilers take it."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.inputs.captures.shaders import buffer_user
from tests.rules.shorthand import expand
from tests.samples import compile_glsl

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only"]
MINGW = "x86_64-w64-mingw32-"
COMPILERS = [
    f"{program} -x {language} -std={standard}"
    for language, programs, standards in [
        ("c", ["gcc", "clang", f"{MINGW}gcc"], ["c11", "c2x"]),
        ("c++", ["g++", "clang++", f"{MINGW}g++"], ["c++11", "c++20"]),
    ]
    for program in programs
    for standard in standards
]
C, CXX = "gcc -x c -std=c11", "g++ -x c++ -std=c++11"

SHADER = """\
#version 450
#extension GL_EXT_buffer_reference : require
struct Light { vec3 colour; float range; uint on; };
struct Camera { vec3 eye; };
layout(buffer_reference, std430) buffer Node { vec2 uv; };
layout(binding = 0) uniform Scene { mat3 normal; Camera camera; Light lights[2]; float w[2]; };
layout(binding = 1, std430) buffer List { uint count; uint items[]; };
layout(push_constant) uniform Push { Node node; };
void main() { items[count] = uint(normal[0].x + camera.eye.x + lights[1].range + node.uv.x); }
"""
STRUCTS = """\
#include "structs.h"
#include "structs.h"
typedef struct { float colour[3]; float range; unsigned on; unsigned pad[3]; } Light;
typedef struct { float eye[3]; float pad; } Camera;
typedef struct { float normal[3][4]; Camera camera; Light lights[2]; float w[2][4]; } Scene;
typedef struct { unsigned count; unsigned items[1]; } List;
typedef struct { unsigned long long address; } Push;
typedef struct { float uv[2]; } Node;
"""
USES = """\
SPVGUARD_CHECK_Scene(Scene);
SPVGUARD_CHECK_Scene_AS(Scene, normal, camera, lights, w);
SPVGUARD_CHECK_List(List);
SPVGUARD_CHECK_List_AS(List, count);
SPVGUARD_CHECK_List_AS(List, count, items);
SPVGUARD_CHECK_Node(Node);
struct Holder { int member; SPVGUARD_CHECK_Light(Light); };
int main(void) { SPVGUARD_CHECK_Push_AS(Push, address); return 0; }
#ifdef __cplusplus
#include <array>
struct Base { float time; };
struct Wrapped { float normal[12]; Camera camera; std::array<Light, 2> lights; float w[8]; };
template <class T> class Checked { SPVGUARD_CHECK_Scene(T); };
template class Checked<Wrapped>;
struct Count { unsigned count; };
struct Derived : Count { unsigned items[1]; };
SPVGUARD_CHECK_List(Derived);
#endif
"""


def errors(compiler, text):
    """Empty if it compiles."""
    command = [*compiler.split(), *STRICT, "-I.", "-"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert bool(done.returncode) == bool(done.stderr)
    return done.stderr


@pytest.fixture
def header(cli):
    def generate(*paths):
        run = cli("header", *paths, "--output", "structs.h")
        assert run.code == 0, run.err
        return Path("structs.h").read_text("ascii")

    return generate


@pytest.fixture
def scene(project, header):
    project({"scene.comp": SHADER})
    compile_glsl("scene.comp", "scene.spv", "--target-env", "vulkan1.2")
    return header("scene.spv")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_it_works_in_every_scope_and_names_a_difference(scene, compiler):
    assert errors(compiler, STRUCTS + USES) == ""
    moved = STRUCTS.replace("float range; unsigned on;", "unsigned on; float range;")
    shown = errors(compiler, moved + "SPVGUARD_CHECK_Light(Light);")
    assert "Light.range is at offset 12, but not in Light" in shown
    assert "++" not in compiler or "spvguard_bytes<16, 12, 12>" in shown


@pytest.mark.parametrize("compiler", [C, CXX])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("unsigned on;", "char on;", "Scene.lights[0].on has size 4"),
        ("unsigned pad[3];", "", "Light has size 32 in an array"),
        ("normal[3][4];", "normal[3][3]; float gap[3];", "Scene.normal has size 48"),
        ("w[2][4]", "w[2]", "Scene.w has size 32"),
        ("float eye[3]; float pad;", "float pad; float eye[3];", "Scene.camera.eye is at offset 0"),
        ("unsigned items", "short items", "an element of List.items has size 4"),
        ("unsigned long long", "unsigned", "Push.node has size 8"),
    ],
)
def test_each_kind_of_difference_fails(scene, compiler, old, new, message):
    assert message in errors(compiler, STRUCTS.replace(old, new) + USES)


PAIR = '#include "structs.h"\ntypedef struct { float time, gain; } Pair;\n'


def test_a_name_with_several_layouts_is_qualified(project, header):
    project({"a/m.spv": buffer_user(), "b/m.spv": buffer_user(8), "c/n.spv": buffer_user()})
    assert header("a", "b", "c") == header(*(Path(name).absolute() for name in "cba"))
    assert errors(C, PAIR + "SPVGUARD_CHECK_Scene_a_m(Pair); SPVGUARD_CHECK_Scene_c_n(Pair);") == ""
    assert "Scene.gain is at offset 8" in errors(C, PAIR + "SPVGUARD_CHECK_Scene_b_m(Pair);")
    assert "use SPVGUARD_CHECK_Scene_a_m" in errors(C, PAIR + "SPVGUARD_CHECK_Scene(Pair);")


@pytest.mark.parametrize(
    "name", ['\\"); #error x //', "a\n#error x", "é??/", "*/\\\\", "spvguard_host"]
)
def test_names_stay_text(project, header, name):
    project({"m.spv": buffer_user(name=f"S{name}").replace('"gain"', f'"{name}"')})
    [macro] = re.findall(r"(?m)^#define (SPVGUARD_CHECK_\w+)_AS", header("m.spv"))
    for compiler in (C, CXX):
        assert errors(compiler, f"{PAIR}{macro}_AS(Pair, time, gain);") == ""
    assert "has no name in C" in errors(C, f"{PAIR}{macro}(Pair);")


def test_a_stripped_block_is_named_after_its_binding(project, header):
    project({"m.spv": re.sub(r"Op(Member)?Name.*", "", buffer_user())})
    header("m.spv")
    assert errors(C, PAIR + "SPVGUARD_CHECK_set0_binding1_AS(Pair, time, gain);") == ""


def test_nesting_does_not_multiply_the_text(project, header):
    names, types = [], ["%s0 = OpTypeStruct %f32 %f32"]
    for depth in range(20):
        types.append(f"%s{depth + 1} = OpTypeStruct %s{depth} %s{depth}")
    for depth in range(21):
        for member in (0, 1):
            names.append(f'OpMemberName %s{depth} {member} "m{member}"')
            names.append(f"OpMemberDecorate %s{depth} {member} Offset {member * 4 << depth}")
    variable = "%pointer = OpTypePointer Uniform %s20 %block = OpVariable %pointer Uniform"
    lines = ["@shader", "@entry GLCompute", *names, "@types", *types, variable, "@main", "@end"]
    project({"m.spv": expand(lines)})
    assert header("m.spv").count("\n") < 21 * 600


def test_it_is_written_only_when_it_changes(project, header):
    project({"m.spv": buffer_user()})
    first = header("m.spv")
    os.utime("structs.h", (1e9, 1e9))
    assert header("m.spv") == first
    assert os.path.getmtime("structs.h") == 1e9
    project({"m.spv": buffer_user(8)})
    assert header("m.spv") != first


def test_it_spares_other_files_and_takes_no_broken_module(project, cli):
    project({"m.spv": buffer_user(), "own.h": "int mine;", "cut.spv": b"\3\2\x23\7"})
    assert "did not write" in cli("header", "m.spv", "--output", "own.h").err
    assert Path("own.h").read_text() == "int mine;"
    run = cli("header", "--output", "new.h")
    assert (run.code, "cut.spv" in run.err, Path("new.h").exists()) == (2, True, False)


def test_a_member_may_lie_in_the_padding_of_an_array(project, header):
    main = "float main() : SV_Target { return after; }"
    project({"m.hlsl": f"cbuffer Packed {{ float2 pairs[2]; float after; }};\n{main}"})
    compile_glsl("m.hlsl", "m.spv", "-D", "-S", "frag", "-e", "main")
    header("m.spv")
    host = "typedef struct { float pairs[6]; float after; } P; SPVGUARD_CHECK_Packed(P);"
    assert errors(C, PAIR + host) == ""
    assert "pairs has size 24" in errors(C, PAIR + host.replace("[6];", "[4], gap[2];"))


def test_a_struct_of_doubles_may_be_padded_to_its_alignment(project, header):
    block = "struct Far { dvec4 at; float size; }; layout(binding = 0) buffer Sky { Far far; };"
    project({"m.comp": f"#version 450\n{block}\nvoid main() {{ far.size = 1; }}"})
    compile_glsl("m.comp", "m.spv")
    header("m.spv")
    host = "typedef struct { struct { _Alignas(32) double at[4]; float size; } far; } Sky;"
    assert errors(C, f"{PAIR}{host} SPVGUARD_CHECK_Sky(Sky);") == ""
