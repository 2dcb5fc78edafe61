"""What a user in a hurry, or on another system, does with paths, configs and profile files."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from spvguard.commands import path_lists
from spvguard.config.devices import LARGEST_PROFILE
from tests.platforms.marks import needs_links
from tests.samples import BAD, GOOD, OFFSET, OFFSET_VUID, SPVGUARD

PROFILE = json.dumps(
    {"profiles": {"VP_A": {"api-version": "1.3.0", "label": "Télé", "capabilities": []}}},
    indent=1,
    ensure_ascii=False,
)


@pytest.mark.parametrize("command", ["check", "config", "profiles", "baseline"])
def test_a_typo_in_an_unused_profile_names_its_config_once(project, cli, command):
    project({"spvguard.toml": '[profile.later]\nfeatures = ["shaderInt46"]', "m.spv": GOOD})
    run = cli(command)
    assert run.code == 2
    assert run.err.startswith("spvguard: error: spvguard.toml: profile 'later': unknown feature")


def test_an_unused_profile_need_not_suit_a_parent_that_is_replaced_further_down(project, check):
    base = '[profile.base]\napi-version = "%s"\n'
    heir = '[profile.desktop]\nextends = ["base"]\nfeatures = ["maintenance4"]'
    project({"spvguard.toml": base % 1.3 + heir, "a/spvguard.toml": base % 1.1, "a/m.spv": GOOD})
    assert check().code == 0


@pytest.mark.parametrize(
    "text", [PROFILE, "\ufeff" + PROFILE, PROFILE.replace("\n", "\r\n")], ids=["lf", "bom", "crlf"]
)
def test_a_profile_file_as_windows_saves_and_names_it(project, check, text):
    project({"spvguard.toml": r"profiles = ['gpu\é.JSON']", "gpu/é.JSON": text, "m.spv": GOOD})
    assert check().code == 0


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_text(PROFILE, "utf-16"), "this is UTF-16 text"),
        (lambda path: path.write_text(PROFILE, "cp1252"), "line 5 is not UTF-8"),
        (lambda path: path.write_text(f"<<<<<<< HEAD\n{PROFILE}", "utf-8"), "the file has merge"),
        (lambda path: path.write_bytes(bytes(LARGEST_PROFILE + 1)), "the file is larger than"),
        (Path.mkdir, "this is a folder"),
        (lambda path: None, "there is no such file"),
    ],
)
def test_a_profile_file_that_is_something_else(project, cli, make, cause):
    project({"m.spv": GOOD})
    make(Path("gpu.json"))
    run = cli("check", "--profile", "gpu.json")
    assert run.code == 2
    assert f": gpu.json: {cause}" in run.err


def test_a_config_is_no_profile_file(project, cli):
    project({"m.spv": GOOD, "gpu.toml": ""})
    assert "is Vulkan Profiles JSON" in cli("check", "--profile", "gpu.toml").err


@pytest.mark.parametrize(
    ("glob", "cause"), [(r"shaders\old", "with /"), ("../vendor/", "cannot reach out")]
)
def test_a_glob_that_can_never_match_is_refused(project, cli, glob, cause):
    project({"spvguard.toml": f"exclude = ['{glob}']", "m.spv": GOOD})
    run = cli("check")
    assert run.code == 2
    assert cause in run.err


def test_only_a_pyproject_that_is_ours_has_to_be_sound(project, cli):
    project({"pyproject.toml": "# Zoë".encode("cp1252"), "m.spv": GOOD})
    assert cli("check").code == 0
    project({"pyproject.toml": "[tool.spvguard]".encode("utf-16")})
    assert "UTF-16" in cli("check").err


@needs_links
@pytest.mark.parametrize(
    "arguments",
    [
        "--config link/spvguard.toml game/old",
        "--config game/spvguard.toml link/old",
        "--config game/spvguard.toml --config-from link --build-dir build build/old",
    ],
)
def test_a_given_config_governs_its_folder_under_any_name(project, check, arguments):
    config = '[directory.old]\noptions = ["allow-offset-texture-operand"]'
    project({"game/spvguard.toml": config, "game/old/m.spv": OFFSET, "build/old/m.spv": OFFSET})
    Path("link").symlink_to("game", target_is_directory=True)
    assert check(*arguments.split()).code == 0


@pytest.mark.parametrize("command", ["check --stamp", "check --output", "requires --output"])
def test_no_option_writes_over_a_config(project, cli, command):
    project({"spvguard.toml": "root = true", "m.spv": GOOD})
    assert cli(*command.split(), "spvguard.toml").code == 2
    assert Path("spvguard.toml").read_text() == "root = true"


@pytest.mark.parametrize("name", ["lit.FRAG", "lit.hlsl", "lit.spv.h"])
def test_no_option_writes_over_shader_source(project, cli, name):
    project({name: "// source", "m.spv": GOOD})
    assert cli("check", "--stamp", name).code == cli("check", "--output", name).code == 2
    assert Path(name).read_text() == "// source"


def test_a_table_for_a_misspelt_folder_is_pointed_out(project, cli):
    project({"spvguard.toml": "[directory.shader]\n[directory.shaders]", "shaders/m.spv": GOOD})
    run = cli("check")
    assert run.code == 0
    assert run.out.startswith(
        'spvguard.toml [directory."shader"]: there is no such folder\nChecked'
    )
    assert "no such folder" not in cli("check", "shaders").out


def test_an_unset_shell_variable_is_not_the_working_directory(project, cli):
    project({"m.spv": GOOD})
    assert cli("check", "").code == cli("check", "--", "").code == 2
    assert cli("check", "--config", "").code == 2


def test_wildcards_are_expanded_where_the_shell_does_not(project, check, monkeypatch):
    monkeypatch.setattr(path_lists, "SHELL_EXPANDS_WILDCARDS", False)
    project({"[a]/m.spv": OFFSET, "[a]/n.spvasm": BAD})
    assert check("[a]/*.spv").names == {"[a]/m.spv": [OFFSET_VUID]}
    assert check("*.spv").code == 2


def test_reports_for_programs_are_utf8_whatever_the_code_page(project):
    project({"ü.spv": BAD})
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*SPVGUARD, "check", "--format=github"], capture_output=True, env=env)
    assert "file=ü.spv".encode() in done.stdout


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("[files.a.vert]\nignore = []", 'write [files."a.vert"]'),
        ("[files.a.vert.spv]", 'write [files."a.vert.spv"]'),
        ("[directory.v1.2]\nignore = []", 'write [directory."v1.2"]'),
        ('[profile.vulkan1.3]\napi-version = "1.3"', 'write [profile."vulkan1.3"]'),
        ("[profile.phone.limit]\nmaxViewports = 1", "did you mean 'limits'"),
        ("[layouts.main]\nbindings = [{ stage = 1 }]", "bindings[0]: unknown key 'stage'"),
    ],
)
def test_a_slip_in_a_nested_table_is_explained(project, cli, config, words):
    project({"spvguard.toml": config, "m.spv": GOOD})
    done = cli("check")
    assert (done.code, words in done.err) == (2, True)


@needs_links
def test_the_locks_of_emacs_are_no_modules(project, check):
    project({"m.spv": GOOD, ".#m.spv": b"user@host.example.123:456", ".#bad.spv": BAD})
    os.symlink("user@host.example.123:456", ".#n.spvasm")
    assert check().names == {".#bad.spv": ["arithmetic-result"], "m.spv": []}


def test_the_stamp_cannot_replace_the_report(project, cli):
    project({"m.spv": GOOD})
    done = cli("check", "--output", "out", "--stamp", "./out")
    assert (done.code, "--stamp and --output both name out" in done.err) == (2, True)
