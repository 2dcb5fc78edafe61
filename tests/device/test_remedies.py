"""The help of a device error is a config change that mends it, and its companions."""

import re
from pathlib import Path

import pytest

from tests.samples import compile_glsl

SHADERS = {
    "a.mesh": (
        "GL_EXT_mesh_shader",
        "layout(points, max_vertices = 1, max_primitives = 1) out;",
        "",
    ),
    "clock.comp": (
        "GL_EXT_shader_realtime_clock",
        "shared uvec2 t;",
        "t = clockRealtime2x32EXT();",
    ),
    "sum.comp": ("GL_EXT_shader_atomic_float", "shared float f;", "atomicAdd(f, 1.0);"),
    "votes.comp": (
        "GL_KHR_shader_subgroup_ballot GL_KHR_shader_subgroup_vote",
        "shared uvec4 v;",
        "v = subgroupBallot(subgroupAll(v.x > 0));",
    ),
}
CONFIG = 'profiles = ["phone"]\n[profile.phone]\napi-version = "1.2"\n'


def build(project, name):
    extensions, declarations, body = SHADERS[name]
    head = "".join(f"#extension {extension} : require\n" for extension in extensions.split())
    project({name: f"#version 460\n{head}{declarations}\nvoid main() {{ {body} }}\n"})
    compile_glsl(name, "m.spv", "--target-env", "vulkan1.2")


@pytest.mark.parametrize("name", SHADERS)
def test_all_errors_of_one_feature_give_the_change_that_mends_them(project, check, name):
    build(project, name)
    project({"spvguard.toml": CONFIG})
    errors = check().files["m.spv"]
    [lines] = {re.search("put (.*) in the", error["help"])[1] for error in errors}
    assert len(errors) > 1
    Path("spvguard.toml").write_text(CONFIG + lines.replace(" and ", "\n"))
    assert check().code == 0


def test_profiles_that_need_the_same_lines_get_them_once(project, check):
    build(project, "clock.comp")
    project({"spvguard.toml": CONFIG})
    errors = check("--profile", "vulkan1.2", "--profile", "phone").files["m.spv"]
    assert errors[0]["help"].count("features = ") == 1
