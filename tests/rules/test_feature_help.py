import pytest

from spvguard.validator import validate
from tests.rules.cases import all_cases, settings_of


@pytest.mark.parametrize(
    ("case_id", "feature"),
    [
        ("core/images/dynamic_offset:strict", "maintenance8"),
        ("core/bitwise:vulkan", "maintenance9"),
    ],
)
def test_help_gives_the_config_line_that_lifts_the_error(case_id, feature):
    (case,) = [case for case in all_cases() if case.id == case_id]
    diagnostics = validate(case.text, settings_of(case))
    assert diagnostics
    assert all(f'features = ["{feature}"]' in each.help for each in diagnostics)
