import json

import pytest

import spvguard
from tests.samples import BAD, GOOD, OFFSET, OFFSET_VUID, binary


@pytest.mark.parametrize("module", [OFFSET, binary(OFFSET), bytearray(binary(OFFSET))], ids=type)
def test_validate_takes_text_or_bytes(module):
    [found] = spvguard.validate(module, target_env="Vulkan1.3")
    assert isinstance(found, spvguard.Diagnostic)
    assert (found.vuid, found.target_env) == (OFFSET_VUID, "vulkan1.3")
    assert spvguard.validate(module, options=["allow-offset-texture-operand"]) == []


def test_validate_with_profiles_and_valued_options():
    [found] = spvguard.validate(BAD, profiles=["vulkan1.1", "vulkan1.3"])
    assert found.profiles == ["vulkan1.1", "vulkan1.3"]
    assert spvguard.validate(GOOD, options=["--max-id-bound", "3"]) != []


def test_bad_input_is_a_diagnostic_and_a_bad_name_an_exception():
    assert [each.rule for each in spvguard.validate(b"")] == ["not-spirv"]
    with pytest.raises(spvguard.SetupError, match=r"vulkan1\.3"):
        spvguard.validate(GOOD, target_env="vulkan13")


def test_check_applies_the_config_and_mirrors_the_json(project, check):
    project({"spvguard.toml": 'target-env = "spv1.3"', "a/bad.spv": BAD, "a/good.spv": GOOD})
    report, printed = spvguard.check(["a"]), json.loads(check("a").out)
    assert report.as_json() == printed
    assert (report.version, report.exit_code) == (1, 1)
    expected = printed["files"][0]["diagnostics"][0]
    assert {key: getattr(report.files[0].diagnostics[0], key) for key in expected} == expected
