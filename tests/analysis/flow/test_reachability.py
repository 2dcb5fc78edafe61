import pytest

from spvguard.analysis.flow.reachability import can_run
from tests.analysis.modules import decode

SHADER = """
@shader
@entry GLCompute
@types
%off = OpSpecConstantFalse %bool
%size = OpSpecConstant %i32 -2
@main
{choice}
%guarded = OpLabel
%call = OpFunctionCall %void %callee
OpBranch %after
%after = OpLabel
@end
%callee = OpFunction %void None %fn %called = OpLabel
@end
%unused = OpFunction %void None %fn %never_called = OpLabel
@end
"""
IF = "OpSelectionMerge %after None OpBranchConditional {} %guarded %after"
SWITCH = "OpSelectionMerge %after None OpSwitch {}"
SHORT_CIRCUIT = (
    "OpSelectionMerge %join None OpBranchConditional {0} %second %join "
    "%second = OpLabel OpBranch %join "
    "%join = OpLabel %both = OpPhi %bool {0} %main_entry %undef_bool %second "
)


@pytest.mark.parametrize(
    ("choice", "runs"),
    [
        (IF.format("%true"), True),
        (IF.format("%undef_bool"), True),
        (IF.format("%false"), False),
        (IF.format("%off"), False),
        ("%test = OpSLessThan %bool %size %i32_0 " + IF.format("%test"), True),
        ("%test = OpULessThan %bool %size %i32_0 " + IF.format("%test"), False),
        ("%test = OpLogicalAnd %bool %undef_bool %off " + IF.format("%test"), False),
        (SHORT_CIRCUIT.format("%true") + IF.format("%both"), True),
        (SHORT_CIRCUIT.format("%off") + IF.format("%both"), False),
        (SWITCH.format("%size %after -2 %guarded"), True),
        (SWITCH.format("%size %after 2 %guarded"), False),
        (SWITCH.format("%size %guarded 2 %after"), True),
        (SWITCH.format("%undef_i32 %after 2 %guarded"), True),
    ],
)
def test_guarded_code_and_what_it_calls(choice, runs):
    module, named = decode(SHADER.format(choice=choice))
    assert can_run(module, named["call"]) == runs
    assert can_run(module, named["called"]) == runs
    assert can_run(module, named["after"])
    assert not can_run(module, named["never_called"])
