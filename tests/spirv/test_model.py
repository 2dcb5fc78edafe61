import gc
from array import array

import pytest

from spvguard.spirv.assembler import assemble
from spvguard.spirv.decoder import decode, decode_words
from spvguard.spirv.disassembler import instruction_text
from spvguard.spirv.enums import Capability, Decoration, ExecutionModel, Op
from spvguard.spirv.errors import DecodeError
from spvguard.spirv.forms import SLOTS
from spvguard.spirv.instruction import NO_ANNOTATIONS, NO_INSTRUCTIONS, NO_TYPE, Instruction

TEXT = """
OpCapability Geometry
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %first "first" %variable
OpEntryPoint Fragment %second "second"
OpName %Light "Light"
OpMemberName %Light 1 "power"
OpDecorate %group Offset 16
%group = OpDecorationGroup
OpGroupMemberDecorate %group %Light 1
%void = OpTypeVoid
%fn = OpTypeFunction %void
%short = OpTypeInt 16 1
%minus_two = OpConstant %short -2
%three = OpConstant %short 3
%half = OpTypeFloat 16
%tenth = OpConstant %half 0.5
%vector = OpTypeVector %half 2
%array = OpTypeArray %vector %three
%Light = OpTypeStruct %short %array
%pointer = OpTypePointer Input %Light
%variable = OpVariable %pointer Input
%first = OpFunction %void None %fn
%1 = OpLabel %2 = OpFunctionCall %void %second OpReturn OpFunctionEnd
%second = OpFunction %void None %fn %3 = OpLabel OpBranch %4 %4 = OpLabel OpReturn OpFunctionEnd
"""


@pytest.fixture
def module():
    return decode_words(assemble(TEXT, (1, 0)).words)


def test_types_and_constants(module):
    [variable] = module.globals
    struct = variable.type.pointee
    assert str(variable.type) == "ptr<Input, struct Light>"
    assert [str(member) for member in struct.members] == ["i16", "array<vec2<f16>, 3>"]
    assert {str(scalar) for scalar in struct.held_scalars} == {"i16", "f16"}
    assert [inst.value for inst in module.all(Op.Constant)] == [-2, 3, 0.5]
    assert instruction_text(struct.members[1]) == "%array_vec2_f16_3 = OpTypeArray %vec2_f16 %i16_3"


def test_groups_apply_their_decorations(module):
    [struct] = module.all(Op.TypeStruct)
    assert struct.decoration(Decoration.Offset, 1).value == 16
    assert struct.decoration(Decoration.Offset, 0) is None
    assert struct.member_label(1) == "member 1 (power) of struct Light"


def test_capabilities_imply_others(module):
    assert module.capabilities == {Capability.Geometry, Capability.Shader, Capability.Matrix}


def test_calls_carry_entry_points(module):
    first, second = module.functions
    assert (first.callees, len(second.blocks)) == ([second], 2)
    assert set(first.stages) == {ExecutionModel.Vertex}
    assert [entry.name for entry in second.entry_points] == ["first", "second"]
    assert module.entry_points[0].interface == module.globals


def test_what_is_built_on_a_broken_type_is_broken_in_that_pass_alone(module):
    view = module.view()
    view.invalidate(module.all(Op.TypeVector)[0])
    assert module.globals[0] in view.broken
    assert view.broken.isdisjoint(module.by_opcode[Op.EntryPoint] + module.by_opcode[Op.Constant])
    assert not view.all(Op.TypeVector)
    assert not module.broken and module.view().all(Op.TypeVector)


def test_a_released_module_needs_no_garbage_collection():
    words = assemble(TEXT, (1, 0)).words
    gc.collect()
    gc.disable()
    try:
        decode_words(words).release()
        assert gc.collect() == 0
    finally:
        gc.enable()


def test_refs_are_the_operands_that_are_ids(module):
    for inst in module.instructions:
        assert list(inst.refs) == [
            operand for operand in inst.operands if isinstance(operand, Instruction)
        ]


def test_an_accessor_returns_its_own_type_for_an_operand_of_another_kind(module):
    entry = module.entry_points[0].inst
    assert (entry.literal(0), entry.ref(1).opcode, entry.string(2)) == (0, Op.Function, "first")
    assert (entry.ref(2), entry.type_ref(1), entry.literal(1), entry.string(0)) == (
        NO_TYPE,
        NO_TYPE,
        0,
        "",
    )
    assert entry.optional_ref(4) is None
    assert [inst.int_value for inst in module.all(Op.Constant)] == [-2, 3, None]


