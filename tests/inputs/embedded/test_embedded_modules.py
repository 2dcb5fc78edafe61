"""Each embedded module is a module of its own, through the commands and the config."""

import io
import json
import subprocess
from pathlib import Path

import pytest

from spvguard.commands import spirv_val
from spvguard.runs import module_task
from tests.inputs.forms import FAULTY, MODULE, array
from tests.repositories import git
from tests.samples import GOOD, OFFSET, OFFSET_VUID, binary, compile_glsl, with_errors
from tests.workflows.watch.test_watch import watch  # noqa: F401

INCLUDE = 'include = ["*.h", "*.pak"]\nignore = ["output-unwritten"]\n'
ERROR = "arithmetic-result"
INT64 = binary("OpCapability Int64\n" + GOOD)
SIZED = binary(
    GOOD.replace("%void =", "OpDecorate %size SpecId 0\n%void =").replace(
        "%main =", "%size = OpSpecConstant %uint 4\n%array = OpTypeArray %uint %size\n%main ="
    )
)
STAGE = """\
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint {model} %main "main" %color
{mode}
OpDecorate %color Location {location}
%void = OpTypeVoid
%fn = OpTypeFunction %void
%float = OpTypeFloat 32
%pointer = OpTypePointer {storage} %float
%zero = OpConstant %float 0
%color = OpVariable %pointer {storage}
%main = OpFunction %void None %fn
%start = OpLabel
{use}
OpReturn
OpFunctionEnd
"""
VERTEX = binary(
    STAGE.format(model="Vertex", mode="", location=0, storage="Output", use="OpStore %color %zero")
)


def fragment(location):
    mode, use = "OpExecutionMode %main OriginUpperLeft", "%value = OpLoad %float %color"
    return binary(
        STAGE.format(model="Fragment", mode=mode, location=location, storage="Input", use=use)
    )


class Header:
    path = "all.h"
    names = ("first", "second", "third")

    def holding(self, *modules):
        return {self.path: "".join(map(array, self.names, modules))}

    def address(self, number):
        return f"{self.path}#{self.names[number]}"


class Pack(Header):
    path = "all.pak"
    names = ("1", "2", "3")

    def holding(self, *modules):
        return {self.path: b"PAK" + b"\0gap".join(modules)}


each_form = pytest.mark.parametrize("form", [Header(), Pack()], ids=lambda form: form.path)


def configured(text=""):
    return {"spvguard.toml": INCLUDE + text}


def faults(run, form):
    """By the place of the module in its file."""
    found = run.files[form.path]
    return [
        (form.names.index(diagnostic["module"]), diagnostic["vuid"] or diagnostic["rule"])
        for diagnostic in found
    ]


@each_form
def test_each_module_is_counted_and_named(project, check, form):
    project(configured() | form.holding(FAULTY, MODULE, FAULTY))
    run = check()
    assert faults(run, form) == [(0, ERROR), (2, ERROR)]
    assert "Checked 3 modules" in run.err


@each_form
@pytest.mark.parametrize("format", ["full", "concise", "github", "sarif", "junit"])
def test_every_report_names_the_module(project, cli, form, format):
    project(configured() | form.holding(MODULE, FAULTY))
    assert form.address(1) in cli("check", "--format", format).out


def test_a_diagnostic_points_at_the_line_of_its_array(project, check):
    first = "/* { 0x07230203 } */ int other[] = {1, 2};\n" + array("good", MODULE)
    project({"all.c": (first + array("bad", FAULTY)).replace("\n", "\r\n")})
    [found] = check("all.c").files["all.c"]
    assert (found["module"], found["line"]) == ("bad", first.count("\n") + 2)


@each_form
def test_only_the_module_that_changed_is_checked_again(project, check, monkeypatch, form):
    project(configured() | form.holding(MODULE, FAULTY))
    assert faults(check(), form) == [(1, ERROR)]
    checked, check_content = [], module_task.check_content

    def record(name, content, settings):
        checked.append(content)
        return check_content(name, content, settings)

    monkeypatch.setattr(module_task, "check_content", record)
    project(form.holding(INT64, MODULE, FAULTY))
    assert faults(check(), form) == [(2, ERROR)]
    assert checked == [INT64]


@each_form
def test_requires_names_the_module(project, cli, form):
    project(configured() | form.holding(MODULE, INT64))
    said = cli("requires").out
    assert "shaderInt64" in said
    assert form.address(1) in said


@each_form
def test_requires_takes_the_settings_of_each_module(project, cli, form):
    table = f'[files."{form.address(1)}"]\ntarget-env = "spv1.6"'
    project(configured(table) | form.holding(MODULE, INT64))
    assert "shaderInt64" not in cli("requires").out


@each_form
def test_inspect_names_the_module(project, cli, form):
    project(configured() | form.holding(VERTEX, fragment(0)))
    modules = json.loads(cli("inspect", "--format", "json", form.path).out)["modules"]
    assert [module["module"] for module in modules] == list(form.names[:2])


@each_form
@pytest.mark.parametrize(
    "table",
    [
        '[files."{}"]\noptions = ["allow-offset-texture-operand"]',
        '[files."{}"]\nignore = ["10213"]',
        '[per-file-ignores]\n"{}" = ["10213"]',
    ],
    ids=["options", "ignore", "per-file-ignores"],
)
def test_a_table_names_one_module_or_all(project, check, form, table):
    project(configured(table.format(form.address(0))) | form.holding(*[binary(OFFSET)] * 2))
    run = check()
    assert faults(run, form) == [(1, OFFSET_VUID)]
    assert "no module matches" not in run.err
    for pattern in (form.path, f"{form.path}#*"):
        project(configured(table.format(pattern)))
        assert faults(check(), form) == []


