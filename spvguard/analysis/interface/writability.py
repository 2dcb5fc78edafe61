"""Whether a resource is declared read-only."""

from spvguard.analysis.pointers import data_type
from spvguard.spirv.enums import Decoration
from spvguard.spirv.instruction import Instruction


def is_read_only(variable: Instruction) -> bool:
    """Whether the variable is NonWritable, or every member of its block is."""
    block = data_type(variable).without_arrays
    marked = {
        decoration.member
        for decoration in block.decorations
        if decoration.kind == Decoration.NonWritable
    }
    is_all_marked = 0 < len(block.members) <= len(marked)
    return is_all_marked or bool(variable.decoration(Decoration.NonWritable))
