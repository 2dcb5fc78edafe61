"""Where each instruction must be: in which section, function, block or graph."""

from typing import Final

from spvguard.engine.rule import SPIRV_SPEC, Topic

LAYOUT: Final = Topic(
    "module layout",
    why="Drivers read a module in one pass, and expect each kind of instruction in its own "
    "section.",
    link=f"{SPIRV_SPEC}#_logical_layout_of_a_module",
)

ORDER: Final = LAYOUT.rule(
    "module-section-order",
    "The sections of a module must be in this order: capabilities, extensions, imports, the memory "
    "model, entry points, execution modes, debug information, decorations, types with constants "
    "and global variables, function declarations, function definitions and graphs.",
)
MISPLACED: Final = LAYOUT.rule(
    "module-misplaced-instruction",
    "Declarations must be outside functions, and executable instructions must be inside a block.",
)
