"""Writes modules in the forms that programs embed them in."""

import struct

from spvguard.inputs.embedded import embedded_file
from spvguard.inputs.loading import SlowPart
from tests.samples import BAD, GOOD, binary

#: Has bytes above 0x7F, a word above 2**31, and quotes, backslashes and line ends among its bytes.
MODULE = binary(GOOD.replace("%main =", "%big = OpConstant %uint 0xF00A5C22\n%main ="))
FAULTY = binary(BAD)


def words(data):
    return [word for (word,) in struct.iter_unpack("<I", data)]


def big_endian(data):
    return b"".join(struct.pack(">I", word) for word in words(data))


def listed(values, form="{:#x}", separator=", "):
    return separator.join(form.format(value) for value in values)


def array(name, data):
    return f"const uint32_t {name}[] = {{\n  {listed(words(data))}\n}};\n"


def unit_in(content):
    part = embedded_file.part_of(content.encode() if isinstance(content, str) else content)
    return part.run() if isinstance(part, SlowPart) else part


def modules_in(content):
    """By name, for content that must give no error."""
    unit = unit_in(content)
    assert not unit.diagnostics
    assert len({module.name for module in unit.modules}) == len(unit.modules)
    return {module.name: module.content for module in unit.modules}
