"""What GitHub needs of SARIF and annotations: paths from the repository's root, and few results."""

import json
import re
import shutil
from pathlib import Path

import pytest

from spvguard.report import sarif
from tests.samples import BAD, GOOD, with_errors


@pytest.fixture(autouse=True)
def outside_github(monkeypatch):
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)


def sarif_run(cli, *arguments):
    [run] = json.loads(cli("check", "--format", "sarif", *arguments).out)["runs"]
    return run


def uri(result):
    return result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]


def reported_paths(cli, *arguments):
    """They are the same in both formats."""
    annotated = re.findall("file=([^,]*)", cli("check", "--format", "github", *arguments).out)
    assert annotated == [uri(result) for result in sarif_run(cli, *arguments)["results"]]
    return annotated


@pytest.mark.parametrize("flags", [[], ["--isolated"], ["--config", "../spvguard.toml"]])
def test_paths_start_at_the_repository(project, cli, monkeypatch, flags):
    project({"game/spvguard.toml": "root = true", "game/shaders/m.spv": BAD})
    monkeypatch.chdir("game/shaders")
    assert reported_paths(cli, *flags) == ["game/shaders/m.spv"]


def test_so_do_those_of_source_files(project, cli, monkeypatch):
    located = BAD.replace("%void =", '%file = OpString "lit.comp"\n%void =')
    located = located.replace("%sum0", "OpLine %file 1 1\n%sum0")
    project({"game/spvguard.toml": "root = true", "game/m.spv": located, "game/lit.comp": "\n"})
    monkeypatch.chdir("game")
    assert reported_paths(cli) == ["game/lit.comp"]


def test_a_submodule_is_part_of_its_superproject(project, cli, monkeypatch):
    project({".gitmodules": "", "engine/.git": "gitdir: ../.git/modules/engine"})
    project({"engine/m.spv": BAD})
    monkeypatch.chdir("engine")
    assert reported_paths(cli) == ["engine/m.spv"]


def test_a_checkout_below_the_workspace(project, cli, monkeypatch):
    shutil.rmtree(".git")
    project({"game/.git/HEAD": "", "game/shaders/m.spv": BAD})
    assert reported_paths(cli) == ["shaders/m.spv"]


def test_a_checkout_without_git(project, cli, monkeypatch):
    shutil.rmtree(".git")
    project({"game/spvguard.toml": "root = true", "game/m.spv": BAD})
    monkeypatch.setenv("GITHUB_WORKSPACE", str(Path.cwd()))
    monkeypatch.chdir("game")
    assert reported_paths(cli) == ["game/m.spv"]


def test_a_fingerprint_does_not_depend_on_how_the_path_is_typed(project, cli, monkeypatch):
    def fingerprints(*arguments):
        results = sarif_run(cli, *arguments)["results"]
        return [result["partialFingerprints"]["primaryLocationLineHash"] for result in results]

    project({"a/m.spv": with_errors(2)})
    # These are the released ones, so that open alerts stay the same alerts.
    released = ["b85c84673ebf8282:1", "b85c84673ebf8282:2"]
    for typed in (".", "a", "a/../a/m.spv", Path("a").absolute()):
        assert fingerprints(typed) == released
    monkeypatch.chdir("a")
    assert fingerprints() == released


def test_a_long_report_keeps_errors_and_the_first_of_each_file(project, cli, monkeypatch):
    monkeypatch.setattr(sarif, "MOST_RESULTS", 4)
    config = '[directory.a]\nwarn = ["arithmetic-result"]'
    project({"spvguard.toml": config, "a/m.spv": BAD, "b.spv": with_errors(9), "c.spv": BAD})
    project({"d.spv": GOOD})
    code, out, err = cli("check", "--format", "sarif")
    [run] = json.loads(out)["runs"]
    assert (code, [uri(result) for result in run["results"]]) == (1, ["b.spv"] * 3 + ["c.spv"])
    [notification] = run["invocations"][0]["toolExecutionNotifications"]
    assert "4 of 11 findings" in notification["message"]["text"]
    assert notification["message"]["text"] in err
    assert "toolExecutionNotifications" not in sarif_run(cli, "c.spv")["invocations"][0]
