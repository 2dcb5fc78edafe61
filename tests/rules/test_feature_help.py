import pytest

from spvguard.validator import validate
from tests.rules.cases import all_cases, diagnostics_of, settings_of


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


def test_help_lines_start_in_lower_case_and_have_no_full_stop():
    cases = [case for case in all_cases() if case.expected]
    helps = {each.help for case in cases for each in diagnostics_of(case) if each.help}
    assert len(helps) > 50
    assert [help for help in helps if help[0].isupper() or help.endswith(".")] == []
