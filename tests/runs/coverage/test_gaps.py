"""`check --coverage`."""

import json

import pytest

from spvguard.runs.coverage.conditions import ConditionalText, Macros
from tests.inputs.sources.shaders import TINT, fragment

TABLE = '[[source]]\nfiles = ["*.frag"]\n'
FOG = fragment('#ifdef FOG\n#include "fog.h"\n#endif')


def test_a_header_that_only_an_undeclared_variant_reads(project, cli):
    project({"spvguard.toml": TABLE, "s/a.frag": FOG, "s/fog.h": "// empty\n"})
    done = cli("check", "--coverage")
    assert done.code == 0 and "  s: fog.h\n" in done.out and "  s/a.frag: FOG\n" in done.out
    assert "fog.h" not in cli("check").out
    project({"spvguard.toml": TABLE + "variants = [{}, { FOG = 1 }]\n"})
    assert "read every header, and set every macro" in cli("check", "--coverage").out


def test_init_lists_them_too(project, cli):
    project({"s/a.frag": FOG, "s/fog.h": ""})
    said = cli("init").out
    assert "  s: fog.h\n" in said and "  s/a.frag: FOG\n" in said


def test_only_the_headers_of_shaders_count(project, cli):
    project({"spvguard.toml": 'exclude = ["old/"]\n' + TABLE, "s/a.frag": fragment()})
    project({"s/lost.h": TINT, "lib/lost.hlsli": "", "old/t.glsl": TINT, "s/table.h": "int a;"})
    project({"host/main.cpp": "", "host/math.h": "vec4 a;"})
    assert "2 headers:\n  lib: lost.hlsli\n  s: lost.h\n" in cli("check", "--coverage").out


def test_a_header_counts_as_read_from_outside_the_folder(project, cli):
    project({"spvguard.toml": TABLE, "a.frag": fragment('#include "s/t.glsl"'), "b.frag": FOG})
    project({"s/t.glsl": TINT, "s/c.frag": fragment()})
    assert "read every header" in cli("check", "--coverage", "s").out


def test_macros_that_are_no_options(project, cli):
    tests = ["OWN", "GL_ES", "__VERSION__", "VULKAN", "OFF", "IN_ARGS", "WANTED"]
    text = "".join(f"#if defined({name}) // NOTE\n#endif\n" for name in tests)
    project({"spvguard.toml": TABLE + 'defines = { OFF = 0 }\nargs = ["-DIN_ARGS"]\n'})
    project({"t.glsl": "#ifndef T\n#define T\n#define OWN\n#endif\n"})
    project({"a.frag": fragment(f'#include "t.glsl"\n{text}')})
    assert "1 macro that the sources test:\n  a.frag: WANTED\n" in cli("check", "--coverage").out


@pytest.mark.parametrize("format", ["json", "sarif", "junit", "github", "concise"])
def test_other_formats_stay_as_they_are(project, cli, format):
    project({"spvguard.toml": TABLE, "a.frag": FOG})
    done = cli("check", "--coverage", "--format", format)
    assert done.out == cli("check", "--format", format).out and "a.frag: FOG" in done.err
    assert format != "json" or json.loads(done.out)["files"]


@pytest.mark.parametrize(
    ("condition", "read"),
    [
        ("#ifdef ONE", "a"),
        ("#ifndef ONE", "b"),
        ("#if UNSET", "b"),
        ("#if ONE > 1 || !defined(UNSET)", "a"),
        ("#if !ONE == 2", "b"),
        ("#if defined OWN && ONE != 1", "b"),
        ("#if OWN", "ab"),
        ("#if ONE + 1", "ab"),
        ("#if ONE << 1 || UNSET", "ab"),
        ("#ifdef GL_ES", "ab"),
        ("#if UNSET(2)", "ab"),
        ("#if ((", "ab"),
        ("#if ONE\n#elif OWN", ""),
        ("#if UNSET\n#elif ONE", "a"),
        ("#if UNSET\n#if ONE", ""),
    ],
)
def test_branches(condition, read):
    text = ConditionalText(f'{condition}\n#include "a"\n#else\n#include <b>\n#endif\n'.encode())
    assert "".join(text.includes(Macros({"ONE": "1"}, {"OWN"}))) == read


def test_without_a_table(project, cli):
    project({"a.frag": FOG})
    assert "a.frag: FOG" in cli("check", "--coverage", "a.frag").out
    assert "no coverage to report" in cli("check", "--coverage", "--allow-empty").out
