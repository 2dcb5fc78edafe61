"""Decorations: how they are applied, to what, and in which combinations."""

from typing import Final

from spvguard.engine.rule import SPIRV_SPEC, Topic

DECORATIONS: Final = Topic(
    "decorations",
    why="A driver may ignore a misplaced decoration, or read it as if its target were right.",
    link=f"{SPIRV_SPEC}#Decoration",
)
