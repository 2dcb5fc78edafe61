import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.repositories import Repository, git_environment
from tests.samples import BAD, GOOD, OFFSET, SPVGUARD, with_errors

BASELINE = Path("spvguard-baseline.json")

# As release 0.1 writes it. Every later release has to read this.
FORMAT_1 = """\
{
  "version": 1,
  "errors": [
    {"path": "a/m.spv", "rule": "arithmetic-result", "count": 2}
  ]
}
"""
FORMAT_2 = FORMAT_1.replace('": 1,', '": 2,').replace('"count"', '"profiles": [], "count"')


@pytest.fixture
def recorded(project, cli):
    project({"spvguard.toml": "", "a/m.spv": with_errors(2), "a/good.spv": GOOD})
    assert cli("baseline").code == 0


def test_the_file_has_format_2(recorded):
    assert BASELINE.read_text() == FORMAT_2


@pytest.mark.parametrize("text", [FORMAT_1, FORMAT_2, "\ufeff" + FORMAT_1.replace("\n", "\r\n")])
def test_known_errors_pass_from_any_folder(project, cli, monkeypatch, text):
    project({"spvguard.toml": "", BASELINE.name: text, "a/m.spv": with_errors(2)})
    monkeypatch.chdir("a")
    code, out, _ = cli("check")
    assert code == 0
    assert "2 known errors in the baseline" in out
    assert cli("check", "--isolated").code == 1


def test_an_entry_survives_other_ids_and_positions(recorded, project, check):
    project({"a/m.spv": with_errors(2).replace("%void =", "%bool = OpTypeBool\n%void =")})
    assert check().code == 0


@pytest.mark.parametrize(
    "change", [{"a/m.spv": with_errors(3)}, {"a/good.spv": BAD}, {"a/m.spv": OFFSET}]
)
def test_a_new_error_fails(recorded, project, check, change):
    project(change)
    assert {path for path, found in check().files.items() if found} == set(change)


def test_an_undecodable_file_is_excused_for_that_content_alone(project, cli):
    project({"m.spv": b"junk"})
    cli("baseline")
    assert cli("check").code == 0
    project({"m.spv": b"other junk"})
    assert cli("check").code == 1


def test_stale_entries_are_reported_and_pruned_without_adding_any(recorded, project, cli):
    project({"a/m.spv": BAD})
    assert "stale baseline entry for a/m.spv" in cli("check").out
    project({"new.spv": BAD})
    cli("baseline", "--prune")
    assert BASELINE.read_text() == FORMAT_2.replace('"count": 2', '"count": 1')
    os.unlink("a/m.spv")
    assert "a/m.spv, which is gone" in cli("check").out
    assert "stale" not in cli("check", "a/good.spv").out
    cli("baseline", "--prune")
    assert json.loads(BASELINE.read_text())["errors"] == []


def test_recording_one_folder_keeps_the_entries_of_others(recorded, project, cli):
    project({"b/m.spv": BAD})
    cli("baseline", "b")
    assert cli("check").code == 0


def test_an_entry_under_a_retired_vuid_still_holds(project, cli):
    project({"m.spv": OFFSET})
    cli("baseline")
    old = BASELINE.read_text().replace("RuntimeSpirv-Offset-10213", "StandaloneSpirv-Offset-04663")
    BASELINE.write_text(old)
    assert "04663" in old
    assert cli("check").code == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (FORMAT_1[:40], "damaged"),
        (FORMAT_1.replace("2}", '"2"}'), "damaged"),
        ('{"version": 3, "other": []}', "newer spvguard"),
        ("<<<<<<< HEAD\n" + FORMAT_1, "merge-conflict"),
    ],
)
@pytest.mark.parametrize("command", ["check", "baseline"])
def test_a_bad_baseline_is_exit_2_and_is_kept(project, cli, command, text, words):
    project({BASELINE.name: text, "m.spv": BAD})
    code, _, err = cli(command)
    assert (code, BASELINE.read_text()) == (2, text)
    assert BASELINE.name in err
    assert words in err


def test_a_full_disk_leaves_the_old_baseline_whole(recorded, project, cli, monkeypatch):
    def write_half(path, data):
        with path.open("wb") as file:
            file.write(data[:10])
        raise OSError(28, "No space left on device")

    project({"new.spv": BAD})
    monkeypatch.setattr(Path, "write_bytes", write_half)
    code, _, err = cli("baseline")
    assert (code, BASELINE.read_text()) == (2, FORMAT_2)
    assert "No space left" in err
    assert list(Path().glob("*.tmp")) == []


