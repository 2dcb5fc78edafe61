import json
import os
import subprocess
from pathlib import Path

import pytest

from spvguard.runs.work import cache, installation, tasks
from tests.samples import BAD, GOOD, OFFSET, SPVGUARD, binary


def entries():
    return list(Path(os.environ["SPVGUARD_CACHE_DIR"]).glob("results/*/*"))


@pytest.fixture
def checked(monkeypatch):
    """The names of the files that were really checked."""
    names, real = [], tasks.run_batch

    def spy(batch):
        names.extend(task.args[0] for task in batch)
        return real(batch)

    monkeypatch.setattr(tasks, "run_batch", spy)
    return names


@pytest.mark.parametrize("format", ["full", "json"])
def test_a_cached_run_checks_nothing_and_prints_the_same(project, cli, checked, format):
    project({"a.spv": BAD, "b.spvasm": OFFSET, "c.spv": GOOD, "d.spv": b"", "e.spvasm": "OpNo"})
    fresh = cli("check", "--format", format)
    assert len(checked) == 4
    assert cli("check", "--format", format) == fresh
    assert len(checked) == 4
    assert cli("check", "--format", format, "--no-cache") == fresh
    assert len(checked) == 8


def test_processes_share_entries(project):
    project({"a.spv": GOOD, "spvguard.toml": 'profiles = ["vulkan1.3"]'})
    for seed in ("1", "2"):
        # With the same flags, the second would be answered from the saved run.
        command = [*SPVGUARD, "check", "--jobs", seed]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, check=True)
    assert len(entries()) == 1


def device(version):
    profile = {"api-version": version, "capabilities": []}
    return json.dumps({"capabilities": {}, "profiles": {"P": profile}})


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"m.spv": GOOD}, {"m.spv": BAD}),
        ({"m.spv": GOOD}, {"spvguard.toml": 'target-env = "opencl1.2"'}),
        ({"m.spv": BAD, "spvguard.toml": 'ignore = ["arithmetic-result"]'}, {"spvguard.toml": ""}),
        (
            {
                "m.spv": binary(GOOD, (1, 6)),
                "spvguard.toml": 'profiles = ["d.json"]',
                "d.json": device("1.3.0"),
            },
            {"d.json": device("1.1.0")},
        ),
    ],
    ids=["content", "config", "ignore", "profile"],
)
def test_a_change_gives_the_fresh_answer(project, check, before, after):
    project(before)
    assert check().code == 0
    project(after)
    assert check().code == 1


def test_a_removed_baseline_gives_the_fresh_answer(project, cli):
    project({"m.spv": BAD})
    cli("baseline")
    assert cli("check").code == 0
    os.unlink("spvguard-baseline.json")
    assert cli("check").code == 1


def test_another_version_checks_again(project, check, checked, monkeypatch):
    project({"m.spv": GOOD})
    check()
    monkeypatch.setattr(installation, "__version__", "99")
    monkeypatch.setattr(cache, "installed_code", installation.installed_code.__wrapped__)
    check()
    assert checked == ["m.spv", "m.spv"]


@pytest.mark.parametrize("damage", [lambda e: b"", lambda e: e[:64] + b"[]", lambda e: e[:-3]])
def test_a_damaged_entry_changes_no_result(project, check, damage):
    project({"m.spv": BAD})
    fresh = check()
    [entry] = entries()
    entry.write_bytes(damage(entry.read_bytes()))
    assert check() == fresh


def test_a_cache_that_cannot_be_written_changes_no_result(project, check, monkeypatch):
    project({"m.spv": BAD, "a-file": ""})
    monkeypatch.setenv("SPVGUARD_CACHE_DIR", "a-file/cache")
    assert check() == check("--no-cache")


def test_the_size_is_bounded(project, check, monkeypatch):
    monkeypatch.setattr(cache, "_BUCKETS", 2)
    monkeypatch.setattr(cache, "_PUTS_PER_TRIM", 1)
    monkeypatch.setattr(cache, "_BUCKET_BYTES", 3 * 4096)
    project({f"{n}.spv": GOOD.replace("uint 1", f"uint {n}") for n in range(40)})
    assert check().code == 0
    assert len(entries()) == 6
