"""Rules about input that never becomes a module. They cannot be ignored."""

from typing import Final

from spvguard.rules.rule import SPIRV_SPEC, Topic

_INPUT: Final = Topic(
    "input",
    why="A file that could not be checked is not known to be valid.",
    link=f"{SPIRV_SPEC}#PhysicalLayout",
)

UNDECODABLE: Final = _INPUT.rule(
    "undecodable",
    "A binary is a header and then whole instructions, each with the operands of its opcode.",
    fix="Compile the shader again. If the build was cut short, delete the output first.",
)
ASSEMBLY_SYNTAX: Final = _INPUT.rule(
    "assembly-syntax",
    "Assembly follows the syntax that spirv-as reads.",
    fix="Correct the text at the line and column that the message gives.",
)
INTERNAL_ERROR: Final = _INPUT.rule(
    "internal-error",
    "A check of spvguard itself failed, so the module has not been fully checked.",
    fix="Report this to the spvguard project, with the module if you can share it.",
)
