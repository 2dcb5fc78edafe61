"""The fuzzers still run, and what they once found stays mended."""

import pytest

from fuzz import mutants, seeds
from fuzz.findings import Findings
from fuzz.harnesses import HARNESSES, with_devices
from spvguard.model.settings import Settings, Specialization
from spvguard.validation import specializer
from spvguard.validation.validator import validate
from tests.inputs.captures.shaders import shared_memory
from tests.rules.cases import all_cases


@pytest.mark.parametrize("name", HARNESSES)
def test_a_harness_takes_its_seeds_whole_and_cut_short(name):
    harness = HARNESSES[name]
    chosen = harness.seeds()[::50]
    assert chosen
    for seed in chosen:
        harness.run(seed)
        harness.run(seed[: len(seed) // 2])


def test_mutants_reach_many_rules_and_break_none(tmp_path):
    findings = Findings(tmp_path)
    outcomes = mutants.run(seeds.modules(), 500, 1, findings)
    assert [name for name in findings.names if not name.startswith("slow")] == []
    assert len(outcomes) > 50
    assert outcomes["undecodable"] < 100


def test_a_failing_input_is_kept_once_with_its_traceback(tmp_path):
    findings = Findings(tmp_path)
    for data in (b"first", b"second"):
        findings.attempt(int, data)
    [kept] = tmp_path.glob("*.input")
    assert kept.read_bytes() == b"first"
    assert "ValueError" in kept.with_suffix(".txt").read_text("utf-8")


def test_a_vendor_limit_need_not_be_stated_in_the_profile():
    cases = [case for case in all_cases() if "device/image_processing" in case.id]
    found = [
        diagnostic for case in cases for diagnostic in validate(case.text, with_devices(Settings()))
    ]
    assert cases
    assert "internal-error" not in {diagnostic.rule for diagnostic in found}


@pytest.mark.parametrize(
    ("sound", "broken"),
    [
        ("OpSpecConstantFalse %bool", "OpSpecConstantFalse %ptr_Workgroup_f32"),
        ("OpSpecConstantFalse %bool", "OpSpecConstantFalse %u32"),
        ("OpDecorate %flag SpecId 2", "OpDecorate %array SpecId 2"),
    ],
)
def test_a_misplaced_spec_id_is_the_fault_of_the_module_and_not_of_its_value(sound, broken):
    settings = Settings("vulkan1.1", specializations=(Specialization("test", {"2": False}),))
    assert specializer.validate("m", shared_memory(), settings) == []
    found = specializer.validate("m", shared_memory().replace(sound, broken), settings)
    assert [diagnostic.severity for diagnostic in found] == ["error"]
    assert found[0].rule != "internal-error"
