"""`preamble` and `sections`: what an engine does to a source before it compiles it."""

from pathlib import Path

import pytest

from tests.inputs.sources.shaders import HLSL, TINT, compiled, fragment, table

both = pytest.mark.parametrize("compiler", ["glslc", "glslang"])
VERTEX = "layout(location = 0) out vec4 shade;\nvoid main() { gl_Position = shade = vec4(0); }\n"
FRAGMENT = (
    "layout(location = 0) in vec4 shade;\nlayout(location = 0) out vec4 o;\n"
    "void main() { o = shade * tint(); }\n"
)
TEXTS = {
    "godot": (
        f"#[vertex]\n\n#version 450\n#VERSION_DEFINES\n{VERTEX}"
        f'#[fragment]\n#version 450\n#VERSION_DEFINES\n#include "t.inc"\n{FRAGMENT}'
    ),
    "retroarch": (
        '#version 450\n#pragma parameter A "An A" 1.0 0.0 2.0 0.1\n#include "t.inc"\n'
        f"#pragma stage vertex\n{VERTEX}#pragma stage fragment\n{FRAGMENT}"
    ),
    "hazel": (
        f"// Shading\n#type vertex\n#version 450 core\n{VERTEX}"
        f'#type pixel\n#version 450 core\n#include "t.inc"\n{FRAGMENT}'
    ),
}


def line_of(text, phrase):
    return text[: text.index(phrase)].count("\n") + 1


@both
@pytest.mark.parametrize("dialect", TEXTS)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_stage_is_a_module(project, compiler, dialect, newline):
    project({"a.slang": TEXTS[dialect].replace("\n", newline).encode(), "t.inc": TINT})
    unit = compiled("a.slang", compiler=compiler, sections=dialect)
    assert [module.entry for module in unit.modules] == [("main", "vertex"), ("main", "fragment")]


@pytest.mark.parametrize("dialect", TEXTS)
def test_errors_and_findings_are_on_the_users_lines(project, check, cli, dialect):
    config = table("*.glsl", f'sections = "{dialect}"', 'preamble = "pre.h"')
    project(
        {"spvguard.toml": 'profiles = ["vulkan1.1"]\n' + config, "t.inc": TINT, "pre.h": "\n\n"}
    )
    for code, rule in (("typo", "compile-error"), ("vec4(double(shade.x) / 3)", "device-")):
        text = TEXTS[dialect].replace("shade * tint()", code)
        project({"a.glsl": text})
        found = check().files["a.glsl"][0]
        assert found["rule"].startswith(rule)
        assert (found["source"]["path"], found["source"]["line"]) == ("a.glsl", line_of(text, code))
        assert f"o = {code};" in cli("check").out
    project({"a.glsl": TEXTS[dialect], "t.inc": "\n" + TINT.replace("1.0", "typo")})
    (error,) = check().files["a.glsl"]
    assert (error["source"]["path"], error["source"]["line"]) == ("t.inc", 2)


def test_godots_versions_and_project_paths(project):
    text = (
        '#[versions]\n// Two\nplain = "";\nlit = "#define LIT\\n#define N 2";\n\n#[compute]\n'
        '#version 450\n#VERSION_DEFINES\n#include "res://lib/t.inc"\n#GLOBALS\n'
        "#ifdef LIT\nfloat x = N + typo;\n#endif\nvoid main() { tint(); }\n"
    )
    project({"project.godot": "", "s/a.glsl": text, "lib/t.inc": TINT})
    unit = compiled("s/a.glsl", sections="godot")
    assert [module.name for module in unit.modules] == ["plain"]
    assert [(error.module, error.line) for error in unit.diagnostics] == [("lit", 12)]


def test_retroarch_expands_includes_before_it_splits(project):
    text = (
        '#version 450\n#pragma include_optional "none.h"\n#include "lib/stages.inc"\n'
        f'#include "lib/t.inc"\n#ifdef _HAS_FRAMETIME_UNIFORMS\n{FRAGMENT}#endif'
    )
    stages = f'#pragma stage vertex\n#include "t.inc"\n{VERTEX}#pragma stage fragment'
    project({"a.slang": text, "lib/stages.inc": stages, "lib/t.inc": TINT})
    unit = compiled("a.slang", sections="retroarch")
    assert (len(unit.modules), unit.diagnostics) == (2, [])


