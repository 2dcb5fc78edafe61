import subprocess
from array import array

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spvguard.spirv.assembler import assemble, declared_version
from spvguard.spirv.errors import AssemblyError

TYPES = """
%u8 = OpTypeInt 8 0 %i16 = OpTypeInt 16 1 %u32 = OpTypeInt 32 0 %i32 = OpTypeInt 32 1
%u48 = OpTypeInt 48 0 %i64 = OpTypeInt 64 1 %u64 = OpTypeInt 64 0
%f16 = OpTypeFloat 16 %f32 = OpTypeFloat 32 %f64 = OpTypeFloat 64
%bf16 = OpTypeFloat 16 BFloat16KHR
%e4m3 = OpTypeFloat 8 Float8E4M3EXT %e5m2 = OpTypeFloat 8 Float8E5M2EXT
"""
NUMBERS = {
    "u8": "0 255 0xff 017 256 -1 1.0",
    "i16": "-32768 32767 0xffff -0x10 32768 0x10000 +5",
    "u32": "4294967295 4294967296 0X1F 09",
    "i32": "-2147483648 0x80000000 2147483648",
    "u48": "281474976710655 281474976710656",
    "i64": "-1 -9223372036854775808 0xffffffffffffffff",
    "u64": "18446744073709551615 18446744073709551616",
    "f16": "0.1 -0.0 65504 65519 65536 1e-7 0x1p-24 0x1.ffcp15 0x1p16 -0x1.8p16 0x1.fffp0",
    "f32": "0.1 1. .5 -3 1e38 1e39 1e-45 0x1p-149 0x1p128 0x1.8p+128 0x1.ffffffp0 0x0p0 nan 0x10",
    "f64": "0.1 1e308 1e309 4.9e-324 0x1p1024 -0x1.0000000000001p-1022 0x0.8p1",
    "bf16": "0.1 1.5 -3e38 0x1p128",
    "e4m3": "0.1 448 -1.25 0x1.cp8 0x1p-9",
    "e5m2": "0.1 57344 0x1p16 0x1p-16",
}
TEXTS = [
    *(f"%c = OpConstant %{type} {n}" for type, numbers in NUMBERS.items() for n in numbers.split()),
    r'%s = OpString "a \"b\" \\ \n; é"',
    '%s = OpString "" %t = OpString "four"\nOpName %s "two\nlines" ; comment',
    "%20 = OpUndef %u32 %10 = OpUndef %u32 %a_B9 = OpIAdd %u32 %10 %20",
    "%x = OpLoad %u32 %p Aligned|Volatile|MakePointerVisible 4 %scope",
    "OpCopyMemory %a %b None Aligned 8",
    "OpDecorate %x BuiltIn SubgroupEqMaskKHR OpDecorate %x FPMaxErrorDecorationINTEL 2.5",
    'OpDecorateStringGOOGLE %x HlslSemanticGOOGLE "A"',
    '!0x00020011 !1 OpCapability !5 %x = OpIAdd %u32 !7 %y 3 "s"',
    "%x = OpIAdd !1 %a %b",
    "OpUnknown(9999, 4) %a 2 3",
    '%g = OpExtInstImport "GLSL.std.450" %x = OpExtInst %f32 %g FMix %a %b %c',
    '%g = OpExtInstImport "OpenCL.std" %x = OpExtInst %f32 %g vstore_half_r %a %b %c RTZ',
    '%g = OpExtInstImport "NonSemantic.Mine" %x = OpExtInst %f32 %g 77 %a %b',
    '%g = OpExtInstImport "Mine"',
    "%x = OpSpecConstantOp %u32 CompositeExtract %v 1 2",
    "%x = OpSpecConstantOp %u32 Load %v",
    "%v = OpUndef %i64 OpSwitch %v %default -1 %a 0x100000000 %b",
    "%v = OpUndef %f32 OpSwitch %v %default 1 %a",
    "OpIAdd %u32 %a %b",
    "%x = OpReturn",
    "%x = OpIAdd %u32 %a",
    "%x = OpIAdd %u32 %a %b %c",
    "%a.b = OpUndef %u32",
]


def ours(text):
    try:
        return assemble(text, (1, 6)).words[3:]
    except AssemblyError:
        return None


def theirs(text):
    done = subprocess.run(["spirv-as", "-o", "-", "-"], input=text.encode(), capture_output=True)
    return None if done.returncode else array("I", done.stdout).tolist()[3:]


@pytest.mark.parametrize("text", TEXTS)
def test_the_words_are_those_of_spirv_as(text):
    assert ours(TYPES + text) == theirs(TYPES + text)


# spirv-as gets the narrow formats wrong beyond this range: 256.0 becomes 448 in e4m3.
@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.floats(1e-9, 240) | st.floats(-240, -1e-9), min_size=20, max_size=20))
def test_floats_round_as_in_spirv_as(values):
    types = ("f16", "f32", "f64", "bf16", "e4m3", "e5m2")
    spellings = [(type, text) for type in types for v in values for text in (repr(v), v.hex())]
    text = TYPES + "".join(f"%{n} = OpConstant %{t} {s}\n" for n, (t, s) in enumerate(spellings))
    assert ours(text) == theirs(text) != None  # noqa: E711


@pytest.mark.parametrize(
    ("text", "position", "words"),
    [
        ("OpNop\n  OpCapabilty Shader", (2, 3), "'OpCapability'"),
        ("OpCapability\tShaders", (1, 14), "'Shader'"),
        ('OpNop\r\nOpExtension "open', (2, 13), "closing quote"),
        ("%t = OpTypeInt 32", (1, 16), "Signedness"),
        ("%t = OpTypeInt 8 0\n%c = OpConstant %t 300", (2, 20), "8-bit unsigned"),
        ("OpBranch label", (1, 10), "not an id"),
        ("%x =", (1, 5), "unexpected end"),
    ],
)
def test_a_syntax_error_gives_line_column_and_cause(text, position, words):
    with pytest.raises(AssemblyError, match=words) as raised:
        assemble(text, (1, 0))
    assert (raised.value.line, raised.value.column) == position


def test_only_a_leading_comment_gives_the_version():
    assert declared_version("; SPIR-V\n\n ; Version: 1.3\nOpNop") == (1, 3)
    assert declared_version("OpNop\n; Version: 1.3") is None
