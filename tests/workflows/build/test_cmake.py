import shutil
import sys
from pathlib import Path

import pytest

import spvguard
from tests.manual import blocks
from tests.platforms.marks import needs_make
from tests.samples import BAD, GOOD, OFFSET, OFFSET_VUID, ROOT
from tests.workflows.build.builds import (
    ALLOW_OFFSET,
    CMAKE_PACKAGE,
    CMAKE_PROJECT,
    CMAKE_START,
    CMake,
    run,
    succeed,
)

each_generator = pytest.mark.parametrize(
    "generator", ["Ninja", pytest.param("Unix Makefiles", marks=needs_make)]
)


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
    [call] = blocks("builds", "cmake", "BEFORE game")
    game = 'add_custom_target(game COMMAND "${CMAKE_COMMAND}" -E touch built)\n'
    maker = made_from("m.spv", "lit.frag.spv") + "add_custom_target(shaders DEPENDS lit.frag.spv)"
    files = {
        "CMakeLists.txt": f"{CMAKE_START}add_subdirectory(shaders)\n{game}{call}",
        "m.spv": BAD,
    }
    build = configured(files | {"shaders/CMakeLists.txt": maker}, generator)
    assert "[arithmetic-result]" in build.build("--target", "game").stdout
    assert not (build.output / "built").exists()
    build.change({"spvguard.toml": 'ignore = ["arithmetic-result"]'})
    assert build.build("--target", "game").returncode == 0
    assert (build.output / "built").exists()


def test_each_configuration_has_its_own_verdict(project):
    module = "${CMAKE_BINARY_DIR}/$<CONFIG>/m.spv"
    lists = f'{CMAKE_START}{made_from("$<CONFIG>.spv", module)}spvguard_check(c FILES "{module}")'
    files = {"CMakeLists.txt": lists, "Debug.spv": GOOD, "Release.spv": BAD}
    build = configured(files, "Ninja Multi-Config")
    assert build.build("--config", "Debug").returncode == 0
    assert "Release/m.spv:1:1: error" in build.build("--config", "Release").stdout


def test_a_folder_for_the_configuration_hides_no_config(project):
    module = "${CMAKE_BINARY_DIR}/$<CONFIG>/ui/m.spv"
    lists = f'{CMAKE_START}{made_from("m.spv", module)}spvguard_check(c FILES "{module}")'
    files = {"CMakeLists.txt": lists, "m.spv": GOOD, "ui/spvguard.toml": ""}
    build = configured(files, "Ninja Multi-Config")
    assert build.build("--config", "Debug").returncode == 0
    build.change({"ui/spvguard.toml": 'target-env = "opencl2.2"'})
    assert "Debug/ui/m.spv:" in build.build("--config", "Debug").stdout


def test_an_expression_can_give_several_files_or_none(project):
    files = '"$<$<CONFIG:Debug>:a.spv$<SEMICOLON>b.spv>" "$<0:c.spv>"'
    build = CMake()
    build.change({"CMakeLists.txt": f"{CMAKE_START}spvguard_check(c FILES {files})"})
    build.change({"a.spv": GOOD, "b.spv": BAD})
    build.output = build.configuring[-1] = build.source
    build.configure("-DCMAKE_BUILD_TYPE=Debug")
    assert "b.spv:1:1: error" in build.build().stdout


def test_an_error_in_a_subdirectory_names_the_source_by_a_path_that_exists(project):
    build = CMake()
    call = "spvguard_check(c FILES sh/a.spv)"
    build.change({"CMakeLists.txt": f"{CMAKE_START}add_subdirectory(sub)"})
    module = BAD.replace("%void =", '%file = OpString "sh/a.frag"\n%void =')
    module = module.replace("%sum0", "OpLine %file 1 1\n%sum0")
    build.change({"sub/CMakeLists.txt": call, "sub/sh/a.frag": "", "sub/sh/a.spv": module})
    build.configure()
    assert f"{build.source.as_posix()}/sub/sh/a.frag:1:1: error" in build.build().stdout


@pytest.mark.parametrize("is_in_source", [False, True])
def test_a_new_config_is_noticed_without_a_repository(project, is_in_source):
    Path(".git").rmdir()
    build = CMake()
    if is_in_source:
        build.output = build.configuring[-1] = build.source
    lists = f"{CMAKE_START}add_custom_target(sub ALL)\nadd_subdirectory(sub)"
    call = "spvguard_check(c FILES deep/m.spv BEFORE sub)"
    build.change({"CMakeLists.txt": lists, "sub/CMakeLists.txt": call, "spvguard.toml": None})
    build.change({"sub/deep/m.spv": GOOD})
    build.configure()
    config = 'target-env = "opencl1.2"'
    build.follow(
        [
            ("a first build", {}, True),
            ("an idle build", {}, False),
            ("a config above the call", {"spvguard.toml": config}, "m.spv:1:1: error"),
            ("an edit of it", {"spvguard.toml": ""}, True),
            ("a config beside the module", {"sub/deep/spvguard.toml": config}, "m.spv:1:1: error"),
        ]
    )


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
    calls = [
        f"spvguard_check(c{n} FILES m.spv {arguments})\n" for n, arguments in enumerate(verdicts)
    ]
    lists = CMAKE_START + made_from("offset.spv", "m.spv") + "".join(calls)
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
    files = {"CMakeLists.txt": f"{CMAKE_START}spvguard_check(c FILES {listed})"}
    build = configured(files | dict.fromkeys(names, GOOD), generator)
    assert (build.build().returncode, len(build.stamps())) == (0, 1)
    build.change({f"{folder}/spvguard.toml": 'target-env = "opencl1.2"'})
    assert f"{folder}/m.spv:1:1: error" in build.build().stdout
    assert list(Path().rglob("hit")) == []


@pytest.mark.parametrize(
    ("lists", "complaint"),
    [
        (CMAKE_START + "spvguard_check(c FILES)", "FILES names no module"),
        (CMAKE_START + "spvguard_check(c FILE m.spv)", "unknown arguments"),
        (CMAKE_START + 'spvguard_check(c FILES "$(id).spv")', "cannot hold the name"),
        (CMAKE_START + 'spvguard_check(c FILES [[a"b/m.spv]])', "cannot hold the name"),
        (CMAKE_PROJECT + "find_package(spvguard 999 REQUIRED)", f"version: {spvguard.__version__}"),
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
    [finding] = blocks("builds", "cmake", "integration-dir")
    build = CMake()
    build.change(
        {"CMakeLists.txt": f"{CMAKE_PROJECT}{finding}spvguard_check(c FILES m.spv)", "m.spv": BAD}
    )
    succeed(
        *build.configuring, "-DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY", "-DCMAKE_FIND_ROOT_PATH=/x"
    )
    assert "[arithmetic-result]" in build.build().stdout


def test_fetch_content_takes_the_same_version_from_path(project):
    [fetching] = blocks("builds", "cmake", "FetchContent")
    build = CMake()
    build.change(
        {"CMakeLists.txt": f"{CMAKE_PROJECT}{fetching}spvguard_check(c FILES m.spv)", "m.spv": BAD}
    )
    given = [f"-DFETCHCONTENT_SOURCE_DIR_SPVGUARD={ROOT}", f"-DPython3_EXECUTABLE={sys.executable}"]
    succeed(*build.configuring, *given)
    program = Path(shutil.which("spvguard")).as_posix()
    assert f"={program}\n" in (build.output / "CMakeCache.txt").read_text("utf-8")
    assert "[arithmetic-result]" in build.build().stdout
