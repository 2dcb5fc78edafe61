import pytest

from spvguard.engine.rule_groups import GROUPS
from spvguard.rules.hazards.examples import EXAMPLES, example_for
from tests.rules.hazards.compiling import findings_in


def rules_in(folder, example, body):
    text = f"#version 460\n{example.declarations}\nvoid main() {{\n{body}\n}}\n"
    return [diagnostic.rule for diagnostic in findings_in(folder, f"example.{example.stage}", text)]


@pytest.mark.parametrize("rule", EXAMPLES)
def test_only_the_bad_example_has_the_hazard(rule, tmp_path):
    example = EXAMPLES[rule]
    assert rules_in(tmp_path, example, example.bad) == [rule]
    assert rules_in(tmp_path, example, example.good) == []


@pytest.mark.parametrize("rule", GROUPS["hazards"])
def test_explain_shows_an_example(rule, cli):
    shown = cli("explain", rule).out
    bad, good = shown.split("Bad:")[1].split("Good:")
    assert example_for(rule).bad.splitlines()[-1] in bad
    assert example_for(rule).good.splitlines()[-1] in good