@pytest.mark.parametrize(
    ("rest", "skips_others"),
    [
        ("", False),
        ('OpName %bad "bad" OpDecorate %bad Block OpMemberDecorate %bad 0 Offset 0', False),
        ("%group = OpDecorationGroup OpGroupDecorate %group %bad", False),
        ("%group = OpDecorationGroup OpGroupDecorate %group %bad %int", True),
        ("OpDecorateId %int AlignmentId %bad", True),
        ("%pointer = OpTypePointer Private %bad", True),
        ("%value = OpUndef %bad", True),
    ],
)
def test_invalidating_tells_whether_other_checks_are_lost(rest, skips_others):
    text = f"%int = OpTypeInt 32 0 %bad = OpTypeStruct %int {rest}"
    module = decode_words(assemble(text, (1, 2)).words)
    assert module.invalidate(module.types[1]) is skips_others


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: data + b"\r\n", "2 stray bytes after its last function"),
        (lambda data: data + b"\n", "1 stray byte after"),
        (lambda data: data[:-2], "truncated"),
        (lambda data: data[:30], "truncated"),
        (lambda data: data[:10], "truncated"),
        (lambda data: data + bytes(6), "damaged"),
    ],
)
def test_a_size_that_is_not_whole_words(module, change, words):
    with pytest.raises(DecodeError, match=words):
        decode(change(array("I", module.words).tobytes()))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("!0x0000fffe", "Op65534 cannot have a word count of 0"),
        ("!0x00030011 1 2", "after its last operand"),
        ("!0x00010011", "is missing its operand"),
        ("!0x0002000a !0x41414141", "null-terminated"),
        ("%a = OpTypeVoid %a = OpTypeBool", "same result id"),
        ("!0x00020013 0", "result id 0"),
        ("%t = OpTypeInt 64 0 %c = OpConstant %t !1", "64-bit literal"),
    ],
)
def test_words_that_cannot_be_decoded(text, words):
    with pytest.raises(DecodeError, match=words):
        decode_words(assemble(text, (1, 0)).words)


def test_ids_may_be_far_larger_than_the_module():
    huge = 4_000_000_000
    header = [0x07230203, 0x10000, 0, huge + 1, 0]
    declaration = [4 << 16 | Op.TypeInt, huge, 32, 0]
    constant = [4 << 16 | Op.Constant, huge, 7, 5]
    name = [3 << 16 | Op.Name, huge, ord("a")]
    module = decode_words(header + name + declaration + constant)
    named, declared, five = module.instructions
    assert (declared.id, declared.name, declared.users) == (huge, "a", [named])
    assert five.type is declared and five.value == 5
    assert not module.beyond_bound
    with pytest.raises(DecodeError, match="same result id"):
        decode_words(header + declaration + declaration)


def test_a_module_of_several_windows_is_read_whole():
    count = 70_000
    header = [0x07230203, 0x10000, 0, count + 2, 0]
    words = [*header, 4 << 16 | Op.TypeInt, 1, 32, 0]
    for number in range(count):
        words += [4 << 16 | Op.Constant, 1, number + 2, number]
    words += [4 << 16 | Op.Name, 1, *array("I", b"at the\0\0")]
    # One word of padding puts an instruction across each window's end.
    module = decode_words([*words[:9], 1 << 16 | Op.Nop, *words[9:]])
    constants = module.by_opcode[Op.Constant]
    assert [constant.value for constant in constants] == list(range(count))
    assert (constants[-1].index, constants[-1].offset) == (count + 2, 6 + 4 * count)
    assert module.types[0].name == "at the"
    with pytest.raises(DecodeError, match="ends inside OpName"):
        decode_words(words[:-1])


def test_the_lists_that_instructions_share_stay_empty(module):
    assert module.instructions[0].users is NO_INSTRUCTIONS
    assert not (NO_INSTRUCTIONS or NO_ANNOTATIONS or NO_TYPE.member_names)


def test_forward_and_backward_ids_keep_their_places():
    text = """%int = OpTypeInt 32 0 %one = OpConstant %int 1 %first = OpLabel
        OpSwitch %one %last 1 %first 2 %last  %phi = OpPhi %int %one %last %phi %first
        OpDecorateId %last AlignmentId %one  %last = OpLabel"""
    module = decode_words(assemble(text, (1, 2)).words)
    _, one, first, switch, phi, decoration, last = module.instructions
    assert switch.operands == (one, last, 1, first, 2, last)
    assert phi.operands == phi.refs == (one, last, phi, first)
    assert decoration.operands == (last, Decoration.AlignmentId, one)
    assert last.users == [switch, switch, phi, decoration]


def test_instructions_that_share_a_slot_are_told_apart():
    # The grammar lacks the second opcode, and its first word falls into the slot of OpNop.
    words = [0x07230203, 0x10000, 0, 1, 0, 1 << 16, 1 << 16 | 10 * SLOTS, 1 << 16]
    assert [inst.opcode for inst in decode_words(words).instructions] == [0, 10 * SLOTS, 0]


def test_an_unknown_instruction_across_two_windows_is_listed_once():
    padding = [1 << 16 | Op.Nop] * ((1 << 17) - 1)
    module = decode_words([0x07230203, 0x10000, 0, 1, 0, *padding, 2 << 16 | 60_000, 0])
    assert len(module.unknown) == 1


def test_a_type_has_every_attribute_of_an_instruction(module):
    plain, type = module.instructions[0], module.types[0]
    names = [name for name in dir(plain) if not name.startswith("_")]
    assert "users" in names
    assert [name for name in names if not hasattr(type, name)] == []
