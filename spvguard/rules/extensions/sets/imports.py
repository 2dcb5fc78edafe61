"""Rules for a whole extended set: the version in its name, its result types and its operands."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.signatures import VOID, expect_result
from spvguard.rules.core.ids import NOT_A_VALUE
from spvguard.rules.extensions.sets import (
    GRAPH_DEBUG,
    OPENCL_DEBUG,
    PRINTF,
    REFLECTION,
    SHADER_DEBUG,
    import_version,
)
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import ExtInst, Instruction

_IMPORTS: Final = Topic(
    "imports",
    why="Tools use the version of a non-semantic set to interpret its operands.",
    link=extension_link("SPV_KHR_non_semantic_info"),
)

VERSION: Final = _IMPORTS.rule(
    "import-version", "The name of a versioned instruction set ends in a version that exists."
)
RESULT_TYPE: Final = _IMPORTS.rule(
    "import-void-result", "Debug, reflection and DebugPrintf instructions have a void result type."
)
EXTENSION: Final = _IMPORTS.rule(
    "import-extension", "A module that imports graph debug information declares SPV_ARM_graph."
)

#: The oldest and the newest version; None where later versions are backward compatible.
_VERSIONS: Final = {
    SHADER_DEBUG: (100, None),
    REFLECTION: (1, 7),
    GRAPH_DEBUG: (1, 1),
}


@checks(Op.ExtInstImport)
def version(cx: Context, inst: Instruction) -> None:
    name = inst.string(0)
    for stem, (oldest, newest) in _VERSIONS.items():
        if name.startswith(stem):
            found = import_version(name)
            if found is None or not oldest <= found <= (newest or found):
                known = f"from {oldest} to {newest}" if newest else f"of {oldest} or more"
                cx.reject(VERSION, inst, f"the name {name!r} must end in a version {known}")
    if name.startswith(GRAPH_DEBUG) and "SPV_ARM_graph" not in cx.module.extensions:
        message = f"the set {name} needs the extension SPV_ARM_graph"
        cx.report(EXTENSION, inst, message, cause="SPV_ARM_graph")


@checks(Op.ExtInstImport)
def instructions(cx: Context, imported: Instruction) -> None:
    name = imported.string(0)
    members = [
        user for user in imported.users if isinstance(user, ExtInst) and user.set is imported
    ]
    if name.startswith((OPENCL_DEBUG, SHADER_DEBUG, GRAPH_DEBUG, REFLECTION, PRINTF)):
        for inst in members:
            if inst.type.opcode != Op.TypeVoid:
                expect_result(cx, RESULT_TYPE, inst, VOID)
    elif not name.startswith(("NonSemantic.", "DebugInfo")):
        for inst in members:
            for operand in inst.refs:
                if not operand.type.id:
                    message = f"{inst.opname} needs a value, but {operand} is an {operand.opname}"
                    cx.reject(NOT_A_VALUE, inst, message)
