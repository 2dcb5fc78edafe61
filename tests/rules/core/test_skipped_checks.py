"""A finding says so when it makes the validator skip other checks, and only then."""

import pytest

from spvguard.model.settings import Settings
from spvguard.validation.validator import validate
from tests.rules import shorthand

MODULE = "@shader\n@entry Vertex\n{names}\n@types\n{declarations}\n@main\n{body}\n@end"


def only_finding(names="", declarations="", body=""):
    lines = MODULE.format(names=names, declarations=declarations, body=body).splitlines()
    (finding,) = validate(shorthand.expand(lines), Settings("vulkan1.1"))
    return finding


@pytest.mark.parametrize(
    "parts",
    [
        {"declarations": "%bad = OpTypeInt 24 0 %user = OpTypeVector %bad 2"},
        {"declarations": "%bad = OpTypeInt 64 0 %user = OpTypeVector %bad 2"},
        {"body": "%a = OpNot %u32 %missing %b = OpNot %u32 %missing"},
        {"body": "%unreached = OpLabel"},
        {"body": "OpSelectionMerge %next None OpBranch %next %next = OpLabel"},
    ],
)
def test_an_error_that_hides_other_code(parts):
    assert only_finding(**parts).hides_dependents


@pytest.mark.parametrize(
    "parts",
    [
        {"names": 'OpName %bad "bad"', "declarations": "%bad = OpTypeInt 24 0"},
        {"declarations": "%bad = OpTypeInt 64 0"},
        {"body": "%a = OpNot %u32 %missing"},
        {"body": "%a = OpNot %u32 %f32_1 %b = OpNot %u32 %a"},
    ],
)
def test_an_error_that_hides_nothing(parts):
    assert not only_finding(**parts).hides_dependents
