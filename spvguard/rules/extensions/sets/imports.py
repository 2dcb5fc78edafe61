"""The versions that non-semantic sets carry in the names that they are imported by."""

from typing import Final

from spvguard.rules.context import Context
from spvguard.rules.extensions.sets import REFLECTION, SHADER_DEBUG, import_version
from spvguard.rules.registry import checks
from spvguard.rules.rule import Topic, extension_link
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction

_IMPORTS: Final = Topic(
    "imports",
    why="A tool that reads a non-semantic set takes the meaning of its operands from the version.",
    link=extension_link("SPV_KHR_non_semantic_info"),
)

VERSION: Final = _IMPORTS.rule(
    "import-version", "The name of a versioned instruction set ends in a version that the set has."
)

#: The oldest and the newest version; no newest where later ones promise to stay readable.
_VERSIONS: Final = {
    SHADER_DEBUG: (100, None),
    REFLECTION: (1, 7),
    "NonSemantic.Graph.DebugInfo.": (1, 1),
}


@checks(Op.ExtInstImport)
def version(cx: Context, inst: Instruction) -> None:
    name: str = inst.operands[0]
    for stem, (oldest, newest) in _VERSIONS.items():
        if name.startswith(stem):
            found = import_version(name)
            if found is None or not oldest <= found <= (newest or found):
                known = f"from {oldest} to {newest}" if newest else f"of {oldest} or more"
                cx.reject(VERSION, inst, f"the name {name!r} must end in a version {known}")
