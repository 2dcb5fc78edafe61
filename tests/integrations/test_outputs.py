"""--stamp, --output and --depfile never cost the user a file."""

import subprocess
from pathlib import Path

import pytest

from tests.samples import BAD, GOOD, SPVGUARD

SOURCE = '#version 450\n#include "size.def"\nvoid main() {}\n'
#: No name here looks like a config, a profile or a shader.
READ = {
    "ci.conf": 'profiles = ["phone.txt.json"]',
    "list": "a.comp",
    "size.def": "layout(local_size_x = 1) in;\n",
}


@pytest.mark.parametrize("option", ["--stamp", "--output", "--depfile"])
@pytest.mark.parametrize("victim", [*READ, "phone.txt.json", "link"])
def test_no_output_replaces_a_file_that_the_run_reads(project, cli, option, victim):
    profile = cli("profiles", "vulkan1.3", "--format", "json").out
    project(READ | {"a.comp": SOURCE, "phone.txt.json": profile})
    if victim == "link":
        Path("link").symlink_to("size.def")
    before = Path(victim).read_bytes()
    done = cli("check", "--config", "ci.conf", option, victim, "@list")
    assert (done.code, "this would write over" in done.err) == (2, True)
    assert Path(victim).read_bytes() == before


def test_no_report_replaces_a_source_that_it_quotes(project, cli):
    module = BAD.replace("%void =", '%file = OpString "k.cl"\n%void =')
    project({"m.spv": module.replace("%sum0", "OpLine %file 1 1\n%sum0"), "k.cl": "a + b"})
    assert "a + b" in cli("check").out
    assert cli("check", "--output", "k.cl").code == 2
    assert Path("k.cl").read_text() == "a + b"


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


@pytest.mark.parametrize("option", ["--output", "--depfile", "--stamp"])
def test_standard_output_is_appended_to(project, option):
    project({"m.spv": GOOD, "log": "earlier\n"})
    with open("log", "a") as log:
        command = [*SPVGUARD, "check", "--format=json", option, "/dev/stdout"]
        assert subprocess.run(command, stdout=log).returncode == 0
    assert Path("log").read_text().startswith("earlier\n{")
