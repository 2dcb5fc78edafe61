"""What the rules on decorations share."""

from typing import Final

from spvguard.rules.context import Note
from spvguard.rules.rule import SPIRV_SPEC, Topic
from spvguard.spirv.instruction import Annotation, Instruction, Type

DECORATIONS: Final = Topic(
    "decorations",
    why="A driver may ignore a misplaced decoration, or read it as if its target were right.",
    link=f"{SPIRV_SPEC}#Decoration",
)


def label(target: Instruction, member: int | None = None) -> str:
    """What is decorated, as a message names it."""
    if member is not None and isinstance(target, Type):
        return target.member_label(member)
    return str(target)


def declared(target: Instruction) -> Note:
    return target, f"{target} is declared here"


def applied(annotation: Annotation) -> Note:
    return annotation.inst, f"{annotation} is applied here"
