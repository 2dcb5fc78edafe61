"""NonSemantic.DebugPrintf."""

import re
from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks_extended
from spvguard.engine.rule import Topic
from spvguard.model.diagnostic import WARNING
from spvguard.rules.extensions.sets import NON_SEMANTIC_SPECS, PRINTF
from spvguard.rules.shared.operand_roles import STRING, expect_role
from spvguard.spirv.instruction import Instruction

_PRINTF: Final = Topic(
    "debug printf",
    why="A call that does not fit its format prints nothing, or not what was meant.",
    link=f"{NON_SEMANTIC_SPECS}/NonSemantic.DebugPrintf.html",
)

FORMAT: Final = _PRINTF.rule("printf-format", "The format of a DebugPrintf is an OpString.")
ARGUMENTS: Final = _PRINTF.rule(
    "printf-arguments",
    "The format of a DebugPrintf has one conversion for each argument.",
    fix="Add the missing argument or conversion. A percent sign that is only text is written %%.",
    severity=WARNING,
)

_PERCENT: Final = re.compile("%%?")


@checks_extended(PRINTF, "DebugPrintf")
def printf(cx: Context, inst: Instruction) -> None:
    if expect_role(cx, FORMAT, inst, 0, STRING):
        wanted = _PERCENT.findall(inst.operands[0].operands[0]).count("%")
        given = len(inst.operands) - 1
        if wanted != given:
            cx.report(
                ARGUMENTS, inst, f"the format converts {wanted} value(s), but is given {given}"
            )
