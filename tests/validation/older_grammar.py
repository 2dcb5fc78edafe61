"""Makes a module look newer than the grammar, by giving its recent parts unassigned numbers."""

from array import array

from spvguard.spirv import decoder, grammar
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import ExtInst

#: Extensions have their numbers from here on.
FIRST_OF_EXTENSIONS = 4096
_SHIFT = 30_000


def parts_of(data):
    """The offsets of the words of each opcode and enumerant that came with an extension."""
    parts = {}
    module = decoder.decode(data)
    for inst in module.instructions:
        if inst.opcode >= FIRST_OF_EXTENSIONS:
            parts.setdefault(("opcode", inst.opcode), []).append(inst.offset)
        if isinstance(inst, ExtInst) or inst.opcode in (Op.Constant, Op.SpecConstant, Op.Switch):
            continue
        offset = inst.offset + inst.spec.head
        for kind, operand in zip(inst.kinds, inst.operands, strict=False):
            if kind.encoding == grammar.VALUE and FIRST_OF_EXTENSIONS <= operand < _SHIFT:
                parts.setdefault((kind.name, operand), []).append(offset)
            is_text = isinstance(operand, str)
            offset += len(operand.encode("utf-8", "surrogateescape")) // 4 + 1 if is_text else 1
    return parts


def hidden(data, offsets):
    words = array("I", data)
    for offset in offsets:
        words[offset] += _SHIFT
    return words.tobytes()


def as_if_newer(data):
    """Yields the module with each such part hidden, and then with all of them, each labelled."""
    parts = parts_of(data)
    for part, offsets in parts.items():
        yield part, hidden(data, offsets)
    if len(parts) > 1:
        yield ("all", 0), hidden(data, [at for offsets in parts.values() for at in offsets])
