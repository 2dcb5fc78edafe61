"""A recorded error cannot grow, spread or change its cause behind its entry."""

import json
from pathlib import Path

import pytest

from tests.runs.pipelines.shaders import UNWRITTEN, faults, fragment, vertex
from tests.samples import GOOD

DEVICES = """\
profiles = ["phone", "desktop"]
[profile.phone]
api-version = "1.1"
limits = { maxComputeSharedMemorySize = 16384 }
[profile.desktop]
api-version = "1.1"
limits = { maxComputeSharedMemorySize = 49152 }
"""
ACROSS_FOLDERS = '[[pipeline]]\nstages = ["vert/{name}.spv", "frag/{name}.spv"]\n'


def with_shared_memory(kilobytes):
    declarations = f"""\
%length = OpConstant %uint {kilobytes * 256}
%array = OpTypeArray %uint %length
%pointer = OpTypePointer Workgroup %array
%element = OpTypePointer Workgroup %uint
%tile = OpVariable %pointer Workgroup
%main ="""
    use = "%first = OpAccessChain %element %tile %one\nOpStore %first %one\nOpReturn"
    return GOOD.replace("%main =", declarations).replace("OpReturn", use)


def with_integer(width):
    text = GOOD.replace("OpMemoryModel", f"OpCapability Int{width}\nOpMemoryModel")
    return text.replace("%one =", f"%other = OpTypeInt {width} 0\n%one =")


@pytest.fixture
def record(project, cli):
    def run(files, *arguments):
        project(files)
        assert cli("baseline", *arguments).code == 0
        assert cli("check").code == 0
        return json.loads(Path("spvguard-baseline.json").read_bytes())["errors"]

    return run


@pytest.mark.parametrize(("kilobytes", "code"), [(20, 0), (24, 0), (25, 1), (240, 1)])
def test_an_amount_may_shrink_but_not_grow(project, cli, record, kilobytes, code):
    [entry] = record({"spvguard.toml": DEVICES, "m.spv": with_shared_memory(24)})
    assert (entry["amount"], entry["profiles"]) == (24 * 1024, ["phone"])
    project({"m.spv": with_shared_memory(kilobytes)})
    done = cli("check")
    assert done.code == code
    assert ("the baseline allows" in done.out) == bool(code)


def test_an_entry_holds_only_on_its_profiles(project, check, record):
    record({"spvguard.toml": DEVICES, "m.spv": with_shared_memory(24)})
    project({"spvguard.toml": DEVICES.replace("49152", "16384")})
    assert "desktop" in {
        name for diagnostic in check().files["m.spv"] for name in diagnostic["profiles"]
    }


def test_an_entry_holds_only_for_its_cause(project, cli, record):
    entries = record({"spvguard.toml": DEVICES, "m.spv": with_integer(16)})
    assert {entry["cause"] for entry in entries} == {"shaderInt16"}
    project({"m.spv": with_integer(64)})
    done = cli("check")
    assert (done.code, "shaderInt64" in done.out) == (1, True)


def test_pruning_tightens_an_amount_and_never_widens_it(project, cli, record):
    record({"spvguard.toml": DEVICES, "m.spv": with_shared_memory(24)})
    for kilobytes in (30, 20):
        project({"m.spv": with_shared_memory(kilobytes)})
        cli("baseline", "--prune")
        assert cli("check").code == (kilobytes > 24)
    project({"m.spv": with_shared_memory(24)})
    assert cli("check").code == 1


def test_recording_one_stage_records_the_error_in_its_partner(record):
    stages = {"vert/a.spv": vertex(1), "frag/a.spv": fragment(0)}
    [entry] = record({"spvguard.toml": ACROSS_FOLDERS, **stages}, "vert")
    assert (entry["path"], entry["stages"]) == ("frag/a.spv", ["vert/a.spv"])


@pytest.mark.parametrize("checked", [".", "new.spv", "shared.spv"])
def test_the_error_of_one_pipeline_does_not_excuse_that_of_another(project, check, record, checked):
    config = "".join(f'[[pipeline]]\nstages = ["{n}.spv", "shared.spv"]\n' for n in ("old", "new"))
    stages = {"old.spv": vertex(1), "new.spv": vertex(0), "shared.spv": fragment(0)}
    record({"spvguard.toml": config, **stages})
    project({"new.spv": vertex(1)})
    assert faults(check(checked, "--ignore", "hazards")) == {"shared.spv": [UNWRITTEN]}


@pytest.mark.parametrize("excuse", ["baseline", "ignore"])
def test_an_excused_broken_declaration_is_said_to_hide_others(project, cli, check, excuse):
    broken = GOOD.replace("%one =", "%vector = OpTypeVector %uint 7\n%one =")
    project({"m.spv": broken.replace("OpReturn", "%u = OpUndef %vector\nOpReturn")})
    [error] = check().files["m.spv"]
    if excuse == "baseline":
        cli("baseline")
    else:
        project({"spvguard.toml": f'ignore = ["{error["rule"]}"]'})
    done = cli("check", "--stamp", "stamp")
    assert (done.code, "Part of m.spv was not checked" in done.out) == (0, True)


@pytest.mark.parametrize("flags", [[], ["--prune"]])
def test_a_run_on_one_profile_keeps_the_entries_of_others(cli, record, flags):
    record({"spvguard.toml": DEVICES, "m.spv": with_shared_memory(24), "n.spv": with_integer(16)})
    assert "stale" not in cli("check", "--profile", "desktop").out
    for profile in ("desktop", "phone"):
        cli("baseline", "--profile", profile, *flags)
        done = cli("check")
        assert (done.code, "stale" in done.out) == (0, False)


@pytest.mark.parametrize("checked", [".", "frag/a.spv"])
def test_the_entry_of_a_pipeline_outlasts_a_partner_that_is_not_built(
    project, cli, record, checked
):
    stages = {"vert/a.spv": vertex(1), "frag/a.spv": fragment(0)}
    record({"spvguard.toml": ACROSS_FOLDERS, **stages})
    Path("vert/a.spv").unlink()
    assert "stale" not in cli("check", checked).out
    cli("baseline", "--prune", checked)
    project(stages)
    assert cli("check").code == 0
