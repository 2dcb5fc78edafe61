"""The commands besides `check`, on archives."""

import json
import struct
import subprocess
from pathlib import Path

import pytest

from tests.inputs.captures.shaders import buffer_user, shared_memory
from tests.inputs.captures.writer import ArchiveWriter, stage
from tests.samples import BAD, GOOD, binary


def reducing(length, **options):
    archive = ArchiveWriter()
    archive.module(GOOD)
    module = archive.module(shared_memory(**options))
    archive.compute(stage("compute", module, {0: struct.pack("<I", length)}))
    return bytes(archive)


def test_a_folder_check_takes_an_archive_only_if_include_matches(project, check):
    project({"game.foz": reducing(4), "a.spv": GOOD})
    assert list(check().files) == ["a.spv"]
    project({"spvguard.toml": 'include = ["*.foz"]'})
    assert "game.foz" in check().files


def test_requires_uses_the_captured_values(project, cli):
    project({"game.foz": reducing(10_000)})
    out = cli("requires", "game.foz").out
    assert "maxComputeSharedMemorySize" in out
    assert "40000" in out.replace(",", "")


def test_the_required_profile_runs_the_pipelines(archive, project, cli):
    required = [{"sType": 1000225001, "requiredSubgroupSize": 1}]
    archive.compute(stage("compute", archive.module(GOOD), flags=2, pNext=required))
    project({"game.foz": bytes(archive)})
    profile = cli("requires", "game.foz", "--format", "toml").out
    assert "computeFullSubgroups" in profile
    project({"spvguard.toml": profile})
    assert cli("check", "game.foz", "--profile", "required").code == 0


def test_inspect_has_a_record_for_each_set_of_values(project, cli):
    project({"game.foz": reducing(7)})
    records = json.loads(cli("inspect", "game.foz", "--format", "json").out)["modules"]
    assert {record.get("specialization") for record in records} == {None, "0 = 7"}


def test_diff_pairs_a_changed_module_by_its_source(project, cli):
    project({"old.foz": reducing(4), "new.foz": reducing(10_000, default=5)})
    run = cli("diff", "old.foz", "new.foz", "--fail-on", "needs")
    assert run.code == 1
    assert "takes the place of" in run.out
    assert "deleted" not in run.out


def test_diff_reads_an_archive_from_git(project, cli):
    project({"game.foz": reducing(4), "spvguard.toml": 'include = ["*.foz"]'})
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for command in ("init -q", "add .", "commit -qm first"):
        subprocess.run([*git, *command.split()], check=True)
    assert cli("diff", "HEAD", "--fail-on", "any").code == 0
    project({"game.foz": reducing(10_000)})
    assert cli("diff", "HEAD", "--fail-on", "needs").code == 1


def test_a_printed_layout_checks_other_modules(archive, project, cli, check):
    rows = [(1, 6, 1, 32), (2, 1, 8, 0x7FFFFFFF), (3, 0, 1, 0)]
    layout = archive.layout(rows, None, push=[(17, 16)])
    archive.compute(stage("compute", archive.module(buffer_user())), layout)
    moved = buffer_user().replace("Binding 1", "Binding 3")
    project({"game.foz": bytes(archive), "good.spv": buffer_user(), "moved.spv": moved})
    table = cli("inspect", "game.foz", "--layouts").out
    project({"spvguard.toml": f'target-env = "vulkan1.2"\nlayout = "{layout}"\n{table}'})
    missing = "VUID-VkComputePipelineCreateInfo-layout-07988"
    assert check().names == {"good.spv": [], "moved.spv": [missing]}


def test_a_baseline_allows_only_the_recorded_faults(archive, project, cli):
    archive.compute(stage("compute", archive.module(buffer_user())))
    project(
        {
            "game.foz": bytes(archive),
            "spvguard.toml": 'include = ["*.foz"]\nprofiles = ["vulkan1.1"]',
        }
    )
    summary = cli("check", "--format", "summary")
    assert summary.code == 1
    assert "vulkan1.1" in summary.out
    assert cli("baseline").code == 0
    archive.compute(stage("compute", archive.module(buffer_user())), flags=1)
    project({"game.foz": bytes(archive)})
    assert cli("check").code == 0
    archive.module(BAD)
    project({"game.foz": bytes(archive)})
    assert cli("check").code == 1


