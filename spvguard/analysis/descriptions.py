"""What a shader author would call an id that has no name."""

from __future__ import annotations

import re
from typing import Final

from spvguard.analysis.pointers import data_type, indexed_type
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Decoration, Op
from spvguard.spirv.instruction import NO_TYPE, ExtInst, Instruction
from spvguard.spirv.mentions import pieces, plain
from spvguard.spirv.module import Module

_MOST_STEPS: Final = 8
_LONGEST: Final = 80
#: No name, or one that a disassembler made of a number.
_MEANINGLESS: Final = re.compile(r"(_|_struct_)?\d*")
_CHAINS: Final = opcodes.named("AccessChain InBoundsAccessChain")
_PLACES: Final = {
    Decoration.DescriptorSet: "set",
    Decoration.Binding: "binding",
    Decoration.Location: "location",
    Decoration.SpecId: "SpecId",
}


class Descriptions:
    """Get it as `module.fact(Descriptions)`; only a module with findings needs one."""

    def __init__(self, module: Module) -> None:
        self._names = _debug_names(module) | {e.function.inst: e.name for e in module.entry_points}
        # Assembly names each id as its text does, and that can be another number.
        self._numbered = {
            f"%{inst.name or id}": inst
            for id, inst in module.by_id.items()
            if inst.name.isdigit() or not inst.name
        }

    def explained(self, message: str) -> str:
        """With a description after the first mention of each bare id."""
        parts, text = pieces(message), plain(message)
        seen = set()
        for position, part in enumerate(parts[:-1]):
            inst = self._numbered.get(part)
            # A description would split %12.colour in two.
            if inst is None or inst in seen or parts[position + 1].startswith("."):
                continue
            seen.add(inst)
            description = self.of(inst)[:_LONGEST]
            if description and not any(f" {description}{end}" in text for end in " ,"):
                parts[position] = f"{part} ({description})"
        return "".join(parts)

    def of(self, inst: Instruction) -> str:
        """Empty where the module tells nothing of use."""
        if name := self._name(inst):
            return name
        if inst.opcode == Op.FunctionCall and (callee := self._name(inst.ref(0))):
            return f"the result of {callee}"
        if inst.opcode == Op.Load or inst.opcode in _CHAINS:
            return self._expression(inst)
        parts = [
            f"{word} {d.value}" for kind, word in _PLACES.items() if (d := inst.decoration(kind))
        ]
        if inst.opcode in opcodes.VARIABLES and (block := data_type(inst).without_arrays).is_struct:
            parts = [block.name, *parts] if _is_named(block) else parts
        return ", ".join(parts)

    def _name(self, inst: Instruction) -> str:
        if _is_named(inst):
            return inst.name.partition("(")[0]
        builtin = inst.decoration(Decoration.BuiltIn)
        return self._names.get(inst, grammar.name_of("BuiltIn", builtin.value) if builtin else "")

    def _expression(self, inst: Instruction) -> str:
        """Such as lights[2].colour, for a load or an access chain."""
        path = ""
        for _ in range(_MOST_STEPS):
            if inst.opcode in _CHAINS:
                path = self._selection(inst) + path
            elif inst.opcode != Op.Load:
                break
            inst = inst.ref(0)
        if root := self._name(inst):
            return root + path
        # The members of a block without an instance name stand alone in the source.
        is_member = inst.opcode == Op.Variable and path[:1] == "." and not path[1].isdigit()
        return path[1:] if is_member else ""

    def _selection(self, chain: Instruction) -> str:
        type, steps = chain.ref(0).type.pointee, []
        for index in chain.refs[1 : _MOST_STEPS + 1]:
            part = indexed_type(type, index)
            if type.is_struct and part is not NO_TYPE and index.int_value is not None:
                steps.append(f".{type.member_names.get(index.int_value) or index.value}")
            elif index.value is not None:
                steps.append(f"[{index.value}]")
            else:
                source = index.ref(0) if index.opcode == Op.Load else index
                steps.append(f"[{self._name(source) or '...'}]")
            type = part
        return "".join(steps)


def _is_named(inst: Instruction) -> bool:
    return not _MEANINGLESS.fullmatch(inst.name)


def _debug_names(module: Module) -> dict[Instruction, str]:
    names = {}
    for inst in module.all(*opcodes.EXTENDED):
        if inst.spec.name == "DebugGlobalVariable":
            description, subject = inst, inst.ref(7)
        elif inst.spec.name in ("DebugDeclare", "DebugValue", "DebugFunctionDefinition"):
            description, subject = inst.ref(0), inst.ref(1)
        else:
            continue
        name = description.refs[:1] if isinstance(description, ExtInst) else []
        if name and name[0].opcode == Op.String:
            names[subject] = name[0].string(0)
    return {
        subject: name
        for subject, name in names.items()
        if name and not isinstance(subject, ExtInst)
    }
