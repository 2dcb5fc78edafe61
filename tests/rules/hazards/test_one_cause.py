"""What an optimizer has split into many values is still one fault."""

from spvguard.model.settings import Settings
from spvguard.validation.validator import validate

SPLIT = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %in %first %second
OpExecutionMode %main OriginUpperLeft
OpDecorate %in Location 0
OpDecorate %first Location 0
OpDecorate %second Location 1
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%float = OpTypeFloat 32
%input = OpTypePointer Input %float
%output = OpTypePointer Output %float
%in = OpVariable %input Input
%first = OpVariable %output Output
%second = OpVariable %output Output
%one = OpConstant %float 1
%unset = OpUndef %float
%main = OpFunction %void None %signature
%start = OpLabel
%x = OpLoad %float %in
%is_low = OpFOrdLessThan %bool %x %one
OpSelectionMerge %end None
OpBranchConditional %is_low %then %end
%then = OpLabel
OpBranch %end
%end = OpLabel
%a = OpPhi %float %x %then %unset %start
%b = OpPhi %float %one %then %unset %start
%a_more = OpFAdd %float %a %one
%b_more = OpFAdd %float %b %one
OpStore %first %a_more
OpStore %second %b_more
OpReturn
OpFunctionEnd
"""


def test_values_that_one_branch_leaves_unset_get_one_warning():
    assert [found.rule for found in validate(SPLIT, Settings())] == ["read-uninitialized"]