def test_a_file_that_cannot_be_read_is_not_recorded(recorded, cli):
    assert cli("baseline", "missing.spv").code == 2
    assert BASELINE.read_text() == FORMAT_2


def test_format_1_is_upgraded_by_the_baseline_command_alone(project, cli):
    project({"spvguard.toml": "", BASELINE.name: FORMAT_1, "a/m.spv": with_errors(2)})
    assert (cli("check").code, BASELINE.read_text()) == (0, FORMAT_1)
    assert (cli("baseline").code, BASELINE.read_text()) == (0, FORMAT_2)


def test_an_entry_of_format_1_keeps_its_meaning_beside_newer_ones(project, cli):
    project({"spvguard.toml": "", BASELINE.name: FORMAT_1, "a/m.spv": with_errors(2), "b.spv": BAD})
    cli("baseline", "b.spv")
    assert json.loads(BASELINE.read_text())["errors"][0] == json.loads(FORMAT_1)["errors"][0]
    assert cli("check").code == 0


def test_a_build_folder_leaves_the_entries_of_its_source_folder(project, cli):
    project({"src/spvguard.toml": "", "src/committed.spv": BAD, "build/made.spv": BAD})
    generated = ["build", "--config-from", "src", "--build-dir", "build"]
    for arguments in (["src"], generated, [*generated, "--prune"]):
        assert cli("baseline", *arguments).code == 0
    assert (cli("check", "src").code, cli("check", *generated).code) == (0, 0)


def test_parallel_runs_keep_each_other_s_entries(project, cli):
    folders = ["a", "b", "c", "d"]
    project({"spvguard.toml": "", **{f"{folder}/m.spv": BAD for folder in folders}})
    runs = [subprocess.Popen([*SPVGUARD, "baseline", folder]) for folder in folders]
    assert [run.wait() for run in runs] == [0] * len(folders)
    assert "4 known errors" in cli("check").out
    assert sorted(os.listdir()) == [".git", *folders, BASELINE.name, "spvguard.toml"]


def test_a_source_folder_leaves_the_entries_of_its_build_folder(project, cli):
    project({"src/spvguard.toml": "", "src/committed.spv": GOOD, "build/made.spv": BAD})
    generated = ["build", "--config-from", "src", "--build-dir", "build"]
    for arguments in (generated, ["src"], ["src", "--prune"]):
        assert cli("baseline", *arguments).code == 0
    assert "stale" not in cli("check", "src").out
    assert cli("check", *generated).code == 0
    os.unlink("build/made.spv")
    assert "0 known errors" in cli("baseline", *generated, "--prune").out


def test_the_entry_of_a_file_that_is_checked_only_by_name_stays(project, cli):
    project({"spvguard.toml": 'exclude = ["out/"]', "out/m.spv": BAD, "m.spv": GOOD})
    for arguments in (["out/m.spv"], [], ["--prune"]):
        cli("baseline", *arguments)
    assert cli("check", "out/m.spv").code == 0


def test_the_entries_outside_a_sparse_checkout_stay(recorded, project, cli, tmp_path_factory):
    repository = Repository(Path.cwd(), git_environment(tmp_path_factory.mktemp("home")))
    repository.commit_unchecked({"b/m.spv": GOOD})
    repository.git("sparse-checkout", "set", "b")
    assert not Path("a").exists()
    cli("baseline", "--prune")
    assert BASELINE.read_text() == FORMAT_2


@pytest.mark.parametrize("flags", [[], ["--prune"]])
def test_the_entries_of_a_file_that_gives_no_module_stay(recorded, project, cli, flags):
    project({"a/m.spv": b"version https://git-lfs.github.com/spec/v1\n"})
    assert "stale" not in cli("check").out
    cli("baseline", *flags)
    project({"a/m.spv": with_errors(2)})
    assert cli("check").code == 0


@pytest.mark.parametrize(("first", "second"), [("a/", ""), ("", "a/")], ids=["above", "below"])
def test_a_baseline_that_a_new_config_puts_out_of_use_is_named(project, cli, first, second):
    project({"a/m.spv": BAD} | ({"a/spvguard.toml": ""} if first else {}))
    cli("baseline")
    project({f"{second}spvguard.toml": ""})
    code, out, _ = cli("check")
    assert (code, f"{first}{BASELINE.name} is not read" in out) == (1, True)


def test_a_path_may_have_its_accents_decomposed(project, cli):
    project({BASELINE.name: FORMAT_2.replace("a/", "e\u0301/"), "é/m.spv": with_errors(2)})
    assert cli("check").code == 0
