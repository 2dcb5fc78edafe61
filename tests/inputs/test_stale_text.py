import os
import subprocess
from pathlib import Path

import pytest

from spvguard.inputs import stale_text
from spvguard.inputs.kind import InputFile
from spvguard.inputs.kinds import kind_of
from spvguard.model.settings import Settings
from spvguard.storage.dependencies import CONTENT
from spvguard.storage.working_tree import WorkingTree
from tests.inputs.forms import array, big_endian
from tests.platforms.marks import needs_links
from tests.repositories import commit_all, git
from tests.samples import GOOD, binary
from tests.workflows.watch.test_watch import watch  # noqa: F401

SOURCE = """\
#version 450
#extension GL_GOOGLE_include_directive : require
#include "lib/common.glsl"
// déjà vu
layout(local_size_x = 8) in;
void main() { helper(); }
"""
HEADER = "void helper() {}\n"
EDITED = SOURCE.replace("= 8", "= 16")
COMPILERS = ["glslc -g", "glslc -g --target-env=vulkan1.2", "glslang -V -g", "glslang -V -gVS"]


def warnings(name, root=".", snapshot=None):
    file = InputFile(name, Path(name).absolute(), Settings(), Path(root).absolute())
    [unit] = kind_of(file).load(file, snapshot or WorkingTree())
    assert unit.modules
    assert {(diagnostic.rule, diagnostic.severity) for diagnostic in unit.diagnostics} <= {
        ("stale-module", "warning")
    }
    return [diagnostic.message for diagnostic in unit.diagnostics]


def embedding(name, text=SOURCE):
    name, text = (string.replace("\\", "\\\\").replace('"', '\\"') for string in (name, text))
    debug = f'%file = OpString "{name}"\nOpSource GLSL 450 %file "{text}"\n'
    return GOOD.replace("%void =", debug + "%void =")


def build(compiler, source, output):
    subprocess.run([*compiler.split(), source, "-o", output], check=True, capture_output=True)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_an_edit_of_the_source_or_an_include_is_noticed(project, compiler):
    project({"src/a.comp": SOURCE, "src/lib/common.glsl": HEADER, "out/.keep": ""})
    build(compiler, "src/a.comp", "out/a.spv")
    assert warnings("out/a.spv") == []
    project({"src/a.comp": "\ufeff" + SOURCE.replace("\n", "\r\n")})
    assert warnings("out/a.spv") == []
    project({"src/a.comp": EDITED})
    assert warnings("out/a.spv") == [
        "src/a.comp has changed since this module was compiled from it, first at line 5"
    ]
    project({"src/a.comp": SOURCE, "src/lib/common.glsl": "void helper() { barrier(); }\n"})
    [message] = warnings("out/a.spv")
    assert message.startswith("src/lib/common.glsl has changed")


@pytest.mark.parametrize("compiler", ["glslc -g", "glslang -V -gVS"])
def test_text_that_takes_several_instructions(project, compiler):
    long = "#version 450\n" + "// a line of a long comment\n" * 20_000 + "void main() {}\n"
    project({"a.comp": long})
    build(compiler, "a.comp", "a.spv")
    assert warnings("a.spv") == []
    project({"a.comp": long + "// more\n"})
    assert warnings("a.spv")[0].endswith("line 20003")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.spvasm", embedding("a.comp")),
        ("m.spv", big_endian(binary(embedding("a.comp")))),
        ("m.pack", b"head" + binary(embedding("a.comp"))),
    ],
    ids=["assembly", "big-endian", "container"],
)
def test_each_form_of_module(project, name, content):
    project({name: content, "a.comp": SOURCE})
    assert warnings(name) == []
    project({"a.comp": EDITED})
    assert len(warnings(name)) == 1


@pytest.mark.parametrize(
    "name", ["../src/a.comp", "src\\a.comp", "/home/ci/game/src/a.comp", "C:\\game\\src\\a.comp"]
)
def test_the_name_may_come_from_another_folder_or_machine(project, name):
    project({"out/m.spv": embedding(name), "src/a.comp": EDITED})
    assert len(warnings("out/m.spv")) == 1


def test_another_file_of_the_same_name_is_not_taken_for_the_source(project):
    project({"out/m.spv": embedding("/sdk/a.comp"), "a.comp": "#version 450\nvoid main() {}\n"})
    assert warnings("out/m.spv") == []


def test_preprocessed_text_cannot_be_compared(project):
    project({"m.spv": embedding("a.hlsl", '#line 1 "a.hlsl"\nint a;'), "a.hlsl": "int a; // b"})
    assert warnings("m.spv") == []


@needs_links
@pytest.mark.parametrize("name", ["../a.comp", "link.comp", "notes.txt", "missing.comp", "/"])
def test_only_shader_source_inside_the_project_is_read(project, name):
    project({"a.comp": EDITED, "top/notes.txt": EDITED, "top/m.spv": embedding(name)})
    os.symlink("../a.comp", "top/link.comp")
    snapshot = WorkingTree()
    assert warnings("top/m.spv", "top", snapshot) == []
    assert [Path(path).name for what, path in snapshot.answers if what == CONTENT] == ["m.spv"]


def test_only_a_change_of_shader_source_can_make_a_module_stale():
    names = ["a.FRAG", "b.hlsli", "c.cpp", "d.spv", "README.md"]
    assert [name for name in names if stale_text.may_read(Path(name))] == names[:2]


def test_a_file_that_is_embedded_under_two_names_is_reported_once(project):
    second = '%again = OpString "./a.comp"\nOpSource GLSL 450 %again "#version 450"\n%void ='
    project({"m.spv": embedding("a.comp").replace("%void =", second), "a.comp": EDITED})
    assert len(warnings("m.spv")) == 1


PROJECT = {"spvguard.toml": 'include = ["*.h"]', "a.comp": SOURCE}
HOLDERS = {"a.spv": embedding("a.comp"), "a.h": array("code", binary(embedding("a.comp")))}
each_holder = pytest.mark.parametrize("name", HOLDERS)


@each_holder
def test_the_warning_follows_the_source_past_the_cache(project, check, name):
    project({**PROJECT, name: HOLDERS[name]})
    assert check().names == {name: []}
    project({"a.comp": EDITED})
    assert (check().code, check().names) == (0, {name: ["stale-module"]})
    assert check("--error-on-warning").code == 1
    assert check("--ignore", "stale-module").names == {name: []}


@each_holder
def test_a_commit_of_the_source_alone_gets_the_warning(project, cli, name):
    commit_all({**PROJECT, name: HOLDERS[name], "other.spv": GOOD})
    project({"a.comp": EDITED})
    git("add", "a.comp")
    assert cli("hook", "--format", "json", "a.comp").names == {name: ["stale-module"]}


@each_holder
def test_saving_the_source_gets_the_warning(project, watch, name):  # noqa: F811
    watcher = watch({**PROJECT, name: HOLDERS[name]})
    watcher.until("no errors")
    project({"a.comp": EDITED})
    watcher.until("[stale-module]")
