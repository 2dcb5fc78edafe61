"""Checks what docs/vuid-coverage.md claims for each VUID."""

from array import array
from collections import Counter

import pytest

from spvguard.engine.tables.vuids import VUIDS
from spvguard.model.settings import Settings
from spvguard.spirv import assembler
from spvguard.validation.validator import validate
from tests.rules.cases import all_cases, diagnostics_of
from tools.generate_coverage import (
    CHECKED,
    DATA,
    pipeline_statuses,
    pipeline_vuids,
    shader_vuids,
    statuses,
)

TEXT = "OpCapability Shader OpMemoryModel Logical GLSL450"
#: What assembly cannot spell.
BINARIES = {
    "empty": b"",
    "ragged": array("I", assembler.assemble(TEXT, (1, 0)).words).tobytes() + b"\0\0",
    "glsl": b"#version 450\nvoid main() {}\n",
}


def test_every_shader_vuid_has_exactly_one_status():
    counts = Counter(status.vuid for status in statuses())
    assert counts == dict.fromkeys([VUIDS[number] for number in shader_vuids()], 1)


def test_no_pipeline_vuid_has_two_statuses():
    numbers = [status.vuid[-5:] for status in pipeline_statuses()]
    assert len(numbers) == len(set(numbers)) and set(numbers) <= set(pipeline_vuids())


def test_what_is_checked_in_part_is_checked_and_has_one_part():
    numbers = [number for group in DATA["partial"] for number in group["vuids"].split()]
    checked = {
        status.vuid[-5:] for status in statuses() + pipeline_statuses() if status.kind == CHECKED
    }
    assert len(numbers) == len(set(numbers)) and set(numbers) <= checked


@pytest.mark.parametrize("group", DATA["implied"], ids=lambda group: group["vuids"])
def test_the_rule_that_implies_a_vuid_rejects_its_case(group):
    if group["case"] in BINARIES:
        found = validate(BINARIES[group["case"]], Settings("vulkan1.0"))
    else:
        (case,) = [case for case in all_cases() if case.id == group["case"]]
        found = diagnostics_of(case)
    assert {(diagnostic.rule, diagnostic.severity) for diagnostic in found} == {
        (group["rule"], "error")
    }


def is_neighbour(valid, invalid):
    """Whether two cases share a text, or share a template and most of their words."""
    if valid.id.partition(":")[0] == invalid.id.partition(":")[0]:
        return True
    first, second = (set(" ".join(case.lines).split()) for case in (valid, invalid))
    return len(first & second) >= 0.75 * min(len(first), len(second))


def test_every_checked_vuid_has_an_invalid_case_with_a_valid_neighbour():
    valid = {}
    for case in all_cases():
        if not case.expected:
            valid.setdefault(case.path, []).append(case)
    shown = {
        name
        for case in all_cases()
        if case.expected and any(is_neighbour(other, case) for other in valid.get(case.path, ()))
        for _, name in case.expected
    }
    checked = {
        status.vuid[-5:] for status in statuses() + pipeline_statuses() if status.kind == CHECKED
    }
    # Only an archive can have this fault, so its test is in tests/inputs/captures.
    assert sorted(checked - shown) == ["00707"]
