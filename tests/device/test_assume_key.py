"""`assume` in a config, as `check` and `requires` heed it."""

import json

import pytest

from tests.samples import GOOD, OFFSET, binary

PHONE = 'profiles = ["vulkan1.1"]\n'
HALVES = "OpCapability Float16\n" + GOOD
HALVES_AND_BYTES = "OpCapability Int8\n" + HALVES


def causes(check):
    return {
        path: {diagnostic["cause"] for diagnostic in found} for path, found in check().files.items()
    }


def test_only_the_matching_files_get_only_what_is_assumed(project, check):
    project({"a_fp16.spv": HALVES, "b_fp16.spv": HALVES_AND_BYTES, "c.spv": HALVES})
    project({"spvguard.toml": PHONE + '[files."*_fp16.spv"]\nassume = ["shaderFloat16"]'})
    expected = {"a_fp16.spv": set(), "b_fp16.spv": {"shaderInt8"}, "c.spv": {"shaderFloat16"}}
    assert causes(check) == expected


def test_it_adds_up_over_tables_and_configs(project, check):
    config = 'assume = ["shaderInt64"]\n[directory.sub]\nassume = ["shaderInt8"]\n'
    project({"spvguard.toml": PHONE + config + '[files."m.*"]\nassume = ["shaderInt16"]'})
    project({"sub/spvguard.toml": 'assume = ["shaderFloat16"]'})
    module = "OpCapability Int16 OpCapability Int64\n" + HALVES_AND_BYTES
    project({"m.spv": module, "sub/m.spv": module})
    assert causes(check) == {"m.spv": {"shaderInt8", "shaderFloat16"}, "sub/m.spv": set()}


def test_it_holds_on_profiles_that_a_later_table_names(project, check):
    config = 'assume = ["shaderFloat16"]\n[files."*"]\nprofiles = ["vulkan1.0", "vulkan1.2"]'
    project({"m.spv": HALVES, "spvguard.toml": config})
    assert check().code == 0
    assert check("--profile", "VP_ANDROID_baseline_2022").code == 0


@pytest.mark.parametrize(
    ("module", "assumed"),
    [
        (binary(GOOD, (1, 6)), "1.3"),
        (binary(GOOD, (1, 4)), "1.2"),
        (
            GOOD.replace("OpMemoryModel", 'OpExtension "SPV_KHR_shader_clock"\nOpMemoryModel'),
            "VK_KHR_shader_clock",
        ),
        (OFFSET, "maintenance8"),
    ],
    ids=["1.3", "1.2", "extension", "switch"],
)
def test_the_help_names_what_to_assume(project, check, module, assumed):
    config = 'profiles = ["VP_KHR_roadmap_2024"]\n' if module is OFFSET else PHONE
    project({"m.spv": module, "spvguard.toml": config})
    [error] = check().files["m.spv"]
    line = f'assume = ["{assumed}"]'
    assert error["help"].index(line) < error["help"].index("in the profile")
    project({"spvguard.toml": config + line})
    assert check().code == 0


def test_a_version_that_only_target_env_refuses_is_not_to_be_assumed(project, check):
    project({"m.spv": binary(GOOD, (1, 5))})
    [error] = check("--profile", "vulkan1.3", "--target-env", "vulkan1.1").files["m.spv"]
    assert ("assume" in error["help"], 'target-env = "vulkan1.2"' in error["help"]) == (False, True)


def test_a_typo_names_its_table_even_if_no_file_matches(project, cli):
    project({"m.spv": GOOD, "spvguard.toml": '[files."x*"]\nassume = ["shaderFlaot16"]'})
    run = cli("check")
    assert run.code == 2
    assert "[files.\"x*\"]: assume: unknown feature 'shaderFlaot16'; did you" in run.err


def test_requires_lists_apart_what_only_assuming_files_need(project, cli, check):
    config = '[files."fast*"]\nassume = ["shaderFloat16", "shaderInt8", "shaderInt64", "1.3"]\n'
    project({"fast.spv": binary(HALVES_AND_BYTES, (1, 6)), "plain.spv": HALVES})
    project({"spvguard.toml": config})
    found = json.loads(cli("requires", "--format", "json").out)
    assert found["api_version"] == "1.0"
    assert [feature["name"] for feature in found["features"]] == ["shaderFloat16"]
    assert [feature["name"] for feature in found["assumed"]] == ["1.3", "shaderInt8"]
    project({"spvguard.toml": config + cli("requires", "--format", "toml").out})
    assert check("--profile", "required").code == 0
