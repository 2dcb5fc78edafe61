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
NEW_CONFIG = "a new config is noticed"

#: Each step: what it shows, the files to change, and how many checks pass or what fails the build.
STEPS = [
    ("two shaders of one base name are both checked", {}, 2),
    ("an idle build does nothing", {}, 0),
    ("one changed shader is checked alone", {SHADER: GOOD_GLSL}, 1),
    ("a bad shader fails the build", {SHADER: OFFSET_GLSL}, OFFSET_VUID),
    ("it keeps failing", {}, OFFSET_VUID),
    ("a config of its folder allows it", {CONFIG: ALLOW_OFFSET}, 1),
    ("an edit of that config is noticed", {CONFIG: ""}, OFFSET_VUID),
    ("a broken config fails the build", {CONFIG: "option = []"}, "did you mean 'options'"),
    ("the mended config passes", {CONFIG: ALLOW_OFFSET}, 1),
    ("its deletion is noticed", {CONFIG: None}, OFFSET_VUID),
    ("the top config governs all", {"spvguard.toml": f"root = true\n{ALLOW_OFFSET}"}, 2),
    ("the build is idle again", {}, 0),
    (NEW_CONFIG, {"shaders/spvguard.toml": "options = []"}, OFFSET_VUID),
]


@pytest.mark.parametrize("name", BUILDS)
def test_the_build_follows_every_change(project, name):
    build = BUILDS[name]()
    build.configure()
    for shows, files, expected in STEPS:
        if shows == NEW_CONFIG and name == "meson":
            # It cannot depend on a file that is not there; test_meson.py has the way round.
            continue
        build.change(files)
        before = build.stamps()
        done = build.build()
        story = f"{shows}:\n{done.stdout}"
        if isinstance(expected, str):
            assert done.returncode != 0 and expected in done.stdout, story
        else:
            assert (done.returncode, len(build.stamps() - before)) == (0, expected), story


@pytest.mark.parametrize("name", ["cmake-ninja", "meson", "scons"])
def test_a_change_to_another_stage_of_the_pipeline_is_noticed(project, name):
    build = BUILDS[name]()
    folder = build.source / "shaders/scene"
    # The Meson example puts the folder into the name of a module.
    vertex = folder / ("shaders_scene_blur.vert.spv" if name == "meson" else "blur.vert.spv")
    build.change({"shaders/scene/spvguard.toml": PIPELINE})
    build.configure()
    for location, fails in [(0, False), (1, True), (0, False)]:
        project({"stage.vert": VERTEX_GLSL % location})
        compile_glsl("stage.vert", vertex)
        done = build.build()
        assert (done.returncode != 0, UNFED_VUID in done.stdout) == (fails, fails), done.stdout
