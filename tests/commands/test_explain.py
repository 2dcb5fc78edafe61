import json

import pytest

from tests.samples import OFFSET_VUID


@pytest.mark.parametrize("name", [OFFSET_VUID, "10213", "VUID-StandaloneSpirv-Offset-04663"])
def test_explain_gives_demand_reason_fix_and_link(cli, name):
    code, out, _ = cli("explain", name)
    assert code == 0
    assert [w for w in ("Why: ", "Fix: ", "maintenance8", f"#{OFFSET_VUID}") if w not in out] == []


def test_explain_by_id_lists_its_vuids(cli):
    assert "VUID-ShadingRateKHR-ShadingRateKHR-04491" in cli("explain", "builtin-storage-class").out


def test_the_former_name_of_the_bitwise_rule(cli):
    assert "10824" in cli("explain", "VUID-StandaloneSpirv-Base-04781").out


def test_an_unknown_rule_is_exit_2_with_the_nearest(cli):
    code, _, err = cli("explain", "arithmetic-operands")
    assert code == 2
    assert "'arithmetic-operand'" in err


def test_rules_are_listed_and_filtered(cli):
    everything = json.loads(cli("rules", "--format", "json").out)
    [offset] = json.loads(cli("rules", "--format", "json", "04663").out)
    assert offset in everything
    assert offset["vuid"] == OFFSET_VUID
    lines = cli("rules", "--topic", "arithmetic", "--severity", "error").out.splitlines()
    assert "arithmetic-result" in [line.split()[0] for line in lines]
    assert len(lines) < 20 < len(everything)
