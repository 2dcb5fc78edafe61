"""How far into a uniform buffer a shader certainly reads."""

from typing import Final

from spvguard.analysis.flow.reachability import can_run
from spvguard.analysis.pointers import base_of, chain_steps, data_type, derived_from
from spvguard.analysis.types.layout import SCALAR, extent, offset_of, stride_of
from spvguard.device.limits import LEAST_UNIFORM_RANGE
from spvguard.engine.registry import checks_device
from spvguard.model.diagnostic import WARNING
from spvguard.rules.device.needs import LIMITS, Needs, default_integer
from spvguard.rules.device.requirements import Within
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Decoration, Op, StorageClass
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module

UNIFORM_RANGE: Final = LIMITS.rule(
    "device-uniform-range",
    "A shader reads a uniform block only within maxUniformBufferRange bytes, since no descriptor "
    "can cover more. An index that is not constant counts as 0.",
    fix="Make the block a readonly storage buffer, or split it.",
    severity=WARNING,
)


@checks_device()
def uniform_ranges(needs: Needs, module: Module) -> None:
    for variable in module.globals:
        if variable.type.storage != StorageClass.Uniform or variable in module.broken:
            continue
        block = data_type(variable).without_arrays
        if not (block.decoration(Decoration.Block) and _may_be_large(module, block)):
            continue
        if reads := _reads(module, variable):
            end, load = max(reads, key=lambda read: read[0])
            what = f"the uniform block {variable} is read up to byte {end}"
            needs.within(UNIFORM_RANGE, load, what, Within("maxUniformBufferRange", end))


def _may_be_large(module: Module, block: Type) -> bool:
    return Op.TypeRuntimeArray in block.held_opcodes or extent(module, block) > LEAST_UNIFORM_RANGE


def _reads(module: Module, variable: Instruction) -> list[tuple[int, Instruction]]:
    """Each load that can run, with the least offset at which it ends."""
    starts: dict[Instruction | None, int] = {}
    found = []
    for pointer in derived_from(module, variable):
        start = starts.get(base_of(module, pointer), 0)
        if pointer.opcode in opcodes.ACCESS_CHAINS:
            start += _least_offset(module, pointer)
        starts[pointer] = start
        for user in pointer.users:
            if user.opcode == Op.Load and user not in module.broken and can_run(module, user):
                found.append((start + extent(module, user.type, SCALAR), user))
    return found


def _least_offset(module: Module, chain: Instruction) -> int:
    """An array of blocks has no stride, so the index that selects the descriptor adds nothing."""
    offset = 0
    for composite, index in chain_steps(chain):
        position = max(0, default_integer(module, index) or 0)
        if composite.is_struct:
            offset += offset_of(composite, position) or 0
        elif composite.is_array and not composite.without_arrays.decoration(Decoration.Block):
            offset += position * (stride_of(composite) or 0)
    return offset