def test_extract(archive, project, cli):
    text = shared_memory("../up: *.comp")
    named, plain = archive.module(text), archive.module(GOOD)
    project({"game.foz": bytes(archive)})
    assert cli("extract", f"game.foz#{plain[:6]}", "--output", "one").code == 0
    assert [path.read_bytes() for path in Path("one").iterdir()] == [binary(GOOD)]
    assert cli("extract", "game.foz").code == 0
    assert Path(f"up___.comp@{named}.spv").read_bytes() == binary(text)
    assert "no module matches 'absent'" in cli("extract", "game.foz", "absent").err
    Path(f"{plain}.spv").write_bytes(b"edited")
    assert cli("extract", "game.foz").code == 2
    assert Path(f"{plain}.spv").read_bytes() == b"edited"


def test_no_report_is_written_over_an_archive(project, cli):
    project({"game.foz": reducing(4), "a.spv": GOOD})
    assert cli("check", "a.spv", "--output", "game.foz").code == 2
    assert Path("game.foz").read_bytes() == reducing(4)


@pytest.mark.parametrize(
    ("sets", "push", "vuid"),
    [
        ([], [(32, 256)], "00298"),
        ([[]] * 4 + [[(0, 6, 1, 32)]], [], "00286"),
        ([[]] * 5, [], "00286"),
        ([None] * 4 + [[(0, 6, 1, 16)]], [], "00286"),
        ([], [(16, 256)], "00298"),
        ([[(0, 7, 3, 32), (1, 9, 2, 32)]], [], "03018"),
    ],
)
def test_a_layout_takes_limits_that_its_shaders_do_not(archive, project, cli, sets, push, vuid):
    module = archive.module(GOOD)
    archive.compute(stage("compute", module), archive.layout([(0, 7, 4, 32)], push=[(32, 128)]))
    project({"game.foz": bytes(archive)})
    assert cli("check", "game.foz", "--profile", "vulkan1.1").code == 0
    archive.compute(stage("compute", module), archive.layout(*sets, push=push))
    project({"game.foz": bytes(archive)})
    run = cli("check", "game.foz", "--profile", "vulkan1.1")
    assert (run.code, run.out.count(vuid)) == (1, 1)
    project({"spvguard.toml": cli("requires", "game.foz", "--format", "toml").out})
    assert cli("check", "game.foz", "--profile", "required").code == 0


@pytest.mark.parametrize(
    ("type", "count", "flags", "expected"),
    [(0, 17, 0, ["03016"]), (0, 17, 2, []), (0, 2000, 2, ["03016"]), (2, 300, 2, [])],
)
def test_only_a_set_for_update_after_bind_gets_those_limits(
    archive, project, check, type, count, flags, expected
):
    binding = {"binding": 0, "descriptorType": type, "descriptorCount": count, "stageFlags": 32}
    only_set = archive.add("setLayouts", {"flags": flags, "bindings": [binding]})
    layout = archive.add("pipelineLayouts", {"setLayouts": [only_set]})
    archive.compute(stage("compute", archive.module(GOOD)), layout)
    project({"game.foz": bytes(archive)})
    found = check("game.foz", "--profile", "moltenvk1.4").files["game.foz"]
    assert [diagnostic["vuid"][-5:] for diagnostic in found] == expected


def test_a_limit_that_the_module_exceeds_is_not_repeated_for_its_layout(archive, names):
    module = archive.module(buffer_user().replace("DescriptorSet 0", "DescriptorSet 40"))
    archive.compute(stage("compute", module), archive.layout(*[[]] * 40, [(1, 6, 1, 32)]))
    assert names(archive) == ["00286"]
