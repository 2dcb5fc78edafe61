"""The life of a project, which every build system has to follow in the same way."""

from functools import partial

import pytest

from tests.integrations.builds import (
    ALLOW_OFFSET,
    GOOD_GLSL,
    OFFSET_GLSL,
    PIPELINE,
    UNFED_VUID,
    VERTEX_GLSL,
    CMake,
    Meson,
    SCons,
)
from tests.samples import OFFSET_VUID, compile_glsl

BUILDS = {
    "cmake-ninja": partial(CMake, "Ninja"),
    "cmake-make": partial(CMake, "Unix Makefiles"),
    "cmake-multi-config": partial(CMake, "Ninja Multi-Config"),
    "meson": Meson,
    "scons": SCons,
}
SHADER, CONFIG = "shaders/ui/blur.frag", "shaders/ui/spvguard.toml"

#: Each step: what it shows, the files to change, and whether it checks or what fails the build.
STEPS = [
    ("two shaders of one base name are both checked", {}, True),
    ("an idle build does nothing", {}, False),
    ("a changed shader is checked", {SHADER: GOOD_GLSL}, True),
    ("a bad shader fails the build", {SHADER: OFFSET_GLSL}, OFFSET_VUID),
    ("it keeps failing", {}, OFFSET_VUID),
    ("a config of its folder allows it", {CONFIG: ALLOW_OFFSET}, True),
    ("an edit of that config is noticed", {CONFIG: ""}, OFFSET_VUID),
    ("a broken config fails the build", {CONFIG: "option = []"}, "did you mean 'options'"),
    ("the mended config passes", {CONFIG: ALLOW_OFFSET}, True),
    ("its deletion is noticed", {CONFIG: None}, OFFSET_VUID),
    ("the top config governs all", {"spvguard.toml": f"root = true\n{ALLOW_OFFSET}"}, True),
    ("the build is idle again", {}, False),
    ("a new config is noticed", {"shaders/spvguard.toml": "options = []"}, OFFSET_VUID),
]


@pytest.mark.parametrize("name", BUILDS)
def test_the_build_follows_every_change(project, name):
    build = BUILDS[name]()
    build.configure()
    for shows, files, expected in STEPS:
        build.change(files)
        before = build.stamps()
        done = build.build()
        story = f"{shows}:\n{done.stdout}"
        if isinstance(expected, str):
            assert done.returncode != 0 and expected in done.stdout, story
        else:
            assert (done.returncode, bool(build.stamps() - before)) == (0, expected), story


@pytest.mark.parametrize("name", ["cmake-ninja", "meson", "scons"])
def test_a_change_to_another_stage_of_the_pipeline_is_noticed(project, name):
    build = BUILDS[name]()
    folder = build.source / "shaders/scene"
    build.change({"shaders/scene/spvguard.toml": PIPELINE})
    build.configure()
    for location, fails in [(0, False), (1, True), (0, False)]:
        project({"stage.vert": VERTEX_GLSL % location})
        compile_glsl("stage.vert", folder / "blur.vert.spv")
        done = build.build()
        assert (done.returncode != 0, UNFED_VUID in done.stdout) == (fails, fails), done.stdout
