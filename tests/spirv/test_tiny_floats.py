import math
import subprocess
from array import array

import pytest

from spvguard.spirv import assembler, grammar, numbers
from spvguard.spirv.enums import FPEncoding


@pytest.mark.parametrize("encoding", numbers.MICROSCALING)
def test_every_value_is_the_one_that_spirv_dis_shows(encoding):
    width, format = numbers.MICROSCALING[encoding]
    patterns = [bits for bits in range(1 << width) if not math.isnan(format.value(bits))]
    lines = [f"%t = OpTypeFloat {width} {grammar.name_of('FPEncoding', encoding)}"]
    lines += [f"%c{bits} = OpConstant %t {numbers.float_text(bits, format)}" for bits in patterns]
    words = assembler.assemble("\n".join(lines), (1, 6)).words
    assert list(words[12::4]) == patterns
    shown = subprocess.check_output(["spirv-dis", "-"], input=array("I", words).tobytes())
    values = [float.fromhex(line.split()[-1]) for line in shown.decode().splitlines()[6:]]
    assert values == [format.value(bits) for bits in patterns]


def test_text_rounds_toward_zero_and_values_to_nearest_even():
    _, format = numbers.MICROSCALING[FPEncoding.Float4E2M1EXT]
    assert format.value(numbers.parse_float("-1.9", format)) == -1.5
    assert format.value(numbers.parse_float("0x1.8p1", format)) == 3
    assert [format.value(format.bits(x)) for x in (1.9, 2.5, 3.5, math.inf)] == [2, 2, 4, 6]


@pytest.mark.parametrize(
    ("encoding", "text", "cause"),
    [
        (FPEncoding.Float4E2M1EXT, "6.5", "too large"),
        (FPEncoding.Float6E3M2EXT, "-0x1p99999", "too large"),
        (FPEncoding.Float8UnsignedE8M0EXT, "3", "not one of the values"),
        (FPEncoding.MXInt8EXT, "2", "not one of the values"),
    ],
)
def test_text_that_a_format_cannot_hold_is_refused(encoding, text, cause):
    with pytest.raises(ValueError, match=cause):
        numbers.parse_float(text, numbers.MICROSCALING[encoding][1])
