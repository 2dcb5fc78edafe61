"""Configured builds, recorded commands, and the check for drift inside a build."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.platforms.marks import IS_WINDOWS, needs_links, needs_make, needs_shell

ROOT = Path(__file__).parents[3]
CMAKE = """\
cmake_minimum_required(VERSION 3.21)
project(game LANGUAGES NONE)
find_program(GLSLC glslc REQUIRED)
configure_file(s/a.frag made.frag COPYONLY)
add_custom_command(OUTPUT a.spv
  COMMAND ${CMAKE_COMMAND} -E echo ${GLSLC} a.frag
  COMMAND ${GLSLC} "-DT=x y" -I${CMAKE_BINARY_DIR} a.frag -o ${CMAKE_BINARY_DIR}/a.spv
  WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/s DEPENDS s/a.frag VERBATIM)
add_custom_target(shaders ALL DEPENDS a.spv)
add_custom_target(not_by_default COMMAND ${GLSLC} made.frag)
add_custom_command(TARGET shaders POST_BUILD COMMAND ${GLSLC} -O "${CMAKE_SOURCE_DIR}/s/b c.vert")
"""
MESON = """\
project('game')
glslc = find_program('glslc')
variables = environment()
variables.append('PATH', 'tools')
custom_target(input: 's/a.frag', output: 'a.spv', env: variables,
              command: [glslc, '-DT=x y', '@INPUT@', '-o', '@OUTPUT@'])
made = generator(glslc, output: '@PLAINNAME@.spv', arguments: ['-O', '@INPUT@', '-o', '@OUTPUT@'])
custom_target(input: made.process('s/b c.vert'), output: 'b',
              command: [find_program('cmake'), '-E', 'copy', '@INPUT@', '@OUTPUT@'])
"""
EXPECTED = ["'s/b c.vert' glslc vulkan1.0 -O", "s/a.frag glslc vulkan1.0 'T=x y'"]


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False)


def succeed(*command):
    done = run(*command)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(autouse=True)
def sources(shaders, monkeypatch, tmp_path_factory):
    shaders("s/a.frag", "s/b c.vert")
    for variable in ("XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(variable, str(tmp_path_factory.mktemp("data")))


@pytest.mark.parametrize(
    "generator", ["Ninja", "Ninja Multi-Config", pytest.param("Unix Makefiles", marks=needs_make)]
)
def test_cmake(project, cli, declared, generator):
    project({"CMakeLists.txt": CMAKE})
    succeed("cmake", "-B", "build", "-G", generator)
    done = cli("sync", "build")
    assert "its source build/made.frag is generated" in done.out
    assert declared() == EXPECTED and not Path("build/a.spv").exists()


def test_meson_with_its_build_outside(project, synced, tmp_path_factory):
    project({"meson.build": MESON})
    succeed("meson", "setup", build := tmp_path_factory.mktemp("build"))
    assert "--unpickle" in (build / "build.ninja").read_text()
    assert synced(build) == EXPECTED


@needs_make
def test_a_makefile(project, synced):
    rules = "all: s/a.frag.spv\n\t$(MAKE) -C s\n%.spv: %\n\t@glslc '-DT=x y' \\\n\t$<\n"
    project({"Makefile": rules, "s/Makefile": "all:\n\tglslc -O 'b c.vert'\n"})
    assert synced(".") == EXPECTED and not Path("a.spv").exists()


def test_the_script_beside_a_makefile_is_not_taken_for_make(project, cli, monkeypatch):
    project({"Makefile": "all:\n", "make.bat": "echo > ran\r\n"})
    monkeypatch.setenv("PATH", "")
    done = cli("sync", ".")
    assert "needs make, which is not on PATH" in done.err and not Path("ran").exists()


def test_the_steps_of_ninja_that_hide_something(project, cli):
    ninja = """\
flags = -I.
rule compile
  command = glslc $flags $
      $in
rule script
  command = python3 tool.py
build made.h: script
build a.spv: compile ../s/a.frag | made.h
build b.spv: script ../s/b$ c.vert
"""
    project({"build/build.ninja": ninja, "s/a.frag": '#include "made.h"'})
    done = cli("sync", "build")
    assert "build, for a.spv: it includes made.h, which is generated" in done.out
    assert "build, for b.spv: another program handles the shaders" in done.out
    assert done.code == 2 and "nothing was written" in done.err


@needs_links
def test_a_build_that_knows_the_project_through_links(project, synced, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "link").symlink_to(Path.cwd().parent)
    Path("alias").symlink_to("s")
    source = outside / "link" / Path.cwd().name / "alias/a.frag"
    build = tmp_path_factory.mktemp("build")
    (build / "build.ninja").write_text(f"rule c\n  command = glslc $in\nbuild a.spv: c {source}\n")
    assert synced(outside / "link" / build.name) == ["s/a.frag glslc vulkan1.0"]


def test_the_commands_that_cmake_writes_on_windows(project, synced):
    command = (
        'C:\\WINDOWS\\system32\\cmd.exe /C "cd /D ..\\s && '
        '"C:\\Program Files\\SDK\\glslc.exe" -DT="x y" a.frag && glslc -O "b c.vert""'
    )
    project({"b/build.ninja": f"rule c\r\n  command = $C\r\nbuild a: c\r\n  C = {command}\r\n"})
    assert synced("b") == EXPECTED


def test_the_solution_that_cmake_writes(project, synced):
    command = (
        "setlocal\ncd ..\\s\nif %errorlevel% neq 0 goto :cmEnd\nC:\nglslc -O a.frag\n:cmEnd\n"
        "endlocal &amp; call :cmErrorLevel %errorlevel% &amp; goto :cmDone\n:cmErrorLevel\n"
        "exit /b %1\n:cmDone\nif %errorlevel% neq 0 goto :VCEnd"
    )
    item = f'<CustomBuild Include="a.rule"><Command>{command}</Command></CustomBuild>'
    text = f"<Project><ItemGroup>{item}</ItemGroup></Project>"
    project({"b/CMakeCache.txt": "", "b/game.sln": '"s.vcxproj"', "b/s.vcxproj": text})
    project({"b/former.vcxproj": text.replace("-O", "-Os")})
    assert synced("b") == ["s/a.frag glslc vulkan1.0 -O"]


def test_a_folder_that_is_no_build(cli):
    done = cli("sync", "s")
    assert done.code == 2 and "s: this is no configured build" in done.err


RECORDED = """\
import os, shutil, subprocess, sys
subprocess.check_call([shutil.which("glslc"), "-DT=x y", "a.frag", "-o", "-"], cwd="s", stdout=-3)
sdk = os.environ["VULKAN_SDK"]
assert os.path.isdir(sdk + "/include")
for glslc in (sdk + "/bin/glslc", sys.argv[1]):
    subprocess.check_call([glslc, "-O", "s/b c.vert", "-DBY=" + str(glslc == sys.argv[1])])
