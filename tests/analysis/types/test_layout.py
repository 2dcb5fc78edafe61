import pytest

from spvguard.analysis.interface.interfaces import interface_of
from spvguard.analysis.types.layout import SCALAR, STD140, STD430, extent
from spvguard.model.settings import Settings
from spvguard.validation.validator import validate
from tests.analysis.modules import decode
from tests.rules import shorthand


def shader(decorations, declarations, entry="GLCompute"):
    lines = ["OpCapability Tessellation OpCapability Float64", "@shader", f"@entry {entry}"]
    lines += [decorations, "@types", declarations, "@types", "@main", "@end"]
    return shorthand.expand(lines)


@pytest.mark.parametrize(("rules", "size"), [(SCALAR, 44), (STD430, 56), (STD140, 104)])
def test_types_without_offsets_are_packed_as_the_layout_allows(rules, size):
    module, ids = decode(shader("", "%it = OpTypeStruct %f32 %v3f32 %arr3_f32 %m2v2f32"))
    assert extent(module, ids["it"], rules) == size


def test_extent_follows_decorations_and_default_lengths():
    decorations = """OpDecorate %array ArrayStride 16
        OpMemberDecorate %it 0 Offset 32 OpMemberDecorate %it 1 Offset 0"""
    declarations = """%length = OpSpecConstant %u32 3
        %array = OpTypeArray %f32 %length %it = OpTypeStruct %array %f32"""
    module, ids = decode(shader(decorations, declarations))
    assert extent(module, ids["it"]) == 32 + 2 * 16 + 4


def test_slots_leave_out_the_vertices_and_split_wide_vectors():
    variable = "%in = OpVariable %ptr_Input_arr3_arr1000000_v3f64 Input"
    module, _ = decode(shader("OpDecorate %in Location 5", variable, "TessellationControl %in"))
    (found,) = interface_of(module, module.entry_points[0]).inputs
    assert [(slot.locations, slot.components) for slot in found.slots] == [
        (range(5, 2000005, 2), range(4)),
        (range(6, 2000005, 2), range(2)),
    ]


def uniform_block(second, offset):
    decorations = f"""OpMemberName %Camera 1 "eye" OpDecorate %Camera Block
        OpDecorate %camera DescriptorSet 0 OpDecorate %camera Binding 0
        OpDecorate %arr1_f32 ArrayStride 16
        OpMemberDecorate %Camera 0 Offset 0 OpMemberDecorate %Camera 1 Offset {offset}"""
    declarations = f"""%Camera = OpTypeStruct %f32 {second}
        %pointer = OpTypePointer Uniform %Camera %camera = OpVariable %pointer Uniform"""
    return validate(shader(decorations, declarations), Settings(target_env="vulkan1.0"))


@pytest.mark.parametrize(
    ("second", "offset", "remedy"),
    [
        ("%v3f32", 4, "vulkan1.1"),
        ("%arr1_f32", 4, "uniformBufferStandardLayout"),
        ("%v3f32", 8, "scalarBlockLayout"),
    ],
)
def test_help_names_the_least_feature_that_passes(second, offset, remedy):
    (found,) = uniform_block(second, offset)
    assert f"member 1 (eye) of struct Camera is at offset {offset}" in found.message
    assert remedy in found.help


def test_no_feature_is_offered_where_none_would_pass():
    (found,) = uniform_block("%v3f32", 6)
    assert (found.rule, found.help) == ("layout-alignment", None)


def test_a_type_that_is_used_many_times_over_is_judged_once():
    levels = 60
    offsets = [f"OpMemberDecorate %s{n} {m} Offset 0" for n in range(levels) for m in (0, 1)]
    types = [f"%s{n} = OpTypeStruct %s{n - 1} %s{n - 1}" for n in range(1, levels)]
    top = f"%s{levels - 1}"
    text = shader(
        " ".join([f"OpDecorate {top} Block", *offsets]),
        f"""%s0 = OpTypeStruct %f32 %f32 {" ".join(types)}
        %pointer = OpTypePointer PushConstant {top} %push = OpVariable %pointer PushConstant""",
    )
    assert [found.rule for found in validate(text, Settings())] == ["layout-overlap"] * levels
