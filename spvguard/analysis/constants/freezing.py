"""Turns specialization constants into plain ones, as a driver does when it creates a pipeline."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, Final

from spvguard.analysis.constants.folding import ConstantFolder
from spvguard.analysis.constants.operations import to_bits
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Decoration, Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

_PLAIN_COMPOSITES: Final = {
    Op.SpecConstantComposite: Op.ConstantComposite,
    Op.SpecConstantCompositeReplicateEXT: Op.ConstantCompositeReplicateEXT,
}


def freeze(module: Module, given: Mapping[Instruction, Any]) -> Callable[[], None]:
    """Freeze the constants for a new view, and give the function that undoes it.

    Operands point at the constants, so those change in place, and no other view may be in use
    meanwhile. Every instruction keeps its id and position.

    An operation stays one if its result is undefined, or is a composite, whose parts would have no
    ids; `constant_value` folds the latter.
    """
    constants = module.all(*opcodes.CONSTANTS)
    saved = [(c.spec, c.operands, c.kinds, c.refs, c.value, c.users) for c in constants]

    def thaw() -> None:
        for inst, state in zip(constants, saved, strict=True):
            inst.spec, inst.operands, inst.kinds, inst.refs, inst.value, inst.users = state
            inst.opcode = inst.spec.number
        for type in module.types:
            type.settle()

    folder = ConstantFolder(module, given)
    for inst in module.all(*opcodes.SPEC_CONSTANTS):
        if inst.opcode in _PLAIN_COMPOSITES:
            if not any(part.is_spec_constant for part in inst.refs):
                _become(inst, _PLAIN_COMPOSITES[inst.opcode])
        elif inst.type.is_scalar and (value := folder.value(inst)) is not None:
            _freeze_scalar(inst, value)
    # A plain constant cannot have a SpecId, so checks are not to see those.
    for spec_id in module.annotations.get(Decoration.SpecId, ()):
        if spec_id.target.value is not None:
            module.invalidate(spec_id.inst)
    module.by_opcode = {}
    for inst in module.instructions:
        if inst.is_constant:
            inst.users = [user for user in inst.users if user.value is None]
        module.by_opcode.setdefault(inst.opcode, []).append(inst)
    module.groups = list(module.by_opcode.values())
    for type in module.types:
        type.settle()
    return thaw


def _become(inst: Instruction, opcode: int) -> None:
    inst.opcode, inst.spec = opcode, grammar.INSTRUCTIONS[opcode]


def _freeze_scalar(inst: Instruction, value: Any) -> None:
    type = inst.type
    if type.is_bool:
        _become(inst, Op.ConstantTrue if value else Op.ConstantFalse)
        inst.set_operands((), [])
    else:
        bits = to_bits(type, value)
        if bits is None and inst.opcode == Op.SpecConstant and math.isnan(value):
            bits = (1 << type.width - 1) - 1  # A NaN in every format that has one.
        if bits is None:
            return
        if type.is_int and value < 0:
            # The sign fills the last word.
            bits = value % (1 << -(-type.width // 32) * 32)
        _become(inst, Op.Constant)
        inst.set_operands((bits,), [inst.spec.operands[0].kind])
    inst.value = value
