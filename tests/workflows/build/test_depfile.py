"""The tools that read a depfile must find in it the very files that were read."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from spvguard.runs import runner
from tests.inputs.sources.shaders import TINT, including, table
from tests.platforms.marks import needs_any_name, needs_devices, needs_links, needs_make
from tests.samples import BAD, GOOD
from tests.workflows.build.builds import CMAKE_PACKAGE, run, succeed

ODD_FOLDERS = ["a b", "é ü", "a#b", "a$b", "$(b)", "a (b)", "a:b", "a=b", "a%b", "a[b]", "a*b"]
ODD_FOLDERS += ["a'b&c", "a^`b"]
#: Make would take a rule for this target for an assignment.
STAMP = "out/TAPS=4.stamp"
COMMAND = f"spvguard check --stamp {STAMP} --depfile out/d shaders"
CMAKE_LISTS = """\
cmake_minimum_required(VERSION 3.21)
project(test LANGUAGES NONE)
find_package(spvguard REQUIRED)
spvguard_check(c FILES shaders/m.spv OPTIONS shaders)
"""
SCRIPTS = {
    "Makefile": f"stamp = {STAMP}\n$(stamp):\n\t{COMMAND}\n-include out/d\n",
    "build.ninja": f"rule r\n command = {COMMAND}\n depfile = out/d\nbuild {STAMP}: r\n",
    "CMakeLists.txt": CMAKE_LISTS,
}
GENERATORS = {"cmake-make": "Unix Makefiles", "cmake-ninja": "Ninja"}


def build_command(project, tool):
    project(SCRIPTS | {"shaders/m.spv": GOOD, "spvguard.toml": ""})
    if tool not in GENERATORS:
        return [tool]
    succeed("cmake", "-G", GENERATORS[tool], "-B", "out", CMAKE_PACKAGE)
    return ["cmake", "--build", "out"]


def test_the_depfile_lists_what_was_read(project, cli):
    names = ["a #$/m.spv", "a #$/spvguard.toml", "spvguard-baseline.json", "spvguard.toml"]
    project(dict(zip(names, [GOOD, "", '{"version": 1, "errors": []}', ""], strict=True)))
    cli("check", "--stamp", "s t", "--depfile", "d", names[0])
    here = Path.cwd().as_posix()
    listed = [f"{here}/{name}".replace("a #$", r"a\ \#$$") for name in ["a #$", *names]]
    rule = " \\\n  ".join([r"s\ t:", *listed])
    assert Path("d").read_text() == "".join([f"{rule}\n", *(f"{path}:\n" for path in listed)])


@needs_links
@pytest.mark.parametrize("tool", ["make", "ninja", *GENERATORS])
def test_each_file_is_recognised_whatever_its_name(project, tool):
    command = build_command(project, tool)
    project({f"shaders/{folder}/m.spv": GOOD for folder in ODD_FOLDERS})

    def build():
        succeed(*command)
        return [path.stat().st_mtime_ns for path in Path().rglob("*.stamp")]

    # A name that is misread names no file, and then the tool stops or never comes to rest.
    first = build()
    assert build() == first
    os.utime("shaders/a=b/m.spv", ns=(time.time_ns(),) * 2)
    assert build() > first
    project({"shaders/a'b&c/blur.TAPS=4.spv": BAD})
    assert "TAPS=4.spv:1:1: error" in run(*command).stdout
    for folder in ODD_FOLDERS:
        shutil.rmtree(Path("shaders", folder))
    assert build() == build()
    assert list(Path("out").rglob("*.links/*")) == []


@needs_make
@pytest.mark.parametrize("saved", ["m.spv", "new.spv"])
def test_a_save_during_the_check_leaves_the_stamp_out_of_date(project, cli, monkeypatch, saved):
    command, check = build_command(project, "make"), runner.check

    def check_and_save(*arguments):
        report = check(*arguments)
        project({f"shaders/{saved}": BAD})
        return report

    monkeypatch.setenv("MAKELEVEL", "1")
    monkeypatch.setattr(runner, "check", check_and_save)
    assert cli(*COMMAND.split()[1:]).code == 0
    assert f"{saved}:1:1: error" in run(*command).stdout


@needs_devices
def test_ninja_sees_a_save_during_the_check_too(project):
    command = build_command(project, "cmake-ninja")
    # The report is written between the reading of the module and the writing of the stamp.
    os.mkfifo("report")
    project({"CMakeLists.txt": CMAKE_LISTS.replace("OPTIONS", "OPTIONS --output report")})
    with subprocess.Popen(command) as building:
        while not list(Path("out").rglob("cache/*")):
            assert building.poll() is None
            time.sleep(0.01)
        project({"shaders/m.spv": BAD})
        assert Path("report").read_text() == ""
    assert building.returncode == 0
    Path("report").unlink()
    assert run(*command).returncode != 0


def test_its_own_files_do_not_make_the_stamp_out_of_date(project, cli):
    project({"a=b.spv": GOOD})
    cli("check", "--stamp", "out/s", "--depfile", "d", "--cache-dir", "cache", "--output", "r")
    assert Path("out/s").stat().st_mtime >= Path("a=b.spv").stat().st_mtime


@needs_make
def test_without_links_a_name_with_an_equals_sign_is_no_assignment(project, cli, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "symlink", refuse)
    project({"a=b.spv": GOOD, "Makefile": "s:\n\tfalse\n-include d\n"})
    cli("check", "--stamp", "s", "--depfile", "d", "a=b.spv")
    succeed("make")
    os.utime("a=b.spv", (time.time() + 1,) * 2)
    assert run("make").returncode != 0


@needs_any_name
@pytest.mark.parametrize("name", ["a;touch hit.spv", "a|b.spv", "a\n\trm x.spv"])
def test_a_name_that_make_takes_for_syntax_is_refused(project, cli, name):
    project({name: GOOD})
    done = cli("check", "--stamp", "stamp", "--depfile", "stamp.d")
    assert (done.code, "a depfile cannot hold this name" in done.err) == (2, True)
    assert not Path("stamp").exists()


@needs_make
def test_a_new_config_beside_the_stamp_is_noticed(project):
    makefile = "ok.stamp:\n\tspvguard check s --stamp ok.stamp --depfile ok.d\n-include ok.d\n"
    project({"Makefile": makefile, "s/m.spv": GOOD})
    succeed("make")
    project({"program": ""})
    succeed("make", "-q")
    project({"spvguard.toml": "no-such-key = 1"})
    assert "no-such-key" in run("make").stdout


@needs_links
@pytest.mark.parametrize("generator", GENERATORS.values())
def test_a_header_that_shadows_another_is_noticed_wherever_it_lies(project, generator):
    lists = CMAKE_LISTS.replace("shaders/m.spv OPTIONS shaders", "a.frag")
    config = "root = true\n" + table("*.frag", 'include-dirs = ["out/gen", "../sdk", "inc"]')
    files = {"CMakeLists.txt": lists, "spvguard.toml": config, "a.frag": including("tint.h")}
    files |= {"inc/tint.h": TINT, "../sdk/other.h": ""}
    project({f"game/{name}": text for name, text in files.items()})
    succeed("cmake", "-G", generator, "-S", "game", "-B", "game/out", CMAKE_PACKAGE)
    succeed("cmake", "--build", "game/out")
    os.mkdir("game/out/gen")
    for header in ("game/out/gen/tint.h", "sdk/tint.h"):
        succeed("cmake", "--build", "game/out")
        assert "Checking" not in succeed("cmake", "--build", "game/out")
        project({header: "#error shadow\n"})
        assert "shadow" in run("cmake", "--build", "game/out").stdout
        os.remove(header)


@pytest.mark.parametrize("generator", GENERATORS.values())
def test_cmake_rests_until_a_header_appears_at_the_top_of_the_build(project, generator):
    lists = CMAKE_LISTS.replace("shaders/m.spv OPTIONS shaders", "a.frag")
    config = table("*.frag", 'include-dirs = ["out", "out/gen", "inc"]')
    project({"CMakeLists.txt": lists, "spvguard.toml": config})
    project({"a.frag": including("tint.h"), "inc/tint.h": TINT})
    succeed("cmake", "-G", generator, "-B", "out", CMAKE_PACKAGE)
    for header in ("out/tint.h", "out/gen/tint.h"):
        succeed("cmake", "--build", "out")
        assert "Checking the" not in succeed("cmake", "--build", "out")
        project({header: "#error shadow\n"})
        assert "shadow" in run("cmake", "--build", "out").stdout
        os.remove(header)


@pytest.mark.parametrize("stamp", ["ok.stamp", "out/ok.stamp"])
@pytest.mark.parametrize("new", ["spvguard.toml", "tint.h"])
def test_ninja_notices_a_new_file_at_the_top_of_the_build(project, stamp, new):
    command = "spvguard check s --stamp $out --depfile $out.d"
    project({"build.ninja": f"rule r\n command = {command}\n depfile = $out.d\nbuild {stamp}: r\n"})
    project({"s/m.spv": GOOD})
    if new == "tint.h":
        project({"spvguard.toml": table("s/*.frag", 'include-dirs = [".", "inc"]')})
        project({"s/a.frag": including("tint.h"), "inc/tint.h": TINT})
    succeed("ninja")
    project({new: "oops"})
    assert f"{new}:" in run("ninja").stdout


@pytest.mark.parametrize(
    ("old", "new"),
    [("spvguard.toml", "spvguard-sources.toml"), ("pyproject.toml", "spvguard.toml")],
)
def test_ninja_notices_a_second_config_at_the_top_of_the_build(project, old, new):
    command = "spvguard check s --stamp $out --depfile $out.d"
    project({"build.ninja": f"rule r\n command = {command}\n depfile = $out.d\nbuild o/s: r\n"})
    project({"s/m.spv": GOOD, "s/a.frag": "oops", old: "[tool.spvguard]" * ("py" in old)})
    succeed("ninja")
    project({new: table("s/*.frag")})
    assert "[compile-error]" in run("ninja").stdout
    os.rename("s/m.spv", "s/a.frag.spv")
    project({"s/a.frag": including("t.h"), "s/t.h": TINT, "spvguard-sources.toml": ""})
    succeed("ninja")
    assert "no work to do" in succeed("ninja")
