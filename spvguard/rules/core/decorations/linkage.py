"""Imported functions and variables must have no definition, and all others must have one."""

from typing import Final

from spvguard.analysis.pointers import initializer_of
from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_decoration
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.wording import applied_here
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Decoration, LinkageType, Op
from spvguard.spirv.instruction import Annotation, Instruction

_LINKAGE: Final = Topic(
    "linkage",
    why="A linker needs exactly one definition of each function and variable.",
    link=f"{SPIRV_SPEC}#Linkage",
)

MISSING_BODY: Final = _LINKAGE.rule(
    "linkage-missing-body", "A function without a body must be imported through LinkageAttributes."
)
IMPORT_DEFINED: Final = _LINKAGE.rule(
    "linkage-import-defined",
    "An imported function cannot have a body, and an imported variable cannot have an initializer.",
)
ENTRY_POINT: Final = _LINKAGE.rule(
    "linkage-entry-point", "The function of an entry point cannot be imported or exported."
)


def _imports(annotation: Annotation) -> bool:
    is_linkage = annotation.kind == Decoration.LinkageAttributes
    return is_linkage and annotation.arguments[1] == LinkageType.Import


@checks(Op.Function)
def declaration(cx: Context, inst: Instruction) -> None:
    function = inst.function
    if function is None or function.blocks or function in cx.broken:
        return
    if not any(map(_imports, inst.decorations)):
        message = f"the function {inst} has no body, but is not imported with LinkageAttributes"
        cx.report(MISSING_BODY, inst, message)


@checks_decoration(Decoration.LinkageAttributes)
def linked(cx: Context, annotation: Annotation) -> None:
    target, related = annotation.target, applied_here(annotation)
    function = target.function if target.opcode == Op.Function else None
    if function is None:
        if target.opcode in opcodes.VARIABLES and initializer_of(target) and _imports(annotation):
            message = f"the variable {target} is imported, but has an initializer"
            cx.report(IMPORT_DEFINED, target, message, related=related)
    elif entries := [entry for entry in function.entry_points if entry.function is function]:
        message = f"{target} has LinkageAttributes, but is the {entries[0]}"
        cx.report(ENTRY_POINT, target, message, related=related)
    elif function.blocks and _imports(annotation):
        message = f"the function {target} is imported, but has a body"
        cx.report(IMPORT_DEFINED, target, message, related=related)
