import os
from pathlib import Path

import pytest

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


@pytest.mark.parametrize(("flag", "declaration"), [("-g", 11), ("-gV", 8), ("-gVS", 8)])
def test_errors_point_into_the_source_and_its_includes(project, cli, check, flag, declaration):
    project({"src/lit.frag": MAIN, "src/taps.glsl": TAPS})
    compile_glsl("src/lit.frag", "lit.spv", flag)
    places = {(d["source"]["path"], d["source"]["line"]) for d in check().files["lit.spv"]}
    assert places == {("src/lit.frag", declaration), ("src/lit.frag", 12), ("src/taps.glsl", 3)}
    assert "\nsrc/taps.glsl:3:" in cli("check", "--format", "concise").out
    assert "     3 |     return textureOffset(scene, vec2(1), step);" in cli("check").out


@pytest.mark.parametrize(("flag", "embeds"), [("-g", True), ("-gV", False), ("-gVS", True)])
def test_embedded_source_is_shown_without_the_file(project, cli, flag, embeds):
    project({"lit.frag": MAIN, "taps.glsl": TAPS})
    compile_glsl("lit.frag", "lit.spv", flag)
    os.unlink("lit.frag")
    assert ("    12 |     colour += textureOffset(" in cli("check").out) == embeds


@pytest.mark.parametrize("way", ["inside", "absolute", "dots", "link"])
def test_only_files_of_the_project_are_quoted(project, cli, tmp_path_factory, way):
    outside = tmp_path_factory.mktemp("outside") / "secret.txt"
    outside.write_text("the content\n")
    Path("link.txt").symlink_to(outside)
    named = {"inside": "in.txt", "absolute": outside, "dots": os.path.relpath(outside)}
    text = BAD.replace("%void =", f'%file = OpString "{named.get(way, "link.txt")}"\n%void =')
    project({"in.txt": "the content\n", "m.spv": text.replace("%sum0", "OpLine %file 1 0\n%sum0")})
    assert ("the content" in cli("check").out) == (way == "inside")