@each_form
def test_a_name_that_no_module_has_is_noticed(project, check, form):
    project(configured(f'[files."{form.address(2)}"]\nwarn = ["{ERROR}"]') | form.holding(MODULE))
    assert f"no module matches {form.address(2)}" in check().err


@each_form
def test_a_specialization_names_one_module(project, check, form):
    table = f'[[specialization]]\nfiles = ["{form.address(1)}"]\nvalues = [{{ 0 = 0 }}]'
    project(configured(table) | form.holding(SIZED, SIZED, MODULE))
    assert [number for number, _ in faults(check(), form)] == [1]


@each_form
def test_a_specialization_that_does_not_fit_names_the_module(project, check, form):
    table = f'[[specialization]]\nfiles = ["{form.address(1)}"]\nvalues = [{{ TILE = 0 }}]'
    project(configured(table) | form.holding(SIZED, MODULE))
    run = check()
    assert run.code == 2
    assert form.address(1) in run.err


@each_form
@pytest.mark.parametrize("entry", ["", "#main", "#main:fragment"])
def test_a_pipeline_links_the_modules_of_one_file(project, check, form, entry):
    table = f'[[pipeline]]\nstages = ["{form.address(0)}", "{form.address(2)}{entry}"]'
    project(configured(table) | form.holding(VERTEX, fragment(1), fragment(0)))
    assert faults(check(), form) == []
    project(form.holding(VERTEX, fragment(0), fragment(1)))
    assert (2, "VUID-RuntimeSpirv-OpEntryPoint-08743") in faults(check(), form)


def test_a_pattern_links_the_arrays_of_each_header(project, check):
    table = '[[pipeline]]\nstages = ["{name}.h#{name}_vs", "{name}.h#{name}_fs"]'
    headers = {
        f"{name}.h": array(f"{name}_vs", VERTEX) + array(f"{name}_fs", fragment(location))
        for location, name in enumerate(["sky", "sea"])
    }
    project(configured(table) | headers)
    files = check().files
    assert files["sky.h"] == []
    assert "sea_fs" in [diagnostic["module"] for diagnostic in files["sea.h"]]


@each_form
@pytest.mark.parametrize("suffix", ["", "#lost"])
def test_a_stage_must_say_which_module_it_means(project, check, form, suffix):
    table = f'[[pipeline]]\nstages = ["{form.address(0)}", "{form.path}{suffix}"]'
    project(configured(table) | form.holding(VERTEX, fragment(0)))
    run = check()
    assert run.code == 2
    assert ", ".join(form.names[:2]) in run.err


@each_form
def test_a_baseline_excuses_only_the_module_that_it_names(project, cli, check, form):
    project(configured() | form.holding(MODULE, FAULTY))
    assert cli("baseline").code == 0
    assert check().code == 0
    project(form.holding(FAULTY, MODULE))
    assert faults(check(), form) == [(0, ERROR)]
    project(form.holding(MODULE, binary(with_errors(2))))
    assert faults(check(), form) == [(1, ERROR)] * 2


def test_a_baseline_of_format_1_still_excuses_the_arrays_of_a_header(project, check):
    baseline = {"version": 1, "errors": [{"path": "all.h", "rule": ERROR, "count": 2}]}
    project(configured() | Header().holding(FAULTY, FAULTY))
    Path("spvguard-baseline.json").write_text(json.dumps(baseline))
    assert check().code == 0


@each_form
def test_the_hook_judges_what_is_staged(project, cli, monkeypatch, form):
    project(configured() | form.holding(MODULE, FAULTY))
    git("init")
    git("add", "--all")
    project(form.holding(MODULE, MODULE))
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert faults(cli("hook", "--format", "json", form.path), form) == [(1, ERROR)]


@each_form
def test_the_watcher_follows_each_module(project, watch, form):  # noqa: F811
    watcher = watch(configured() | form.holding(MODULE, MODULE))
    watcher.until("watching 2 modules: no errors")
    project(form.holding(MODULE, MODULE, FAULTY))
    watcher.until(form.address(2), "watching 3 modules: 1 error")


@each_form
def test_spvguard_val_checks_every_module(project, form):
    project(form.holding(MODULE, MODULE))
    assert spirv_val.main([form.path]) == 0
    project(form.holding(MODULE, FAULTY))
    assert spirv_val.main([form.path]) == 1


@pytest.mark.parametrize("rest", [b"\r\n", b"done", MODULE], ids=len)
def test_a_binary_must_end_with_its_module_for_spvguard_val_and_on_standard_input(
    project, check, monkeypatch, rest
):
    project({"m.bin": MODULE + rest})
    assert check("m.bin").code == 0
    assert spirv_val.main(["m.bin"]) == 1
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(MODULE + rest)))
    assert check("-").code == 1


@pytest.mark.parametrize("form", ["-mfmt=c", "-mfmt=num", "--vn", "-x"])
def test_c_arrays_as_compilers_write_them(project, check, form):
    project({"a.comp": "#version 450\nvoid main() {}\n", "spvguard.toml": 'include = ["*.h"]'})
    if form.startswith("-mfmt"):
        subprocess.run(["glslc", form, "a.comp", "-o", "a.h"], check=True)
    else:
        compile_glsl("a.comp", "a.h", *([form, "code"] if form == "--vn" else [form]))
    assert check().names == {"a.h": []}
    assert check("--target-env", "opencl2.2").code == 1