@pytest.mark.parametrize(
    ("dialect", "text", "cause", "line"),
    [
        ("godot", "#version 450\n", "`#[vertex]`", None),
        ("godot", "#[vertex]\n#[fragmnet]\n", "'fragmnet' is not a shader stage", 2),
        ("godot", "#[versions]\nlit = 1\n#[vertex]\n", "a version is written", 2),
        ("hazel", "#type vertex\n\n#type vertex\n", "second vertex section", 3),
        ("retroarch", "#version 450\n#pragma stage vertex\n", "#pragma stage fragment", None),
        ("retroarch", '#version 450\n#include "a.glsl"\n', "includes itself", None),
    ],
)
def test_a_faulty_file_is_named(project, dialect, text, cause, line):
    project({"a.glsl": text})
    (error,) = compiled("a.glsl", sections=dialect).diagnostics
    assert (error.rule, error.line) == ("compile-error", line) and cause in error.message


@both
@pytest.mark.parametrize("has_version", [(True, False), (False, True), (True, True)])
def test_a_preamble_follows_the_version_wherever_that_is(project, compiler, has_version):
    source, preamble = ("#version 450\n" * flag for flag in has_version)
    source += "layout(location = 0) out vec4 o;\nvoid main() { o = tint(); }\n"
    project({"s/a.frag": source, "lib/pre.txt": preamble + '#include "t.h"', "lib/t.h": TINT})
    options = {"compiler": compiler, "preamble": Path("lib/pre.txt").absolute()}
    assert compiled("s/a.frag", **options).modules
    project({"s/a.frag": source + "typo x;\n"})
    assert compiled("s/a.frag", **options).diagnostics[0].line == source.count("\n") + 1


def test_a_changed_or_missing_preamble_is_noticed(project, check):
    project({"spvguard.toml": table("a.frag", 'preamble = "pre.h"')})
    project({"a.frag": fragment(colour="tint()")})
    assert "preamble pre.h does not exist" in check().files["a.frag"][0]["message"]
    project({"pre.h": TINT})
    assert check().code == 0
    project({"pre.h": "\n" + TINT.replace("1.0", "typo")})
    (error,) = check().files["a.frag"]
    assert (error["source"]["path"], error["source"]["line"]) == ("pre.h", 2)


@pytest.mark.parametrize("compiler", ["dxc", "slangc"])
def test_a_preamble_of_hlsl(project, check, request, compiler):
    request.getfixturevalue(compiler)
    entry_points = 'entry-points = { vs = "vertex", ps = "fragment" }'
    config = table("a.hlsl", f'compiler = "{compiler}"', 'preamble = "pre.h"', entry_points)
    project({"spvguard.toml": config, "pre.h": "#define WHITE typo\n#define ONE 1"})
    project({"a.hlsl": HLSL.replace("return 1", "return ONE + other")})
    (error,) = check().files["a.hlsl"]
    assert (error["source"]["path"], error["line"]) == ("a.hlsl", 2) and "other" in error["message"]


@pytest.mark.parametrize("stages", ['["a.glsl"]', '["a.glsl#vertex", "a.glsl#main:fragment"]'])
@pytest.mark.parametrize("dialect", [*TEXTS, ""])
def test_the_stages_of_one_file_make_a_pipeline(project, check, dialect, stages):
    builds = 'builds = [{ stage = "vertex", defines = { V = 1 } }, { stage = "fragment" }]'
    config = table("a.glsl", f'sections = "{dialect}"' if dialect else builds)
    text = TEXTS.get(dialect, f"#version 450\n#if V\n{VERTEX}#else\n{TINT}{FRAGMENT}#endif\n")
    project({"spvguard.toml": f"{config}[[pipeline]]\nstages = {stages}\n", "t.inc": TINT})
    project({"a.glsl": text})
    assert check().code == 0
    project({"a.glsl": text.replace("0) in", "3) in")})
    (error,) = [found for found in check().files["a.glsl"] if found["severity"] == "error"]
    assert "08743" in error["vuid"] and error["source"]["line"] == line_of(text, "in vec4 shade")


def test_a_build_for_another_kind_of_pipeline_is_not_linked(project, check):
    builds = 'builds = [{}, { stage = "compute", defines = { C = 1 } }]'
    vertex = f"#version 450\n#if C\nvoid main() {{}}\n#else\n{VERTEX}#endif\n"
    pipeline = '[[pipeline]]\nstages = ["a.vert", "a.frag"]\n'
    project({"spvguard.toml": table("a.vert", builds) + table("a.frag") + pipeline})
    project({"a.vert": vertex, "a.frag": f"#version 450\n{TINT}{FRAGMENT}"})
    assert check().code == 0
