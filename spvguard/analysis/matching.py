"""Whether two types are the same apart from their decorations."""

from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Type


def match_logically(first: Type, second: Type) -> bool:
    """Whether they are one type, or arrays or structs of the same shape whose parts match."""
    pending, seen = [(first, second)], set()
    while pending:
        one, other = pair = pending.pop()
        if one is other or pair in seen:
            continue
        seen.add(pair)
        if one.opcode != other.opcode:
            return False
        if one.opcode == Op.TypeArray and one.operands[1] is other.operands[1]:
            pending.append((one.element, other.element))
        elif one.is_struct and len(one.members) == len(other.members):
            pending += zip(one.members, other.members, strict=True)
        else:
            return False
    return True
