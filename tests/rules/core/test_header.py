from array import array

from spvguard.model.settings import Settings
from spvguard.spirv import assembler
from spvguard.validation.validator import validate

TEXT = "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450 %1 = OpTypeBool"
VERSION, BOUND = 1, 3


def findings_with(position, word):
    words = array("I", assembler.assemble(TEXT, (1, 0)).words)
    words[position] = word
    return [(d.rule, d.instruction) for d in validate(words.tobytes(), Settings("spv1.6"))]


def test_the_bound_is_above_every_id():
    assert findings_with(BOUND, 2) == []
    assert findings_with(BOUND, 1) == [("header-bound", 4)]


def test_the_version_has_no_stray_bits():
    assert findings_with(VERSION, 0x00010300) == []
    assert findings_with(VERSION, 0x00010301) == [("header-version", None)]


def test_a_binary_is_a_positive_number_of_words():
    whole = array("I", assembler.assemble(TEXT, (1, 0)).words).tobytes()
    for data in b"", whole + b"\0\0":
        assert [d.rule for d in validate(data, Settings("vulkan1.0"))] == ["undecodable"]
