"""How often a run decodes and validates, and that no pass sees what another one did."""

import json

import pytest

from spvguard.engine import run_order
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.settings import Settings, Specialization
from spvguard.spirv import decoder
from spvguard.validation import specializer, validator
from spvguard.validation.decoded import open_module
from tests.rules.cases import all_cases, settings_of
from tests.samples import binary
from tests.validation.test_validation import array_stage

CONFIG = """
[[pipeline]]
stages = ["v.spv", "f.spv"]

[[specialization]]
files = ["*.spv"]
values = [%s]
"""
STAGES = {
    "v.spv": binary(array_stage("Vertex", "Output", "f32")),
    "f.spv": binary(array_stage("Fragment", "Input", "f32")),
}


@pytest.fixture
def counted(check, monkeypatch):
    """Runs a check, and gives its numbers of decodes and validations."""
    calls = []

    def spy(owner, name):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args: calls.append(name) or real(*args))

    def run():
        calls.clear()
        assert check().code == 0
        return calls.count("decode"), calls.count("judge")

    spy(decoder, "decode")
    spy(run_order, "judge")
    return run


@pytest.mark.parametrize(
    ("values", "validations_of_each"),
    [
        # Unspecialized, at the defaults, and with each set.
        ("{ 0 = 2 }, { 0 = 3 }", 4),
        ("{ 0 = 1 }, { 0 = 3 }", 3),
        ("{ 0 = 3 }, { 0 = 3, 7 = 1 }", 3),
    ],
)
def test_a_module_is_decoded_once_and_validated_once_for_distinct_values(
    project, counted, values, validations_of_each
):
    project({**STAGES, "spvguard.toml": CONFIG % values})
    assert counted() == (2, 2 * validations_of_each)


def test_inspect_decodes_a_module_once_for_all_its_values(project, cli, monkeypatch):
    project({**STAGES, "spvguard.toml": CONFIG % "{ 0 = 2 }, { 0 = 3 }"})
    decoded, decode = [], decoder.decode
    monkeypatch.setattr(decoder, "decode", lambda data: decoded.append(data) or decode(data))
    together = cli("inspect", "--format", "json", "v.spv")
    assert len(decoded) == 1
    project({"spvguard.toml": CONFIG % "{ 0 = 3 }"})
    alone = cli("inspect", "--format", "json", "v.spv")
    defaults, two, three = json.loads(together.out)["modules"]
    assert json.loads(alone.out)["modules"] == [defaults, three] != [defaults, two]


def test_sharing_keeps_the_cache_of_each_module(project, counted):
    project({**STAGES, "spvguard.toml": CONFIG % "{ 0 = 2 }"})
    counted()
    assert counted() == (0, 0)
    changed = array_stage("Fragment", "Input", "f32").replace(
        "%u32 1\n", "%u32 1\n%u = OpUndef %u32\n", 1
    )
    project({"f.spv": binary(changed)})
    decodes, validations = counted()
    assert decodes == 2 and 3 <= validations < 6


@pytest.mark.parametrize("case", all_cases()[::15], ids=lambda case: case.id)
def test_a_pass_leaves_the_decode_as_it_was(case):
    settings = settings_of(case)
    decoded = open_module(case.text, settings)
    fresh = validator.validate(case.text, settings)
    if isinstance(decoded, Diagnostic):
        assert [decoded] == fresh
        return
    values = specializer.values_for("m", decoded, Specialization("test", {}))
    validator.validate_decoded(decoded, settings)
    validator.validate_decoded(decoded, settings, values)
    assert validator.validate_decoded(decoded, settings) == fresh


def test_frozen_constants_are_thawed():
    case = array_stage("Vertex", "Output", "f32")
    decoded = open_module(case, Settings())
    [variable] = decoded.module.globals
    array = variable.type.pointee
    with decoded.view(specializer.values_for("m", decoded, Specialization("test", {"0": 5}))):
        assert (array.count, array.refs[1].opname) == (5, "OpConstant")
    assert (array.count, array.refs[1].opname) == (0, "OpSpecConstant")
