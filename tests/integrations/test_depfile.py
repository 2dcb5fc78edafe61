"""The tools that read a depfile must find in it the very files that were read."""

import os
import time
from pathlib import Path

import pytest

from tests.integrations.builds import CMAKE_PACKAGE, succeed
from tests.samples import GOOD

FOLDERS = ["a b", "a#b", "a$b", "$(b)", "é ü", "a:b", "a=b", "a%b", "a'b&c", "a[b]"]
COMMAND = "spvguard check --stamp stamp --depfile stamp.d"
PROJECTS = {
    "make": ({"Makefile": f"stamp:\n\t{COMMAND}\n-include stamp.d\n"}, None),
    "ninja": (
        {"build.ninja": f"rule r\n command = {COMMAND}\n depfile = stamp.d\nbuild stamp: r\n"},
        None,
    ),
    "cmake-make": ({}, "Unix Makefiles"),
    "cmake-ninja": ({}, "Ninja"),
}
CMAKE_LISTS = """\
cmake_minimum_required(VERSION 3.21)
project(test LANGUAGES NONE)
find_package(spvguard REQUIRED)
spvguard_check(c FILES m.spv OPTIONS .)
"""


@pytest.mark.parametrize("tool", PROJECTS)
def test_each_file_is_recognised_whatever_its_name(project, tool):
    files, generator = PROJECTS[tool]
    # CMake reads an escaped colon, but hands it on to Make bare.
    folders = [each for each in FOLDERS if ":" not in each or tool != "cmake-make"]
    project(files | {"m.spv": GOOD} | {f"{folder}/m.spv": GOOD for folder in folders})
    building = [tool]
    if generator:
        project({"CMakeLists.txt": CMAKE_LISTS})
        succeed("cmake", "-G", generator, "-B", "out", CMAKE_PACKAGE)
        building = ["cmake", "--build", "out"]

    def build():
        succeed(*building)
        return [path.stat().st_mtime_ns for path in Path().rglob("*stamp")]

    # A name that is misread names no file, and then the tool stops or never comes to rest.
    first = build()
    assert build() == first
    os.utime("é ü/m.spv", ns=(time.time_ns(),) * 2)
    assert build() > first


@pytest.mark.parametrize("name", ["a;touch hit.spv", "a|b.spv"])
def test_a_name_that_make_takes_for_syntax_is_refused(project, cli, name):
    project({name: GOOD})
    done = cli("check", "--stamp", "stamp", "--depfile", "stamp.d")
    assert (done.code, "a depfile cannot hold this name" in done.err) == (2, True)
    assert not Path("stamp").exists()
