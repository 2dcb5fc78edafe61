"""NonSemantic.DebugPrintf."""

import re
from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks_extended
from spvguard.engine.rule import Topic
from spvguard.engine.signatures import (
    expect_operand,
)
from spvguard.model.diagnostic import WARNING
from spvguard.rules.extensions.sets import NON_SEMANTIC_SPECS, PRINTF
from spvguard.rules.shared.operand_shapes import (
    STRING,
)
from spvguard.spirv.instruction import Instruction

_PRINTF: Final = Topic(
    "debug printf",
    why="A call that does not match its format string prints nothing, or the wrong values.",
    link=f"{NON_SEMANTIC_SPECS}/NonSemantic.DebugPrintf.html",
)

FORMAT: Final = _PRINTF.rule("printf-format", "The format of a DebugPrintf is an OpString.")
ARGUMENTS: Final = _PRINTF.rule(
    "printf-arguments",
    "The format of a DebugPrintf has one format specifier for each argument.",
    fix="Add the missing argument or specifier. Write a literal percent sign as %%.",
    severity=WARNING,
)

_PERCENT: Final = re.compile("%%?")


@checks_extended(PRINTF, "DebugPrintf")
def printf(cx: Context, inst: Instruction) -> None:
    if expect_operand(cx, FORMAT, inst, 0, STRING):
        wanted = _PERCENT.findall(inst.ref(0).string(0)).count("%")
        given = len(inst.operands) - 1
        if wanted != given:
            message = f"the format string has {wanted} specifier(s), but {given} argument(s) follow"
            cx.report(ARGUMENTS, inst, message)
