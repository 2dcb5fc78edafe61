"""--stamp, --output and --depfile never cost the user a file."""

import subprocess
from pathlib import Path

import pytest

from spvguard.report import FORMATS
from tests.platforms.marks import needs_devices, needs_links
from tests.samples import BAD, GOOD, SPVGUARD, binary

SOURCE = '#version 450\n#include "size.def"\nvoid main() {}\n'
#: Most of these names do not show what the file is.
READ = {
    "ci.conf": 'profiles = ["phone.json"]',
    "phone.json": '{"profiles": {"p": {"api-version": "1.3.0", "capabilities": []}}}',
    "list": "a.comp",
    "size.def": "layout(local_size_x = 1) in;\n",
}


@pytest.mark.parametrize("option", ["--stamp", "--output", "--depfile"])
@pytest.mark.parametrize("victim", [*READ, pytest.param("link", marks=needs_links)])
def test_no_output_replaces_a_file_that_the_run_reads(project, cli, option, victim):
    project(READ | {"a.comp": SOURCE})
    if victim == "link":
        Path("link").symlink_to("size.def")
    before = Path(victim).read_bytes()
    done = cli("check", "--config", "ci.conf", option, victim, "@list")
    assert (done.code, "this would write over" in done.err) == (2, True)
    assert Path(victim).read_bytes() == before


@pytest.mark.parametrize("option", ["--stamp", "--output", "--depfile"])
def test_no_option_writes_over_a_shader(project, cli, option):
    project({"a.bin": binary(GOOD), "b.spv": GOOD})
    assert cli("check", option, "a.bin", "b.spv").code == 2
    assert Path("a.bin").read_bytes() == binary(GOOD)


@pytest.mark.parametrize("name", ["blur.frag", "blur.fs", "common.glslh", "sum.cl", "spirv.hpp"])
def test_no_stamp_replaces_a_source_that_the_run_does_not_read(project, cli, name):
    project({name: "void main() {}", "m.spv": GOOD})
    assert cli("check", "--stamp", name, "m.spv").code == 2
    assert Path(name).read_text() == "void main() {}"


def test_a_run_that_stops_early_spares_a_file_that_it_might_have_read(project, cli):
    project(READ | {"spvguard.toml": "broken"})
    assert cli("check", "--stamp", "size.def").code == 2
    assert Path("size.def").exists()


def test_the_stamp_exists_only_after_a_pass(project, cli):
    stamp = Path("out/m.stamp")
    for change, code in [({"m.spv": BAD}, 1), ({"spvguard.toml": "broken"}, 2)]:
        project({"m.spv": GOOD, "spvguard.toml": ""})
        assert cli("check", "--stamp", stamp, "m.spv") == (0, "", "")
        assert stamp.exists()
        project(change)
        assert cli("check", "--stamp", stamp, "m.spv").code == code
        assert not stamp.exists()


def test_no_report_replaces_a_source_that_it_quotes(project, cli):
    module = BAD.replace("%void =", '%file = OpString "k.rs"\n%void =')
    project({"m.spv": module.replace("%sum0", "OpLine %file 1 1\n%sum0"), "k.rs": "a + b"})
    assert "a + b" in cli("check").out
    assert cli("check", "--output", "k.rs").code == 2
    assert Path("k.rs").read_text() == "a + b"


@pytest.mark.parametrize("command", ["check", "hook", "watch"])
@pytest.mark.parametrize("mistake", ["--nope", "--format=nope", "--jobs=0", "--profile"])
def test_a_usage_error_leaves_no_stamp(project, cli, command, mistake):
    project({"m.spv": GOOD, "stamp": ""})
    assert cli(command, "--stamp=stamp", mistake).code == 2
    assert not Path("stamp").exists()


def test_a_usage_error_spares_an_input_that_is_also_the_stamp(project, cli):
    project({"ci.conf": ""})
    assert cli("check", "--config", "ci.conf", "--stamp", "ci.conf", "--nope").code == 2
    assert Path("ci.conf").exists()


@needs_devices
@pytest.mark.parametrize("option", ["--output", "--depfile", "--stamp"])
def test_standard_output_is_appended_to(project, option):
    project({"m.spv": GOOD, "log": "earlier\n"})
    with open("log", "a") as log:
        command = [*SPVGUARD, "check", "--format=json", option, "/dev/stdout"]
        assert subprocess.run(command, stdout=log).returncode == 0
    assert Path("log").read_text().startswith("earlier\n{")


@pytest.mark.parametrize("option", ["--output", "--stamp", "--depfile"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.ush", "// Nothing yet.\n"),
        ("a.txt", "// Sizes\r\n#define N 4\r\n"),
        ("a.cginc", "float4 tint(float3 p) : COLOR\n{\n"),
        ("lights", "const int N = 4;\n"),
    ],
)
def test_a_header_of_any_name_is_not_written_over(project, cli, option, name, text):
    project({"m.spv": GOOD, name: text})
    assert cli("check", option, name, "m.spv").code == 2
    assert Path(name).read_bytes() == text.encode()


@pytest.mark.parametrize("format", FORMATS)
def test_an_earlier_report_is_not_taken_for_a_header(project, cli, format):
    project({"a.frag": "#version 450\nconst int N = oops;\nvoid main() {}\n"})
    for _ in range(2):
        assert cli("check", "--format", format, "--output", "report", "a.frag").code == 1


def test_a_save_right_after_the_check_is_newer_than_the_stamp(project, cli):
    project({"m.spv": GOOD})
    for attempt in range(10):
        cli("check", "--stamp", "stamp", "m.spv")
        project({f"{attempt}.h": ""})
        assert Path(f"{attempt}.h").stat().st_mtime_ns > Path("stamp").stat().st_mtime_ns
