"""What a shader may do with 8- and 16-bit types for which it has only a storage capability."""

from typing import Final

from spvguard.analysis.types.nesting import types_leading_to
from spvguard.analysis.types.small_numbers import (
    storage_only_scalars,
)
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_module
from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.wording import capability_name, defined_here
from spvguard.rules.shared.remedies import declare
from spvguard.spirv import opcodes
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module

_SMALL_TYPES: Final = Topic(
    "small types",
    why="A device that can store 8-bit or 16-bit numbers need not have registers for them.",
    link=extension_link("SPV_KHR_16bit_storage"),
    fix="Convert the value to 32 bits as it is loaded, or enable arithmetic on the narrow type "
    "with GL_EXT_shader_explicit_arithmetic_types.",
)

CONSTANT: Final = _SMALL_TYPES.rule(
    "small-type-constant",
    "Constants and undefined values of 8 or 16 bits need Int8, Int16 or Float16.",
)
USE: Final = _SMALL_TYPES.rule(
    "small-type-use",
    "Without Int8, Int16 or Float16, a value of that type can only be copied, stored or converted "
    "to another width.",
)

_ALLOWED_USERS: Final = opcodes.named(
    "Decorate DecorateId CopyObject Store FConvert UConvert SConvert"
)


def _storage_only_types(module: Module) -> dict[Type, int]:
    """Maps each type that holds a storage-only scalar to the capability for arithmetic on it."""
    scalars = module.fact(storage_only_scalars)
    holders = types_leading_to(module, scalars)
    return {type: scalars[held] for type, held in holders.items() if not type.is_pointer}


@checks_module
def storage_only_values(cx: Context, module: Module) -> None:
    restricted = _storage_only_types(module)
    if not restricted:
        return
    # Declaring the capability fixes every use, so report only the first.
    reported: set[int] = set()
    for inst in module.instructions:
        needed = restricted.get(inst.type)
        if needed is None or needed in reported or inst in module.broken:
            continue
        name, help = capability_name(needed), declare(needed)
        if inst.is_constant or inst.opcode in opcodes.UNDEFINED:
            cx.report(
                CONSTANT, inst, f"{inst.opname} of {inst.type} needs the {name} capability", help
            )
            reported.add(needed)
            continue
        for user in inst.users:
            if user.opcode not in _ALLOWED_USERS and user not in module.broken:
                message = (
                    f"{user.opname} cannot use {inst}, which is {inst.type}, without the {name} "
                    "capability"
                )
                cx.report(USE, user, message, help, related=defined_here(inst))
                reported.add(needed)
                break
