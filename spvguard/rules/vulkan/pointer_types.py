"""The storage classes that Vulkan allows for pointer types."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_structure
from spvguard.engine.rule import VULKAN_SPEC, Topic
from spvguard.engine.wording import capability_name, storage_name
from spvguard.rules.shared.remedies import declare
from spvguard.spirv.enums import Capability, Op, StorageClass
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module

_POINTER_TYPES: Final = Topic(
    "pointer types",
    why="A Vulkan driver has no memory for the other storage classes.",
    link=f"{VULKAN_SPEC}#spirvenv-module-validation-standalone",
)

STORAGE: Final = _POINTER_TYPES.rule(
    "type-pointer-storage",
    "A pointer does not use a storage class that exists only in OpenCL or OpenGL.",
    "04643",
    fix="Compile for Vulkan. Atomic counters become members of a storage buffer.",
)
UNTYPED_STORAGE: Final = _POINTER_TYPES.rule(
    "type-untyped-pointer-storage",
    "An untyped pointer points into memory with an explicit layout, or into a descriptor heap.",
    "11417",
)

_NOT_IN_VULKAN: Final = (
    StorageClass.CrossWorkgroup,
    StorageClass.Generic,
    StorageClass.AtomicCounter,
    StorageClass.CodeSectionINTEL,
    StorageClass.DeviceOnlyALTERA,
    StorageClass.HostOnlyALTERA,
)
#: The storage classes of untyped pointers, each with the capability that it needs.
_UNTYPED: Final[dict[int, int | None]] = {
    StorageClass.StorageBuffer: None,
    StorageClass.PhysicalStorageBuffer: None,
    StorageClass.Uniform: None,
    StorageClass.PushConstant: None,
    StorageClass.Workgroup: Capability.WorkgroupMemoryExplicitLayoutKHR,
    StorageClass.UniformConstant: Capability.DescriptorHeapEXT,
    StorageClass.Image: Capability.DescriptorHeapEXT,
}


@checks(Op.TypePointer)
def typed_pointer(cx: Context, inst: Type) -> None:
    if inst.storage in _NOT_IN_VULKAN:
        cx.reject(STORAGE, inst, _unsupported(inst.storage))


@checks_structure
def variable_storage(cx: Context, module: Module) -> None:
    """OpVariable has a storage class operand of its own, which can differ from its type's."""
    for variable in module.by_opcode.get(Op.Variable, ()):
        storage = variable.operands[0]
        if storage != variable.type.storage and storage in _NOT_IN_VULKAN:
            cx.report(STORAGE, variable, _unsupported(variable.literal(0)))


def _unsupported(storage: int) -> str:
    return f"Vulkan does not support the storage class {storage_name(storage)}"


@checks(Op.TypeUntypedPointerKHR)
def untyped_pointer(cx: Context, inst: Type) -> None:
    name = storage_name(inst.storage)
    needed = _UNTYPED.get(inst.storage)
    if inst.storage not in _UNTYPED:
        cx.reject(UNTYPED_STORAGE, inst, f"a pointer into {name} cannot be untyped")
    elif needed is not None and not cx.module.has(needed):
        capability = capability_name(needed)
        message = f"an untyped pointer into {name} needs the capability {capability}"
        cx.report(UNTYPED_STORAGE, inst, message, help=declare(needed))
