"""The 8- and 16-bit numbers that a shader may store but not compute with."""

from typing import Final

from spvguard.analysis.types.nesting import types_leading_to
from spvguard.spirv.enums import Capability, StorageClass
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module

#: The capability that allows numbers of each width in each storage class.
STORAGE_CAPABILITY: Final[dict[tuple[int, int], int]] = {
    (8, StorageClass.StorageBuffer): Capability.StorageBuffer8BitAccess,
    (8, StorageClass.PhysicalStorageBuffer): Capability.StorageBuffer8BitAccess,
    (8, StorageClass.Uniform): Capability.UniformAndStorageBuffer8BitAccess,
    (8, StorageClass.PushConstant): Capability.StoragePushConstant8,
    (8, StorageClass.Workgroup): Capability.WorkgroupMemoryExplicitLayout8BitAccessKHR,
    (16, StorageClass.StorageBuffer): Capability.StorageBuffer16BitAccess,
    (16, StorageClass.PhysicalStorageBuffer): Capability.StorageBuffer16BitAccess,
    (16, StorageClass.Uniform): Capability.UniformAndStorageBuffer16BitAccess,
    (16, StorageClass.PushConstant): Capability.StoragePushConstant16,
    (16, StorageClass.Input): Capability.StorageInputOutput16,
    (16, StorageClass.Output): Capability.StorageInputOutput16,
    (16, StorageClass.Workgroup): Capability.WorkgroupMemoryExplicitLayout16BitAccessKHR,
}


def arithmetic_capability(scalar: Type) -> int:
    """The capability that lifts all restrictions from an 8- or 16-bit number."""
    if scalar.is_float:
        return Capability.Float16
    return Capability.Int8 if scalar.width == 8 else Capability.Int16


def storage_only_in(module: Module, type: Type) -> list[Type]:
    """The storage-only scalar types that a type is, contains or points to."""
    groups = module.fact(_storage_only)
    return [leading[type] for leading in groups if type in leading] if groups else []


def storage_only_scalars(module: Module) -> dict[Type, int]:
    """Maps each storage-only scalar type to the capability that would allow arithmetic on it. Call
    it through `module.fact`.
    """
    found: dict[Type, int] = {}
    if not module.has(Capability.Shader):
        return found
    for type in module.types:
        if type.width in (8, 16) and (type.is_int or (type.is_float and type.operands == (16,))):
            needed = arithmetic_capability(type)
            if not module.has(needed):
                found[type] = needed
    return found


def _storage_only(module: Module) -> list[dict[Type, Type]]:
    groups: dict[int, list[Type]] = {}
    for scalar, capability in module.fact(storage_only_scalars).items():
        groups.setdefault(capability, []).append(scalar)
    return [types_leading_to(module, scalars) for scalars in groups.values()]
