"""Finds the declaration of a variable, type, member or function, by its name in the module."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Final, NamedTuple

from spvguard.analysis.pointers import data_type
from spvguard.analysis.positions.declarations import (
    FUNCTION,
    MACRO_ARGUMENT,
    PARAMETER,
    TYPE,
    VARIABLE,
    Declaration,
    declarations_in,
)
from spvguard.analysis.types.block_members import member_name, name_of
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Decoration, Op, StorageClass
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module

#: What DXC and Slang add to the name of a struct.
_ADDED_TO_NAME: Final = re.compile(
    r"^type\.(\w+Buffer\.|PushConstant\.)?|^SLANG_ParameterGroup_|_(std140|std430|natural)$"
)
#: DXC and Slang gather the loose uniforms in such a block.
_IMPLICIT_BLOCKS: Final = ("$Globals", "GlobalParams")
_SEMANTIC: Final = re.compile(r"(in|out)\.var\.(\w+)")
_OPPOSITE: Final = {StorageClass.Input: "out", StorageClass.Output: "in"}
_SLANG_RESULT: Final = "entryPointParam_"


class Declared(NamedTuple):
    file: str
    declaration: Declaration


def source_name(inst: Instruction) -> str:
    """glslang adds the types of a function's parameters to its name, and DXC a prefix."""
    name = name_of(inst).partition("(")[0]
    return _ADDED_TO_NAME.sub("", name) if isinstance(inst, Type) else name.removeprefix("src.")


class Subjects:
    """Its methods give None unless exactly one declaration fits."""

    def __init__(self, module: Module, texts: Mapping[str, str]) -> None:
        self._module = module
        self._by_name: dict[tuple[str, str, str], list[Declared]] = {}
        self._by_owner: dict[str, list[Declared]] = {}
        for file, text in texts.items():
            for declaration in declarations_in(text):
                key = declaration.kind, declaration.owner, declaration.name
                self._by_name.setdefault(key, []).append(Declared(file, declaration))
                self._by_owner.setdefault(declaration.owner, []).append(Declared(file, declaration))
        kept = {source_name(function.inst) for function in module.functions}
        gone = {name for kind, _, name in self._by_name if kind == FUNCTION} - kept
        #: The variables of an inlined function keep their names in its caller.
        self._maybe_inlined = {name for _, owner, name in self._by_name if owner in gone}

    def of(self, inst: Instruction) -> Declared | None:
        name = source_name(inst) if inst.id else ""
        if isinstance(inst, Type):
            return self._only(TYPE, "", name) if inst.is_struct else None
        if inst.opcode == Op.Function:
            return self._only(FUNCTION, "", name)
        if inst.function is not None:
            kind = PARAMETER if inst.opcode == Op.FunctionParameter else VARIABLE
            is_named = kind == PARAMETER or inst.opcode in opcodes.VARIABLES
            is_own = is_named and name not in self._maybe_inlined
            return self._only(kind, source_name(inst.function.inst), name) if is_own else None
        if inst.opcode in opcodes.VARIABLES:
            return self._global(inst, name)
        return self._only(VARIABLE, "", name) if inst.decoration(Decoration.SpecId) else None

    def of_member(self, struct: Type, member: int) -> Declared | None:
        owner = source_name(struct)
        if not owner:
            return None
        owner = "" if owner in _IMPLICIT_BLOCKS else owner
        return self._only(VARIABLE, owner, member_name(struct, member))

    def _only(self, kind: str, owner: str, name: str, unlike: str | None = None) -> Declared | None:
        """`unlike` is a direction that rules a declaration out."""
        if not owner and (MACRO_ARGUMENT, "", name) in self._by_name:
            return None
        named = self._by_name.get((kind, owner, name), [])
        return _single([found for found in named if found.declaration.direction != unlike])

    def _global(self, variable: Instruction, name: str) -> Declared | None:
        opposite = _OPPOSITE.get(variable.type.storage)
        if opposite:
            entries = self._module.entry_points
            functions = {source_name(e.function.inst) for e in entries if variable in e.interface}
            if found := [f for function in functions for f in self._of_signature(function, name)]:
                return _single(found)
        if (VARIABLE, "", name) in self._by_name:
            return self._only(VARIABLE, "", name, opposite)
        # A block without an instance name, or a cbuffer, whose variable has the name of its type.
        block = data_type(variable).without_arrays
        return self.of(block) if name in ("", source_name(block)) else None

    def _of_signature(self, function: str, name: str) -> list[Declared]:
        """In HLSL and Slang, inputs and outputs are the entry function's parameters and result."""
        result = self._by_name.get((FUNCTION, "", function), [])
        parameters = [
            found
            for found in self._by_owner.get(function, [])
            if found.declaration.kind == PARAMETER
        ]
        if semantic := _SEMANTIC.fullmatch(name):
            roots = parameters if semantic[1] == "in" else result
            members = [m for root in roots for m in self._members(root.declaration.type)]
            wanted = semantic[2].upper()
            return [found for found in roots + members if found.declaration.semantic == wanted]
        first, *path = name.split(".", 8)
        reached = [found for found in parameters if found.declaration.name == first]
        if first == _SLANG_RESULT + function:
            reached = result
        for step in path:
            outer = _single(reached)
            members = self._members(outer.declaration.type) if outer else []
            reached = [found for found in members if found.declaration.name == step]
        return reached

    def _members(self, struct: str) -> list[Declared]:
        return self._by_owner.get(struct, []) if (TYPE, "", struct) in self._by_name else []


def _single(found: list[Declared]) -> Declared | None:
    return found[0] if len(found) == 1 else None
