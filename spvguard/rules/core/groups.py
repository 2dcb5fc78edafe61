"""The group instructions that all invocations of a group reach together."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import (
    BOOL,
    BOOLS,
    FLOATS,
    INT,
    INT32,
    INTS,
    NUMBERS,
    POINTER,
    RESULT,
    Shape,
    Signature,
    bits,
    checks_signatures,
    of_opcode,
)
from spvguard.spirv.enums import AddressingModel, Op, StorageClass
from spvguard.spirv.instruction import Instruction, Type

_GROUPS: Final = Topic(
    "groups",
    why="A driver turns each of these into a library call that exists for certain types only.",
    link=f"{SPIRV_SPEC}#_group_and_subgroup_instructions",
)

RESULT_TYPE: Final = _GROUPS.rule(
    "group-result",
    "The result type of a group instruction must be the kind of value that it operates on.",
)
OPERAND_TYPE: Final = _GROUPS.rule(
    "group-operand",
    "The operands of a group instruction must have the types that its operation needs. An "
    "asynchronous copy needs one Workgroup and one CrossWorkgroup pointer to the same numeric "
    "type, and a count and stride as wide as an address.",
)

_OTHER_SIDE: Final = {
    StorageClass.Workgroup: StorageClass.CrossWorkgroup,
    StorageClass.CrossWorkgroup: StorageClass.Workgroup,
}


def _is_source(type: Type, inst: Instruction) -> bool:
    destination = inst.refs[1].type
    return type.pointee is destination.pointee and type.storage == _OTHER_SIDE[destination.storage]


_EVENT: Final = of_opcode(Op.TypeEvent, "an event")
_EVENTS: Final = POINTER & Shape("to events", lambda t, _: t.pointee.opcode == Op.TypeEvent)
_DESTINATION: Final = POINTER & Shape(
    "to integer or float scalars or vectors in Workgroup or CrossWorkgroup memory",
    lambda t, i: t.storage in _OTHER_SIDE and NUMBERS.accepts(t.pointee, i),
)
_SOURCE: Final = POINTER & Shape(
    "like {1}, but with Workgroup and CrossWorkgroup swapped", _is_source
)
_COPY_BY_ADDRESS_WIDTH: Final = {
    width: Signature(_EVENT, None, _DESTINATION, _SOURCE, *[INT & bits(width)] * 2, _EVENT)
    for width in (32, 64)
}

checks_signatures(
    __name__,
    RESULT_TYPE,
    OPERAND_TYPE,
    {
        "GroupAll GroupAny": Signature(BOOL, None, BOOL),
        "GroupBroadcast": Signature(NUMBERS | BOOLS, None, RESULT),
        "GroupIAdd GroupUMin GroupSMin GroupUMax GroupSMax": Signature(INTS, None, None, RESULT),
        "GroupFAdd GroupFMin GroupFMax": Signature(FLOATS, None, None, RESULT),
        "GroupWaitEvents": Signature(None, None, INT32, _EVENTS),
    },
)


@checks(Op.GroupAsyncCopy)
def asynchronous_copy(cx: Context, inst: Instruction) -> None:
    width = 64 if cx.module.addressing_model == AddressingModel.Physical64 else 32
    _COPY_BY_ADDRESS_WIDTH[width].check(cx, inst, RESULT_TYPE, OPERAND_TYPE)
