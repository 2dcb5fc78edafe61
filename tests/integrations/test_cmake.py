import shutil
import sys
from pathlib import Path

import pytest

import spvguard
from tests.integrations.builds import ALLOW_OFFSET, CMAKE_PACKAGE, CMake, run, succeed
from tests.integrations.manual import blocks
from tests.samples import BAD, GOOD, OFFSET, OFFSET_VUID, ROOT

START = "cmake_minimum_required(VERSION 3.21)\nproject(test LANGUAGES NONE)\n"
FOUND = START + "find_package(spvguard REQUIRED)\n"
each_generator = pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])


def made_from(source, module):
    copy = f'"${{CMAKE_COMMAND}}" -E copy "${{CMAKE_SOURCE_DIR}}/{source}" "{module}"'
    return f'add_custom_command(OUTPUT "{module}" COMMAND {copy} VERBATIM)\n'


def configured(files, generator="Ninja"):
    build = CMake(generator)
    build.change(files)
    build.configure()
    return build


@each_generator
def test_modules_of_another_directory_are_checked_before_the_target_that_uses_them(
    project, generator
):
    [call] = blocks("cmake", "cmake", "BEFORE game")
    game = 'add_custom_target(game COMMAND "${CMAKE_COMMAND}" -E touch built)\n'
    maker = made_from("m.spv", "lit.frag.spv") + "add_custom_target(shaders DEPENDS lit.frag.spv)"
    files = {"CMakeLists.txt": f"{FOUND}add_subdirectory(shaders)\n{game}{call}", "m.spv": BAD}
    build = configured(files | {"shaders/CMakeLists.txt": maker}, generator)
    assert "[arithmetic-result]" in build.build("--target", "game").stdout
    assert not (build.output / "built").exists()
    build.change({"spvguard.toml": 'ignore = ["arithmetic-result"]'})
    assert build.build("--target", "game").returncode == 0
    assert (build.output / "built").exists()


def test_each_configuration_has_its_own_verdict(project):
    module = "${CMAKE_BINARY_DIR}/$<CONFIG>/m.spv"
    lists = f'{FOUND}{made_from("$<CONFIG>.spv", module)}spvguard_check(c FILES "{module}")'
    files = {"CMakeLists.txt": lists, "Debug.spv": GOOD, "Release.spv": BAD}
    build = configured(files, "Ninja Multi-Config")
    assert build.build("--config", "Debug").returncode == 0
    assert "Release/m.spv:1:1: error" in build.build("--config", "Release").stdout


def test_the_keywords_reach_the_check(project):
    allow = "OPTIONS --allow-offset-texture-operand"
    verdicts = {
        "": OFFSET_VUID,
        allow: None,
        "CONFIG other/spvguard.toml": None,
        "CONFIG_FROM other": None,
        f"{allow} TARGET_ENV vulkan1.0": "1.4",
        "PROFILES vulkan1.3 missing": "'missing'",
    }
    calls = [f"spvguard_check(c{n} FILES m.spv {each})\n" for n, each in enumerate(verdicts)]
    lists = FOUND + made_from("offset.spv", "m.spv") + "".join(calls)
    files = {"CMakeLists.txt": lists, "offset.spv": OFFSET, "other/spvguard.toml": ALLOW_OFFSET}
    build = configured(files)
    for n, complaint in enumerate(verdicts.values()):
        done = build.build("--target", f"c{n}")
        errors = "".join(line for line in done.stdout.splitlines() if "error: " in line)
        assert complaint in errors if complaint else done.returncode == 0, done.stdout


@each_generator
def test_odd_names_stay_names(project, generator):
    folder = "a #1 $x [é]"
    names = [f"{folder}/m.spv", "-x.spv", "@y.spv", "`touch hit` & 'q'.spv", "${HOME}.spv"]
    listed = " ".join(f"[=[{name}]=]" for name in names)
    files = {"CMakeLists.txt": f"{FOUND}spvguard_check(c FILES {listed})"}
    build = configured(files | dict.fromkeys(names, GOOD), generator)
    assert (build.build().returncode, len(build.stamps())) == (0, 1)
    build.change({f"{folder}/spvguard.toml": 'target-env = "opencl1.2"'})
    assert f"{folder}/m.spv:1:1: error" in build.build().stdout
    assert list(Path().rglob("hit")) == []


@pytest.mark.parametrize(
    ("lists", "complaint"),
    [
        (FOUND + "spvguard_check(c FILES)", "FILES names no module"),
        (FOUND + "spvguard_check(c FILE m.spv)", "unknown arguments"),
        (FOUND + 'spvguard_check(c FILES "$(id).spv")', "cannot hold the name"),
        (FOUND + 'spvguard_check(c FILES [[a"b/m.spv]])', "cannot hold the name"),
        (START + "find_package(spvguard 999 REQUIRED)", f"version: {spvguard.__version__}"),
    ],
    ids=["empty", "misspelt", "make variable", "quote", "too old"],
)
def test_a_wrong_call_stops_the_configuration(project, lists, complaint):
    build = CMake()
    build.change({"CMakeLists.txt": lists})
    done = run(*build.configuring, CMAKE_PACKAGE)
    assert done.returncode == 1
    assert complaint in done.stdout


def test_the_program_can_say_where_the_package_is(project):
    [finding] = blocks("cmake", "cmake", "integration-dir")
    build = CMake()
    build.change({"CMakeLists.txt": f"{START}{finding}spvguard_check(c FILES m.spv)", "m.spv": BAD})
    succeed(
        *build.configuring, "-DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY", "-DCMAKE_FIND_ROOT_PATH=/x"
    )
    assert "[arithmetic-result]" in build.build().stdout


def test_fetch_content_takes_the_same_version_from_path(project):
    [fetching] = blocks("cmake", "cmake", "FetchContent")
    build = CMake()
    build.change(
        {"CMakeLists.txt": f"{START}{fetching}spvguard_check(c FILES m.spv)", "m.spv": BAD}
    )
    given = [f"-DFETCHCONTENT_SOURCE_DIR_SPVGUARD={ROOT}", f"-DPython3_EXECUTABLE={sys.executable}"]
    succeed(*build.configuring, *given)
    program = Path(shutil.which("spvguard")).as_posix()
    assert f"={program}\n" in (build.output / "CMakeCache.txt").read_text("utf-8")
    assert "[arithmetic-result]" in build.build().stdout
