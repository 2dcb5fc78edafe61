"""The storage classes that Vulkan has, for typed and for untyped pointers."""

from typing import Final

from spvguard.rules.context import Context
from spvguard.rules.registry import checks
from spvguard.rules.rule import VULKAN_SPEC, Topic
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Capability, Op, StorageClass
from spvguard.spirv.instruction import Instruction

_STORAGE: Final = Topic(
    "Vulkan storage classes",
    why="A Vulkan driver has no memory behind the storage classes of OpenGL and OpenCL.",
    link=f"{VULKAN_SPEC}#spirvenv-module-validation-standalone",
)

FOREIGN: Final = _STORAGE.rule(
    "storage-class-environment",
    "Pointers and variables have a storage class that Vulkan has.",
    vuid="04643",
    fix="Compile the shader for Vulkan, and keep counters and global data in storage buffers.",
)
UNTYPED: Final = _STORAGE.rule(
    "storage-class-untyped",
    "An untyped pointer points to memory with an explicit layout, to a descriptor or to a texel.",
    vuid="11417",
)

_FOREIGN: Final = (
    StorageClass.CrossWorkgroup,
    StorageClass.Generic,
    StorageClass.AtomicCounter,
    StorageClass.CodeSectionINTEL,
    StorageClass.DeviceOnlyINTEL,
    StorageClass.HostOnlyINTEL,
)
_TAKE_UNTYPED: Final = (
    StorageClass.Image,
    StorageClass.UniformConstant,
    StorageClass.Workgroup,
    StorageClass.StorageBuffer,
    StorageClass.Uniform,
    StorageClass.PushConstant,
    StorageClass.PhysicalStorageBuffer,
)


@checks(Op.TypePointer, *opcodes.VARIABLES)
def foreign_storage(cx: Context, inst: Instruction) -> None:
    storage = inst.operands[0]
    # A variable that agrees with its type is covered by the report on that.
    if storage in _FOREIGN and storage != inst.type.storage:
        name = grammar.name_of("StorageClass", storage)
        cx.report(FOREIGN, inst, f"{inst.opname} uses {name} storage, which Vulkan does not have")


@checks(Op.TypeUntypedPointerKHR)
def untyped_storage(cx: Context, inst: Instruction) -> None:
    storage = inst.operands[0]
    is_laid_out = cx.module.has(Capability.WorkgroupMemoryExplicitLayoutKHR)
    message = (
        f"an untyped pointer cannot point to {grammar.name_of('StorageClass', storage)} storage"
    )
    if storage not in _TAKE_UNTYPED:
        cx.report(UNTYPED, inst, f"{message} in Vulkan")
    elif storage == StorageClass.Workgroup and not is_laid_out:
        advice = "declare the WorkgroupMemoryExplicitLayoutKHR capability"
        cx.report(UNTYPED, inst, f"{message} that has no explicit layout", help=advice)
