import json
import os
import re
from pathlib import Path

import pytest

from spvguard.report.text import safe_json
from tests.platforms.marks import needs_any_name, needs_links
from tests.samples import BAD, compile_glsl

MAIN = """\
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_texture_offset_non_const : require
layout(binding = 1) uniform sampler2D scene;
layout(location = 0) out vec4 colour;
layout(binding = 0, scalar) uniform Light { float power[4]; ivec2 step; } light;
#include "taps.glsl"
void main() {
    colour = vec4(light.power[1]);
    colour += textureOffset(scene, vec2(0), light.step);
    colour += tap(ivec2(colour.xy));
}
"""
TAPS = """\
// One sample.
vec4 tap(ivec2 step) {
    return textureOffset(scene, vec2(1), step);
}
"""


@pytest.mark.parametrize("flag", ["-g", "-gV", "-gVS"])
def test_errors_point_into_the_source_and_its_includes(project, cli, check, flag):
    project({"src/lit.frag": MAIN, "src/taps.glsl": TAPS})
    compile_glsl("src/lit.frag", "lit.spv", flag)
    places = {(d["source"]["path"], d["source"]["line"]) for d in check().files["lit.spv"]}
    assert places == {("src/lit.frag", 8), ("src/lit.frag", 12), ("src/taps.glsl", 3)}
    assert "\nsrc/taps.glsl:3:" in cli("check", "--format", "concise").out
    assert "     3 |     return textureOffset(scene, vec2(1), step);" in cli("check").out


@pytest.mark.parametrize(("flag", "embeds"), [("-g", True), ("-gV", False), ("-gVS", True)])
def test_embedded_source_is_shown_without_the_file(project, cli, flag, embeds):
    project({"lit.frag": MAIN, "taps.glsl": TAPS})
    compile_glsl("lit.frag", "lit.spv", flag)
    os.unlink("lit.frag")
    assert ("    12 |     colour += textureOffset(" in cli("check").out) == embeds


@needs_links
@pytest.mark.parametrize("way", ["inside", "absolute", "dots", "link", "git", "hidden", "other"])
def test_only_shader_sources_of_the_project_are_quoted(project, cli, tmp_path_factory, way):
    outside = tmp_path_factory.mktemp("outside") / "secret.glsl"
    outside.write_text("the content\n")
    Path("link.glsl").symlink_to(outside)
    inside = {"inside": "in.glsl", "git": ".git/config", "hidden": ".keys/a.h", "other": "key.pem"}
    named = inside | {"absolute": outside, "dots": os.path.relpath(outside), "link": "link.glsl"}
    text = BAD.replace("%void =", f'%file = OpString "{named[way]}"\n%void =')
    project(dict.fromkeys(inside.values(), "the content\n"))
    project({"m.spv": text.replace("%sum0", "OpLine %file 1 0\n%sum0")})
    assert ("the content" in cli("check").out) == (way == "inside")


@needs_any_name
@pytest.mark.parametrize("format", ["full", "concise", "junit"])
@pytest.mark.parametrize("name", ["::error::x", "  ::stop-commands::x", "a##[error]x", "##vso[a]"])
def test_a_name_is_never_a_command_to_a_ci_runner(project, cli, name, format):
    text = BAD.replace("%void =", f'%file = OpString "{name}"\n%void =')
    project({"m.spv": text.replace("%sum0", "OpLine %file 1 0\n%sum0"), f"{name}.spvasm": BAD})
    out = cli("check", "--format", format).out
    assert out.count("arithmetic-result]") == 2
    assert not re.search(r"(?m)^\s*::|##\w*\[", out)


@pytest.mark.parametrize("format", ["full", "concise", "summary"])
def test_a_profile_or_a_line_of_source_is_never_a_command_either(project, cli, format):
    source = '%file = OpString "a.comp"\nOpSource GLSL 450 %file "::error::x ##[error]y"\n%void ='
    text = BAD.replace("%void =", source).replace("%sum0", "OpLine %file 1 0\n%sum0")
    project({"m.spv": text, "spvguard.toml": 'profiles = ["##[p]"]\n[profile."##[p]"]'})
    _, out, err = cli("check", "--format", format)
    assert "p]" in out
    assert not re.search(r"(?m)^\s*::|##\[", out + err)


def test_safe_json_keeps_the_data():
    document = json.dumps({"path": "::a##[error]b"})
    assert "##[" not in safe_json(document)
    assert json.loads(safe_json(document)) == json.loads(document)
