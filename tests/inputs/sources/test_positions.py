"""A finding is on the declaration, name or call that it is about, in each language."""

import io
import sys

import pytest

from spvguard.analysis.positions.declarations import declarations_in

HEAD = "#version 450\n#extension GL_GOOGLE_include_directive : require\n"
COLOUR = "layout(location = 0) out vec4 colour;\n"
PUSH = "layout(push_constant) uniform Push { vec4 rows[9]; }"
USE_ROWS = "void main() {\n    colour = push.rows[8];\n}\n"
OFFSETS = """\
#extension GL_EXT_texture_offset_non_const : require
layout(binding = 0) uniform sampler2D scene;
#define TAP textureOffset(scene, vec2(0), ivec2(gl_FragCoord))
void main() {
"""
HLSL = """\
#include "draw.hlsli"
cbuffer Camera : register(b0, space7) { float4 eye; };
struct Varyings { [[vk::location(40)]] float4 tint : COLOR; };
[shader("pixel")]
float4 main(Varyings input) : SV_Target {
    return push.rows[8] + eye + input.tint;
}
"""
DRAW = (
    "struct Push { float4 rows[9]; };\n/* é */ [[vk::push_constant]] ConstantBuffer<Push> push;\n"
)


@pytest.fixture
def marked(project, check):
    """Checks the first file, and gives the file and the text that each finding marks."""

    def run(files, table=""):
        name = next(iter(files))
        config = f'profiles = ["vulkan1.1"]\n[[source]]\nfiles = ["{name}"]\n{table}'
        project(files | {"spvguard.toml": config})
        found = set()
        for source in (diagnostic["source"] for diagnostic in check(name).files[name]):
            line = files[source["path"]].split("\n")[source["line"] - 1]
            end = source["end_column"]
            text = line[source["column"] - 1 : end - 1] if end else None
            found.add((source["path"], source["line"], text))
        return found

    return run


@pytest.mark.parametrize("compiler", ["glslc", "glslang"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_declaration_in_a_glsl_header(marked, compiler, newline):
    files = {
        "a.frag": f'{HEAD}{COLOUR}#include "draw.glsl"\n{USE_ROWS}',
        "draw.glsl": f"// {PUSH} push;\n/* é */\t{PUSH} push;\n",
    }
    files = {name: text.replace("\n", newline) for name, text in files.items()}
    assert marked(files, f'compiler = "{compiler}"') == {("draw.glsl", 2, "push")}


@pytest.mark.parametrize(("compiler", "name"), [("dxc", "a.ps.hlsl"), ("slangc", "a.slang")])
def test_declarations_in_hlsl_and_slang(request, marked, compiler, name):
    request.getfixturevalue(compiler)
    source = HLSL.replace("cbuffer", "[[vk::binding(0, 7)]] cbuffer")
    found = marked({name: source, "draw.hlsli": DRAW})
    assert found == {("draw.hlsli", 2, "push"), (name, 2, "Camera"), (name, 3, "tint")}


@pytest.mark.parametrize(
    ("text", "line", "word"),
    [
        (f"{PUSH};\n{USE_ROWS.replace('push.', '')}", 4, "Push"),
        # Only the compiler knows which of the two counts, so the use is marked.
        (f"#ifdef A\n{PUSH} push;\n#else\n{PUSH} push;\n#endif\n{USE_ROWS}", 10, "push"),
        (f"#define AS(n) {PUSH} n\n#if 0\n{PUSH} push;\n#endif\nAS(push);\n{USE_ROWS}", 10, "push"),
        (
            f"{OFFSETS} colour = vec4(1) + textureOffset(scene, vec2(0), ivec2(gl_FragCoord)); }}",
            8,
            "textureOffset",
        ),
        (f"{OFFSETS} colour = TAP + texture(scene, vec2(0)); }}", 8, None),
        ("void main() { colour = vec4(1) + colur; }", 4, "colur"),
        ("void main() { colour = colur + colur; }", 4, None),
    ],
)
def test_only_what_is_certain_is_marked(marked, text, line, word):
    assert marked({"a.frag": HEAD + COLOUR + text}) == {("a.frag", line, word)}


def test_every_format_has_the_range(project, cli):
    source = f"{HEAD}{COLOUR}{PUSH} push;\n{USE_ROWS}"
    project({"a.frag": source, "spvguard.toml": 'profiles = ["vulkan1.1"]'})
    expected = {
        "full": f"| {' ' * 53}^^^^\n",
        "concise": "a.frag:4:54: error",
        "github": "line=4,col=54,endColumn=58",
        "sarif": '"endColumn": 58',
    }
    for format, text in expected.items():
        assert text in cli("check", "a.frag", "--format", format).out


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("in float[2] a, b[3]; const int c = f(d, e), g = 1;", "a b c g"),
        ("uniform B { S s[2]; } b[4]; layout(local_size_x = 8) in;", "B b B.s"),
        ("Texture2D<vector<float, 4> > t : register(t0); RWBuffer<uint> u;", "t u"),
        (
            "int f(in int p, out S q : X) { int v = p; if (v) { int w; } return v; }",
            "f f.p f.q f.v f.w",
        ),
        ("namespace n { float x; } struct S { int m; };", "n S S.m x"),
        ("#define D \\\n float x;\n/* float y; */ float z;", "z"),
        ("float x; void f() { {", ""),
    ],
)
def test_the_names_that_a_text_declares(text, expected):
    names = [".".join(filter(None, [found.owner, found.name])) for found in declarations_in(text)]
    assert sorted(names) == sorted(expected.split())


def test_standard_input_is_checked_as_the_file_that_it_stands_for(project, check, monkeypatch):
    config = 'profiles = ["vulkan1.1"]\n[[source]]\nfiles = ["s/*.frag"]\ndefines = { P = "push" }'
    project({"spvguard.toml": config, "s/draw.glsl": f"{PUSH} push;\n", "s/a.frag": "saved"})
    text = f'{HEAD}{COLOUR}#include "draw.glsl"\n{USE_ROWS.replace("push", "P")}'
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    [error] = check("-", "--stdin-filename", "s/a.frag").files["s/a.frag"]
    assert (error["cause"], error["source"]["path"]) == ("maxPushConstantsSize", "s/draw.glsl")
    for wrong in (["s", "--stdin-filename", "a.frag"], ["--stdin-filename", "s"]):
        assert "--stdin-filename" in check(*wrong).err


def test_a_header_on_standard_input_is_checked_in_its_sources(project, check, monkeypatch):
    source = f'{HEAD}{COLOUR}#include "draw.glsl"\n{USE_ROWS}'
    config = 'profiles = ["vulkan1.1"]\n[[source]]\nfiles = ["*.frag"]'
    project({"spvguard.toml": config, "draw.glsl": "saved", "a.frag": source, "b.frag": "other"})
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"{PUSH} push;\n".encode())))
    [(name, [error])] = check("-", "--stdin-filename", "draw.glsl").files.items()
    assert (name, error["source"]["path"]) == ("a.frag", "draw.glsl")


@pytest.mark.parametrize("compiler", ["glslc", "glslang"])
@pytest.mark.parametrize("unread", ["#if 0", "#ifdef UNSET"])
def test_a_line_directive_that_the_compiler_skips(marked, compiler, unread):
    text = f"{HEAD}{COLOUR}{unread}\n#line 2\n#endif\n{PUSH} push;\n{USE_ROWS}"
    assert marked({"a.frag": text}, f'compiler = "{compiler}"') == {("a.frag", 7, "push")}
