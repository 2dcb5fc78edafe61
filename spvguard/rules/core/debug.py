"""The operands and placement of OpMemberName, OpLine and OpSourceContinued."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.wording import defined_here
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction, Type

_DEBUG: Final = Topic(
    "debug",
    why="Drivers and debuggers do not check debug instructions before they use them.",
    link=f"{SPIRV_SPEC}#_debug_instructions",
    fix="Rebuild the module with a current compiler, or run spirv-opt --strip-debug on it.",
)

MEMBER_NAME: Final = _DEBUG.rule(
    "debug-member-name", "OpMemberName must refer to an existing member of a struct."
)
LINE_FILE: Final = _DEBUG.rule("debug-line-file", "The File operand of OpLine must be an OpString.")
CONTINUATION: Final = _DEBUG.rule(
    "debug-source-continued",
    "OpSourceContinued must directly follow OpSource or another OpSourceContinued.",
)


@checks(Op.MemberName)
def member_name(cx: Context, inst: Instruction) -> None:
    struct, member = inst.refs[0], inst.literal(1)
    if not (isinstance(struct, Type) and struct.is_struct):
        cx.report(
            MEMBER_NAME,
            inst,
            f"OpMemberName needs a struct type, but {struct} is an {struct.opname}",
        )
    elif member >= len(struct.members):
        message = (
            f"OpMemberName names member {member}, but {struct} has {len(struct.members)} member(s)"
        )
        cx.report(MEMBER_NAME, inst, message, related=defined_here(struct))


@checks(Op.Line)
def line(cx: Context, inst: Instruction) -> None:
    file = inst.refs[0]
    if file.opcode != Op.String:
        cx.report(LINE_FILE, inst, f"the file of OpLine is an {file.opname}, not an OpString")


@checks(Op.SourceContinued)
def source_continued(cx: Context, inst: Instruction) -> None:
    previous = cx.module.instructions[max(0, inst.index - 2)]
    if previous.opcode not in (Op.Source, Op.SourceContinued):
        cx.report(
            CONTINUATION,
            inst,
            f"OpSourceContinued follows {previous.opname}, but must follow OpSource",
        )