"""


@needs_shell
def test_a_command_is_recorded(project, synced, monkeypatch, tmp_path_factory):
    sdk = tmp_path_factory.mktemp("sdk")
    for folder in ("bin", "include"):
        (sdk / folder).mkdir()
    (sdk / "bin/glslc").symlink_to(glslc := shutil.which("glslc"))
    monkeypatch.setenv("VULKAN_SDK", str(sdk))
    project({"make.py": RECORDED})
    expected = [f"{EXPECTED[0]} BY=False", f"{EXPECTED[0]} BY=True", EXPECTED[1]]
    assert synced("--", sys.executable, "make.py", glslc) == expected


@pytest.mark.parametrize("in_sdk", [False, True])
def test_a_compiler_is_recorded_however_its_path_is_spelled(
    synced, monkeypatch, tmp_path_factory, in_sdk
):
    glslc = Path(shutil.which("glslc"))
    if in_sdk:
        sdk = tmp_path_factory.mktemp("sdk")
        (sdk / "Bin").mkdir()
        real, glslc = glslc, sdk / "Bin" / glslc.name
        (shutil.copy if IS_WINDOWS else os.symlink)(real, glslc)
        monkeypatch.setenv("VULKAN_SDK", str(sdk))
    spelled = os.path.normcase(glslc).replace("\\", "/")
    code = "import subprocess, sys; subprocess.check_call(sys.argv[1:])"
    command = [sys.executable, "-c", code, spelled, "-O", "s/b c.vert"]
    assert synced("--", *command) == EXPECTED[:1]


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("import os; os.system('glslc s/a.frag'); exit(3)", "failed with code 3"),
        ("pass", "started no shader compiler"),
    ],
)
def test_a_failed_or_empty_run_writes_nothing(cli, code, said):
    done = cli("sync", "--", sys.executable, "-c", code)
    assert done.code == 2 and said in done.err and not Path("spvguard-sources.toml").exists()


@needs_shell
def test_the_compilations_of_spvguard_itself_are_not_recorded(synced):
    command = "glslc s/a.frag -o - >/dev/null && spvguard check --no-cache s/*.vert"
    assert synced("--", "sh", "-c", command) == ["s/a.frag glslc vulkan1.0"]


@needs_shell
def test_a_build_outlives_its_recording(project, cli, declared):
    project({"CMakeLists.txt": CMAKE})
    assert cli("sync", "--", "sh", "-c", "cmake -B build -G Ninja && ninja -C build").code == 0
    assert declared() == EXPECTED
    os.remove("build/a.spv")
    succeed("ninja", "-C", "build")
    # Only the step that runs in every build is seen now.
    done = cli("sync", "--", "ninja", "-C", "build")
    assert "Kept 1 compilation that this build did not repeat" in done.out
    assert declared() == EXPECTED


@pytest.mark.parametrize(
    ("script", "configure"),
    [
        ("CMakeLists.txt", ["cmake", "-B", "build", "-G", "Ninja"]),
        ("meson.build", ["meson", "setup", "build"]),
    ],
)
def test_the_example_fails_its_build_on_drift(cli, script, configure):
    shutil.rmtree("s")
    shutil.copytree(ROOT / "examples/from-build", ".", dirs_exist_ok=True)
    package = f"-Dspvguard_DIR={ROOT / 'integrations/cmake'}"
    succeed(*configure, *[package] * (configure[0] == "cmake"))
    succeed("ninja", "-C", "build")
    assert "Checked 7 modules" in cli("check", "shaders").out
    Path(script).write_text(Path(script).read_text().replace("vulkan1.1", "vulkan1.2"))
    done = run("ninja", "-C", "build")
    assert done.returncode and "+ shaders/lit.vert: glslc vulkan1.2" in done.stdout
    assert run("ninja", "-C", "build").returncode
    outdated = Path("spvguard-sources.toml").read_text()
    assert cli("sync", "build").code == 0
    succeed("ninja", "-C", "build")
    if script == "CMakeLists.txt":
        assert "no work to do" in run("ninja", "-C", "build").stdout
    Path("spvguard-sources.toml").write_text(outdated)
    assert "is out of date" in run("ninja", "-C", "build").stdout
