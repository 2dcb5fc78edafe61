import shutil

from tests.samples import OFFSET_VUID, ROOT
from tests.workflows.build.builds import (
    ALLOW_OFFSET,
    MESON_START,
    OFFSET_GLSL,
    Meson,
    copy_repository,
    run,
)

#: One target for each module, where all outputs share a folder.
EACH_MODULE = """
shader = 'shaders/ui/blur.frag'
module = custom_target(input: shader, output: 'ui_blur.frag.spv',
  command: [find_program('glslang'), '-V', '@INPUT@', '-o', '@OUTPUT@'])
custom_target(input: module, output: 'm.stamp', depfile: 'm.d', build_by_default: true,
  command: [spvguard, 'check', '--config-from', meson.current_source_dir() / 'shaders/ui',
    '--build-dir', meson.current_build_dir(), '--stamp', '@OUTPUT@', '--depfile', '@DEPFILE@',
    '--', '@INPUT@'])
"""


def test_a_target_can_take_the_configs_of_one_folder(project):
    build = Meson()
    build.change({"meson.build": MESON_START + EACH_MODULE, "shaders/ui/blur.frag": OFFSET_GLSL})
    build.configure()
    build.follow(
        [
            ("a first build", {"spvguard.toml": ALLOW_OFFSET}, True),
            ("an idle build", {}, False),
            ("a new config", {"shaders/ui/spvguard.toml": "options = []"}, OFFSET_VUID),
        ]
    )


def test_the_test_form_builds_and_checks(project):
    build = Meson()
    build.change({"shaders/ui/blur.frag": OFFSET_GLSL})
    build.configure()
    done = run("meson", "test", "-C", build.output, "--suite", "shaders", "--print-errorlogs")
    assert (done.returncode, OFFSET_VUID in done.stdout) == (1, True)


def test_the_repository_is_a_subproject(project):
    build = Meson()
    build.change({"shaders/ui/blur.frag": OFFSET_GLSL})
    copy_repository(build.source / "subprojects/spvguard")
    shutil.copy(ROOT / "integrations/meson/spvguard.wrap", build.source / "subprojects")
    build.configure("--force-fallback-for=spvguard")
    assert (build.output / "subprojects/spvguard").is_dir()
    assert OFFSET_VUID in build.build().stdout
