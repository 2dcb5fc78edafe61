"""Notes that trace a divergent value or branch back to its source."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.frames import Frame
from spvguard.analysis.dataflow.invocations import builtin_of
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.variation import is_load
from spvguard.engine.wording import Note
from spvguard.spirv import grammar

_MOST_CALLS: Final = 3


def source_name(chain: list[Value]) -> str:
    """How a message names the source of divergence."""
    source = chain[0]
    if (builtin := builtin_of(source)) >= 0:
        return grammar.name_of("BuiltIn", builtin)
    if source.kind == nodes.READ:
        return f"the input {source.variable}"
    return f"the result of {source.inst.opname}"


def chain_notes(chain: list[Value], between: str = "invocations") -> list[Note]:
    """Notes at the source, at the last load with a divergent address, and at the branches."""
    notes = [(chain[0].inst, f"{source_name(chain)} differs between {between}")]
    loads = [value for value in chain[1:] if is_load(value)]
    notes += [(load.inst, "so does the address of this load") for load in loads[-1:]]
    branches = [value for value in chain if value.kind == nodes.BRANCH]
    for branch in dict.fromkeys(branches[:1] + branches[-1:]):
        notes.append((branch.inst, f"so the {between} can take different paths here"))
    return notes


def call_notes(frame: Frame) -> list[Note]:
    """The innermost calls that lead to a frame, the outermost of them first."""
    notes: list[Note] = []
    while frame.caller and len(notes) < _MOST_CALLS:
        notes.append((frame.call, f"{frame.function} is called here"))
        frame = frame.caller
    return notes[::-1]
