"""The life of a project, which every build system has to follow in the same way."""

import re
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.manual import blocks
from tests.platforms.marks import needs_make
from tests.samples import BAD, GOOD, OFFSET_VUID, binary, compile_glsl
from tests.workflows.build.builds import (
    ALLOW_OFFSET,
    CMAKE_START,
    GOOD_GLSL,
    MESON_START,
    OFFSET_GLSL,
    PIPELINE,
    SCONS_START,
    UNFED_VUID,
    VERTEX_GLSL,
    CMake,
    Meson,
    SCons,
    printed_errors,
)

BUILDS = {
    "cmake-ninja": partial(CMake, "Ninja"),
    "cmake-make": partial(CMake, "Unix Makefiles"),
    "cmake-multi-config": partial(CMake, "Ninja Multi-Config"),
    "meson": Meson,
    "scons": SCons,
}
MAKE = pytest.param("cmake-make", marks=needs_make)
SHADER, CONFIG = "shaders/ui/blur.frag", "shaders/ui/spvguard.toml"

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


@pytest.mark.parametrize("name", ["cmake-ninja", MAKE, "cmake-multi-config", "meson", "scons"])
def test_the_build_follows_every_change(project, name):
    build = BUILDS[name]()
    build.configure()
    build.follow(STEPS)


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


PYTHON = Path(sys.executable).as_posix()
#: Copies into the folder the modules that the plan names, and declares none of them.
GENERATOR = """\
import pathlib, shutil, sys
plan, folder, done = map(pathlib.Path, sys.argv[1:])
folder.mkdir(exist_ok=True)
wanted = dict(line.split() for line in plan.read_text().splitlines())
for stale in {path.name for path in folder.iterdir()} - wanted.keys():
    (folder / stale).unlink()
for name, original in wanted.items():
    shutil.copyfile(plan.parent / original, folder / name)
done.write_text("")
"""


def checking_kernels(tool):
    """The build script that has the generator, and the manual's call for its folder."""
    if tool == "cmake":
        return {
            "CMakeLists.txt": f"""{CMAKE_START}
add_custom_command(OUTPUT done DEPENDS plan VERBATIM COMMAND "{PYTHON}"
  "${{CMAKE_SOURCE_DIR}}/generate.py" "${{CMAKE_SOURCE_DIR}}/plan" kernels done)
add_custom_target(kernels DEPENDS done)
{blocks("builds", "cmake", "kernels")[0]}"""
        }
    if tool == "meson":
        return {
            "meson.build": f"""{MESON_START}
kernels = custom_target(input: ['generate.py', 'plan'], output: 'done',
  command: ['{PYTHON}', '@INPUT@', '@OUTDIR@/kernels', '@OUTPUT@'])
{re.search(r"check = .*?^]", blocks("builds", "meson", "check = ")[0], re.S | re.M)[0]}
{blocks("builds", "meson", "kernels")[0]}"""
        }
    return {
        "SConstruct": f"""{SCONS_START}
command = [["{PYTHON}", "$SOURCES", "kernels", "$TARGET"]]
generator = env.Command("done", ["generate.py", "plan"], command)
{blocks("builds", "python", "kernels")[0]}"""
    }


@pytest.mark.parametrize("name", ["cmake-ninja", MAKE, "meson", "scons"])
def test_a_folder_is_checked_in_the_build_that_writes_it(project, name):
    build = BUILDS[name]()
    build.change({"generate.py": GENERATOR, "good.spv": GOOD, "bad.spv": BAD, "plan": ""})
    build.change(checking_kernels(build.tool))
    build.configure()
    good, bad = "a.spv good.spv\n", "a.spv good.spv\nb.spv bad.spv\n"
    build.follow(
        [
            ("a first module", {"plan": good}, True),
            ("an idle build", {}, False),
            ("a module that is written over", {"plan": "a.spv bad.spv"}, "a.spv:1:1: error"),
            ("its repair", {"plan": good}, True),
            ("a new module", {"plan": bad}, "b.spv:1:1: error"),
            ("a config for it", {"kernels/spvguard.toml": 'ignore = ["arithmetic-result"]'}, True),
            ("an edit of the config", {"kernels/spvguard.toml": ""}, "b.spv:1:1: error"),
            ("a deleted module", {"plan": good}, True),
            ("an idle build again", {}, False),
        ]
    )


def checking(tool, names):
    """The build script that checks these files of the source folder `sub`."""
    if tool == "cmake":
        call = f"spvguard_check(c FILES {' '.join(names)})"
        return {"CMakeLists.txt": f"{CMAKE_START}add_subdirectory(sub)", "sub/CMakeLists.txt": call}
    if tool == "meson":
        [recipe] = blocks("builds", "meson", "configure_file")
        paths = ", ".join(f"meson.current_source_dir() / 'sub/{name}'" for name in names)
        return {"meson.build": f"{MESON_START}modules = []\n{recipe.replace('[]', f'[{paths}]')}"}
    reading = "SConscript('sub/SConscript', exports='env', variant_dir='out', duplicate=True)"
    call = f"Import('env')\nenv.SpvGuard({names})"
    return {"SConstruct": SCONS_START + reading, "sub/SConscript": call}


@pytest.mark.parametrize("name", ["cmake-ninja", MAKE, "meson", "scons"])
def test_a_source_is_checked_again_when_an_include_changes(project, name):
    build = BUILDS[name]()
    source = '#version 450\n#include "size.glsl"\nvoid main() {}\n'
    size = "layout(local_size_x = %s) in;\n"
    config = 'profiles = ["vulkan1.3"]\n[[source]]\nfiles = ["sub/*.comp"]\ninclude-dirs = ["inc"]'
    build.change(checking(build.tool, ["a.comp"]) | {"sub/a.comp": source, "spvguard.toml": config})
    build.configure()
    build.follow(
        [
            ("a first build", {"inc/size.glsl": size % 1}, True),
            ("an idle build", {}, False),
            ("an edit of the include", {"inc/size.glsl": size % 512}, "maxComputeWorkGroup"),
            ("its repair", {"inc/size.glsl": size % 2}, True),
            ("an include that hides it", {"sub/size.glsl": size % "x"}, "sub/size.glsl:1:"),
        ]
    )


@pytest.mark.parametrize("name", ["cmake-ninja", "meson", "scons"])
def test_every_build_reports_each_failing_module_and_judges_only_what_changed(project, name):
    build = BUILDS[name]()
    # Together, these names are longer than a command may be on Windows.
    names = [f"{'long' * 20}{number}.spv" for number in range(400)]
    modules = {f"sub/{name}": binary(GOOD) for name in names}
    bad = {f"sub/{name}": BAD for name in (names[0], names[-1])}
    build.change(checking(build.tool, names) | modules | bad)
    build.configure()
    entries = []
    for change in [{}, {f"sub/{names[1]}": GOOD.replace("1 1 1", "2 1 1")}]:
        build.change(change)
        printed = printed_errors(build.build().stdout)
        # An IDE looks for a relative path in the build folder.
        assert [build.output / path for path in printed] == [build.source / name for name in bad]
        entries.append({(p, p.stat().st_mtime_ns) for p in build.output.rglob("*cache/*/*/*")})
    assert len(entries[1] - entries[0]) == 1
