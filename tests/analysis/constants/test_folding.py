import math
import random
import subprocess
from array import array

import pytest

from spvguard.analysis.constants.folding import (
    ConstantFolder,
    constant_value,
    default_count,
    default_value,
)
from spvguard.spirv import decoder
from tests.analysis.modules import decode


def operation(text):
    module, named = decode(f"@types\n%result = OpSpecConstantOp {text}")
    return default_value(module, named["result"])


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("%u8 IAdd %u8_200 %u8_100", 44),
        ("%i16 IMul %i16_256 %i16_128", -32768),
        ("%u64 ISub %u64_0 %u64_1", 2**64 - 1),
        ("%i32 SDiv %i32_n7 %i32_2", -3),
        ("%i32 SRem %i32_n7 %i32_2", -1),
        ("%i32 SMod %i32_n7 %i32_2", 1),
        ("%u32 ShiftRightArithmetic %u32_2147483648 %u32_31", 2**32 - 1),
        ("%u64 SConvert %u8_255", 2**64 - 1),
        ("%u64 UConvert %i8_n1", 255),
        ("%bool ULessThan %i32_n1 %i32_0", False),
        ("%f32 ConvertUToF %u32_16777217", 16777216.0),
        ("%f32 FDiv %f32_1 %f32_3", 0.3333333432674408),
        ("%f32 QuantizeToF16 %f32_70000", math.inf),
        ("%u32 Bitcast %f32_1", 0x3F800000),
        ("%v2u32 Not %null_v2u32", (2**32 - 1, 2**32 - 1)),
        ("%v2u32 CompositeInsert %u32_5 %null_v2u32 1", (0, 5)),
        ("%v2u32 VectorShuffle %null_v2u32 %null_v2u32 3 0xFFFFFFFF", (0, None)),
        ("%u32 Select %false %undef_u32 %u32_2", 2),
        ("%u32 CompositeExtract %null_arr4000000000_arr4000000000_u32 7 3999999999", 0),
    ],
)
def test_operations_are_exact(text, value):
    assert operation(text) == value


@pytest.mark.parametrize(
    "text",
    [
        "%u32 UDiv %u32_1 %u32_0",
        "%i32 SMod %i32_1 %i32_0",
        "%i32 SDiv %i32_n2147483648 %i32_n1",
        "%u32 ShiftLeftLogical %u32_1 %u32_32",
        "%u32 ConvertFToU %f32_n1",
        "%u32 IAdd %undef_u32 %u32_1",
        "%u32 IAdd %f32_1 %u32_1",
        "%u32 CompositeExtract %null_v2u32 2",
    ],
)
def test_undefined_results_are_unknown(text):
    assert operation(text) is None


def test_specialization_constants_count_by_default_or_as_given():
    module, named = decode(
        """@types
        %tile = OpSpecConstant %u32 4
        %area = OpSpecConstantOp %u32 IMul %tile %tile
        %array = OpTypeArray %u32 %area
        %fixed = OpConstantComposite %v2u32 %u32_1 %u32_2"""
    )
    assert default_count(module, named["array"]) == 16
    assert ConstantFolder(module, {named["tile"]: 5}).count(named["array"]) == 25
    assert constant_value(module, named["area"]) is None
    assert constant_value(module, named["fixed"]) == (1, 2)


ARITHMETIC = (
    "IAdd ISub IMul UDiv SDiv UMod SRem SMod BitwiseAnd BitwiseOr BitwiseXor ShiftLeftLogical "
    "ShiftRightLogical ShiftRightArithmetic Not SNegate"
)
COMPARISONS = ("IEqual", "INotEqual", "ULessThan", "SLessThan", "UGreaterThanEqual", "SGreaterThan")


def random_constants(chance):
    """Lines that build on each other. Those without a defined value are left out."""
    edges = [0, 1, 2, 31, 2**31 - 1, 2**31, 2**32 - 1]
    numbers = [*edges, *(chance.getrandbits(chance.randint(1, 32)) for _ in range(5))]
    lines = [
        f"%c{n} = OpSpecConstant %{chance.choice('iu')}32 {bits:#x}"
        for n, bits in enumerate(numbers)
    ]
    while len(lines) < 70:
        n, name = len(lines), chance.choice([*ARITHMETIC.split(), *COMPARISONS])
        a, b = (f"%c{chance.randrange(n)}" for _ in range(2))
        type = "%u32" if name[0] == "U" else chance.choice(["%u32", "%i32"])
        line = (
            f"%c{n} = OpSpecConstantOp {type} {name} {a} {'' if name in ('Not', 'SNegate') else b}"
        )
        if name in COMPARISONS:
            line = f"%t{n} = OpSpecConstantOp %bool {name} {a} {b} "
            line += f"%c{n} = OpSpecConstantOp {type} Select %t{n} {type}_1 {type}_2"
        module, named = decode("\n".join(["@types", *lines, line]))
        if default_value(module, named[f"c{n}"]) is not None:
            lines.append(line)
    return lines


@pytest.mark.parametrize("seed", range(4))
def test_folding_agrees_with_spirv_opt(seed):
    lines = random_constants(random.Random(seed))
    # spirv-opt renumbers what it folds, so a struct keeps the results in order.
    _, named = decode("\n".join(["@types", *lines]))
    names = [f"c{n}" for n in range(len(lines))]
    types = ["%i32" if named[name].type.signed else "%u32" for name in names]
    lines.append(f"%results = OpTypeStruct {' '.join(types)}")
    lines.append(f"%all = OpSpecConstantComposite %results %{' %'.join(names)}")
    module, named = decode("\n".join(["OpCapability Linkage", "@shader", "@types", *lines]))
    passes = ["--skip-validation", "--freeze-spec-const", "--fold-spec-const-op-composite"]
    done = subprocess.run(
        ["spirv-opt", *passes, "-", "-o", "-"],
        input=array("I", module.words).tobytes(),
        capture_output=True,
        check=True,
    )
    folded = [operand.value for operand in decoder.decode(done.stdout).instructions[-1].operands]
    assert list(default_value(module, named["all"])) == folded
