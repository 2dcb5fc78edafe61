"""Pipes, the queues of packets between kernels."""

from typing import Final

from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import BOOL, INT32, Shape, Signature, checks_signatures, of_opcode
from spvguard.spirv.enums import AccessQualifier, Op, StorageClass

_PIPES: Final = Topic(
    "pipes",
    why="A kernel holds one end of a pipe, and the runtime's pipe functions take fixed types.",
    link=f"{SPIRV_SPEC}#_pipe_instructions",
)

RESULT_TYPE: Final = _PIPES.rule(
    "pipe-result",
    "The result of a pipe instruction must have the type that its operation returns: a 32-bit "
    "status or count, a bool, a reservation id or a pipe.",
)
OPERAND_TYPE: Final = _PIPES.rule(
    "pipe-operand",
    "A pipe instruction needs a pipe with the right access qualifier, a Generic pointer to the "
    "packet, and 32-bit sizes and counts.",
)


def _end(name: str, access: int) -> Shape:
    return Shape(f"a {name} pipe", lambda t, _: t.opcode == Op.TypePipe and t.literal(0) == access)


_READABLE: Final = _end("ReadOnly", AccessQualifier.ReadOnly)
_WRITABLE: Final = _end("WriteOnly", AccessQualifier.WriteOnly)
_RESERVATION: Final = of_opcode(Op.TypeReserveId, "a reservation id")
_PACKET: Final = Shape(
    "a typed Generic pointer",
    lambda t, _: t.opcode == Op.TypePointer and t.storage == StorageClass.Generic,
)
#: The size and the alignment of a packet.
_LAYOUT: Final = INT32, INT32


def _transfers(verb: str, pipe: Shape) -> dict[str, Signature]:
    return {
        f"{verb}Pipe": Signature(INT32, pipe, _PACKET, *_LAYOUT),
        f"Reserved{verb}Pipe": Signature(INT32, pipe, _RESERVATION, INT32, _PACKET, *_LAYOUT),
        f"Reserve{verb}PipePackets": Signature(_RESERVATION, pipe, INT32, *_LAYOUT),
        f"GroupReserve{verb}PipePackets": Signature(_RESERVATION, None, pipe, INT32, *_LAYOUT),
        f"Commit{verb}Pipe": Signature(None, pipe, _RESERVATION, *_LAYOUT),
        f"GroupCommit{verb}Pipe": Signature(None, None, pipe, _RESERVATION, *_LAYOUT),
    }


checks_signatures(
    __name__,
    RESULT_TYPE,
    OPERAND_TYPE,
    {
        **_transfers("Read", _READABLE),
        **_transfers("Write", _WRITABLE),
        "IsValidReserveId": Signature(BOOL, _RESERVATION),
        "GetNumPipePackets GetMaxPipePackets": Signature(INT32, _READABLE | _WRITABLE, *_LAYOUT),
        "ConstantPipeStorage": Signature(of_opcode(Op.TypePipeStorage, "pipe storage")),
        "CreatePipeFromPipeStorage": Signature(of_opcode(Op.TypePipe, "a pipe")),
    },
)
