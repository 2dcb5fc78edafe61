"""Decorations: how they are applied, to what, and in which combinations."""

from typing import Final

from spvguard.engine.rule import SPIRV_SPEC, Topic

DECORATIONS: Final = Topic(
    "decorations",
    why="A driver may ignore a misplaced decoration, or apply it as if its target were of the "
    "right kind.",
    link=f"{SPIRV_SPEC}#Decoration",
)
