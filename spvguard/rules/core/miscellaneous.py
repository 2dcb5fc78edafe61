"""Undefined values, hints, clocks, aborts and the width of bindless handles."""

from typing import Final

from spvguard.analysis.types.matching import match_logically
from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_capability
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import (
    BOOL,
    BOOLS,
    INTS,
    NOT_VOID,
    RESULT,
    Shape,
    Signature,
    checks_signatures,
    expect_result,
)
from spvguard.engine.wording import any_of
from spvguard.rules.shared.scopes import check_scope
from spvguard.spirv import grammar
from spvguard.spirv.enums import Capability, Op, Scope
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module

_MISCELLANEOUS: Final = Topic(
    "miscellaneous",
    why="A driver implements these instructions only for the types that they are defined on.",
    link=f"{SPIRV_SPEC}#_miscellaneous_instructions",
)

RESULT_TYPE: Final = _MISCELLANEOUS.rule(
    "misc-result-type",
    "OpUndef cannot be void, OpExpectKHR must return integers or bools, and OpReadClockKHR must "
    "return a 64-bit unsigned integer or two 32-bit ones.",
)
OPERAND_TYPE: Final = _MISCELLANEOUS.rule(
    "misc-operand-type",
    "The condition of OpAssumeTrueKHR must be a bool, the operands of OpExpectKHR must have its "
    "result type, and the message of OpAbortKHR must match its message type.",
)
CLOCK_SCOPE: Final = _MISCELLANEOUS.rule(
    "misc-clock-scope",
    "The scope of OpReadClockKHR must be Subgroup or Device. OpenCL also allows Workgroup.",
    "04652",
)
HANDLE_WIDTH: Final = _MISCELLANEOUS.rule(
    "misc-handle-width",
    "A module with BindlessTextureNV must have exactly one OpSamplerImageAddressingModeNV, with a "
    "width of 32 or 64 bits.",
)

_TICKS: Final = Shape(
    "a 64-bit unsigned integer, or a vector of two 32-bit ones",
    lambda t, _: t.component.is_int and not t.signed and (t.count, t.width) in ((1, 64), (2, 32)),
)

checks_signatures(
    __name__,
    RESULT_TYPE,
    OPERAND_TYPE,
    {
        "Undef PoisonKHR": Signature(NOT_VOID),
        "AssumeTrueKHR": Signature(None, BOOL),
        "ExpectKHR": Signature(INTS | BOOLS, RESULT, RESULT),
    },
)


@checks(Op.ReadClockKHR)
def read_clock(cx: Context, inst: Instruction) -> None:
    scope = check_scope(cx, inst, inst.refs[0])
    allowed = [Scope.Subgroup, Scope.Device, *[Scope.Workgroup] * cx.opencl]
    if scope is not None and (cx.vulkan or cx.opencl) and scope not in allowed:
        found, expected = grammar.name_of("Scope", scope), any_of("Scope", allowed)
        cx.report(CLOCK_SCOPE, inst, f"the clock's scope is {found}, but must be {expected}")
    expect_result(cx, RESULT_TYPE, inst, _TICKS)


@checks(Op.AbortKHR)
def abort(cx: Context, inst: Instruction) -> None:
    stated, value = inst.ids(2)
    if not (isinstance(stated, Type) and match_logically(cx.module, stated, value.type)):
        message = f"the message {value} is {value.type}, which does not match {stated}"
        cx.report(OPERAND_TYPE, inst, message)


@checks_capability(Capability.BindlessTextureNV)
def handle_width_is_given(cx: Context, module: Module) -> None:
    if Op.SamplerImageAddressingModeNV in module.by_opcode:
        return
    for inst in module.all(Op.MemoryModel):
        message = "with BindlessTextureNV, OpSamplerImageAddressingModeNV must follow OpMemoryModel"
        cx.report(HANDLE_WIDTH, inst, message)


@checks(Op.SamplerImageAddressingModeNV)
def handle_width(cx: Context, inst: Instruction) -> None:
    first = cx.module.by_opcode[inst.opcode][0]
    if inst is not first:
        message = "the module already has an OpSamplerImageAddressingModeNV"
        cx.report(HANDLE_WIDTH, inst, message, related=[(first, "it is first declared here")])
    elif (width := inst.literal(0)) not in (32, 64):
        cx.report(HANDLE_WIDTH, inst, f"the handle width is {width} bits, but must be 32 or 64")
