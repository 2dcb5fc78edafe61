"""The inputs and outputs of an entry point, with structs replaced by their members."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from spvguard.analysis.interface.interfaces import InterfaceVariable, location_counts
from spvguard.analysis.types.block_members import member_name, name_of
from spvguard.model.reflection import StageVariable
from spvguard.reflection.blocks import MemberBudget
from spvguard.reflection.naming import contents, lengths, spelling
from spvguard.spirv import grammar
from spvguard.spirv.enums import Decoration
from spvguard.spirv.instruction import Annotation, Type
from spvguard.spirv.module import Module

_QUALIFIERS: Final = frozenset(
    getattr(Decoration, name)
    for name in (
        *("Flat", "NoPerspective", "Centroid", "Sample", "Patch", "PerVertexKHR"),
        *("PerPrimitiveEXT", "PerViewNV", "Stream", "XfbBuffer", "XfbStride", "Offset"),
    )
)
#: As in DXC's "in.var.TEXCOORD0" and Slang's "entryPointParam_vertexMain.Normal".
_ADDED_TO_NAME: Final = re.compile(r"^(in\.var|out\.var|entryPointParam_\w+)\.")


class _Part(NamedTuple):
    """A variable, or a member of one."""

    name: str
    type: Type
    #: The decorations of the variable and the enclosing members, then its own.
    decorations: list[Annotation]
    location: int | None
    nesting: int = 0


def stage_variables(module: Module, side: Iterable[InterfaceVariable]) -> tuple[StageVariable, ...]:
    found = [part for variable in side for part in _flattened(module, variable)]
    return tuple(sorted(found, key=lambda part: (part.location, part.index, part.component)))


def _flattened(module: Module, described: InterfaceVariable) -> Iterator[StageVariable]:
    variable = described.variable
    location = variable.decoration(Decoration.Location)
    name = _ADDED_TO_NAME.sub("", name_of(variable))
    first = location.value if location else None
    pending = [_Part(name, described.type, list(variable.decorations), first)]
    while pending:
        part = pending.pop()
        module.fact(MemberBudget).spend(1, part.nesting)
        if part.type.is_struct:
            pending += _members(module, part)
        elif part.location is not None:
            values = {decoration.kind: decoration.value for decoration in part.decorations}
            yield StageVariable(
                name=part.name,
                location=part.location,
                component=values.get(Decoration.Component, 0),
                index=values.get(Decoration.Index, 0),
                type=spelling(module, part.type),
                array=lengths(module, part.type),
                qualifiers=_qualifiers(part.decorations),
                contents=contents(module, part.type),
            )


def _members(module: Module, struct: _Part) -> Iterator[_Part]:
    counts = module.fact_for(location_counts, True)
    location = struct.location
    for index, type in enumerate(struct.type.members):
        if own := struct.type.decoration(Decoration.Location, index):
            location = own.value
        name = member_name(struct.type, index)
        path = f"{struct.name}.{name}" if struct.name and name else name
        decorations = struct.decorations + struct.type.decorations_by_member.get(index, [])
        yield _Part(path, type, decorations, location, struct.nesting + 1)
        if location is not None:
            location += counts.get(type, 1)


def _qualifiers(decorations: list[Annotation]) -> tuple[str, ...]:
    found = {
        grammar.name_of("Decoration", decoration.kind)
        + (f" {decoration.value}" if decoration.arguments else "")
        for decoration in decorations
        if decoration.kind in _QUALIFIERS
    }
    return tuple(sorted(found))
