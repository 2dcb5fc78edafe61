"""Rules about input that never becomes a module. They cannot be ignored."""

from typing import Final

from spvguard.engine.rule import SPIRV_SPEC, Rule, Topic
from spvguard.model.diagnostic import Diagnostic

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
NOT_SPIRV: Final = _INPUT.rule(
    "not-spirv",
    "A file that is selected as a module holds SPIR-V, in the form that its suffix promises.",
    fix="Put the compiled shader there, give the file its right suffix, or list it in `exclude`.",
)
UNREADABLE: Final = _INPUT.rule(
    "unreadable",
    "Every selected file exists, can be read, and is within the size limit.",
    fix="Correct the path, the link or the permissions, or list the file in `exclude`.",
)
INTERNAL_ERROR: Final = _INPUT.rule(
    "internal-error",
    "A check of spvguard itself failed, so the module has not been fully checked.",
    fix="Report this to the spvguard project, with the module if you can share it.",
)

#: The check could not be made at all, which is exit code 2.
UNCHECKED: Final = frozenset([UNREADABLE.id, INTERNAL_ERROR.id])
IDS: Final = UNCHECKED | {UNDECODABLE.id, ASSEMBLY_SYNTAX.id, NOT_SPIRV.id}


def failure(rule: Rule, message: str) -> Diagnostic:
    return Diagnostic(rule.id, None, rule.severity, message)
