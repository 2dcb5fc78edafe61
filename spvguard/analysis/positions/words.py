"""What an instruction is called in a line of source: a function, or a variable."""

from __future__ import annotations

import re
from typing import Final

from spvguard.analysis.pointers import data_type
from spvguard.analysis.positions.subjects import source_name
from spvguard.analysis.types.block_members import member_name
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import ExtInst, Instruction

_MOST_STEPS: Final = 8
_CHAINS: Final = opcodes.named("AccessChain InBoundsAccessChain")
#: By the start of an opcode's name, the built-in functions of GLSL and HLSL that compile to it.
_BUILT_INS: Final = {
    "OpImageSample": r"texture(?!Gather|Size|Query|Samples)\w*|Sample(?!r)\w*",
    "OpImageGather": r"textureGather\w*|Gather\w*",
    "OpImageDrefGather": r"textureGather\w*|Gather\w*",
    "OpImageFetch": r"texelFetch\w*|Load",
    "OpImageRead": "imageLoad|subpassLoad|Load|SubpassLoad",
    "OpImageWrite": "imageStore",
    "OpImageQueryLod": r"textureQueryL\w+|CalculateLevelOfDetail\w*",
    "OpImageQuerySize": "textureSize|imageSize|GetDimensions",
    "OpImageSparse": r"sparse(?!TexelsResident)\w+",
    "OpAtomic": r"(?:imageA|a)tomic\w+|Interlocked\w+",
    "OpGroupNonUniform": r"subgroup(?!\w*Barrier)\w+|Wave(?!GetLane)\w+|Quad\w+",
    "OpControlBarrier": r"barrier|subgroupBarrier|controlBarrier|\w+WithGroupSync",
    "OpMemoryBarrier": r"\w*[mM]emoryBarrier(?!WithGroupSync)\w*",
    "OpDPdx": r"dFdx\w*|ddx\w*",
    "OpDPdy": r"dFdy\w*|ddy\w*",
    "OpFwidth": r"fwidth\w*",
    "OpBitCount": "bitCount|countbits",
    "OpBitReverse": "bitfieldReverse|reversebits",
    "OpBitField": "bitfield(?:Insert|Extract)",
    "OpTraceRay": r"[tT]raceRay\w*",
    "OpSetMeshOutputs": r"SetMeshOutput\w+",
    "OpEmitMeshTasks": "EmitMeshTasksEXT|DispatchMesh",
    "OpReadClock": r"clock\w+|ReadClock",
}


def call_pattern(inst: Instruction) -> str:
    """A regular expression for the function that the instruction calls; empty if it is no call."""
    if inst.opcode == Op.FunctionCall:
        names = re.escape(source_name(inst.ref(0)))
    elif isinstance(inst, ExtInst):
        # FClamp, SClamp and UClamp are all `clamp`.
        name = re.sub(r"^[FSUN](?=[A-Z])", "", inst.spec.name)
        names = "inversesqrt|rsqrt" if name == "InverseSqrt" else f"(?i:{re.escape(name)})"
    else:
        opname = inst.opname
        names = next((words for start, words in _BUILT_INS.items() if opname.startswith(start)), "")
    return rf"\b(?:{names})(?=\s*\()" if names else ""


def variable_pattern(inst: Instruction) -> str:
    """The same for a variable, or for the one that the instruction reads, writes or indexes."""
    chain = None
    for _ in range(_MOST_STEPS):
        if inst.opcode in _CHAINS:
            chain = inst
        elif inst.opcode not in (Op.Load, Op.Store):
            break
        inst = inst.ref(0)
    if inst.opcode not in opcodes.VARIABLES and inst.opcode != Op.FunctionParameter:
        return ""
    name, block = source_name(inst), data_type(inst)
    # The members of a cbuffer, or of a block without an instance name, stand alone in the source.
    if chain and block.is_struct and name in ("", source_name(block)):
        member = chain.ref(1).int_value
        name = "" if member is None else member_name(block, member)
    return rf"(?<![\w.]){re.escape(name)}\b" if name else ""


def only_match(pattern: str, code: str) -> tuple[int, int] | None:
    """Its column and the one after it, counted from 1, if the line has exactly one match."""
    matches = re.finditer(pattern, code)
    first = next(matches, None) if pattern else None
    return (first.start() + 1, first.end() + 1) if first and not next(matches, None) else None


def token_at(line: str, column: int) -> tuple[int, int] | None:
    """The columns of the word or sign at a compiler's column.

    None after other characters than ASCII, which each compiler and system counts in its own way.
    """
    token = re.compile(r"\w+|\S").match(line, column - 1)
    return (column, token.end() + 1) if token and line[: column - 1].isascii() else None
