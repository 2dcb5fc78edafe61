import re

import pytest

from spvguard.validation.validator import validate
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
    assert all(f'features = ["{feature}"]' in diagnostic.help for diagnostic in diagnostics)


def test_help_lines_start_in_lower_case_and_have_no_full_stop():
    cases = [case for case in all_cases() if case.expected]
    helps = {
        diagnostic.help for case in cases for diagnostic in diagnostics_of(case) if diagnostic.help
    }
    assert len(helps) > 50
    assert [help for help in helps if help[0].isupper() or help.endswith(".")] == []


def test_following_the_config_lines_of_a_help_lifts_its_error():
    followed = set()
    for case in [case for case in all_cases() if case.expected]:
        for error in diagnostics_of(case):
            if feature := re.search(r"enable (\w+): features", error.help or ""):
                lines = re.findall(r'(features|extensions) = \["(\w+)"\]', error.help)
                flags = [word for key, name in lines for word in (f"--{key}", name)]
                flags += ["--api-version", error.target_env.removeprefix("vulkan")[:3]]
                after = diagnostics_of(case._replace(flags=case.flags + flags))
                assert (error.rule, error.line) not in {(d.rule, d.line) for d in after}, case.id
                followed.add(feature[1])
    assert len(followed) == 6
