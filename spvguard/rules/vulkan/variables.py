"""What Vulkan lets a variable of each storage class hold."""

from typing import Final

from spvguard.analysis import pointers
from spvguard.analysis.types.images import image_of
from spvguard.analysis.types.nesting import types_leading_to
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.engine.wording import applied_here, storage_name
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Decoration, Dim, Op, StorageClass
from spvguard.spirv.instruction import NO_TYPE, Instruction, Type
from spvguard.spirv.module import Module
from spvguard.spirv.storage_classes import INPUT_OUTPUT

_VARIABLES: Final = Topic(
    "Vulkan variables",
    why="Each storage class stands for one kind of resource that the application can bind.",
    link=f"{VULKAN_SPEC}#spirvenv-module-validation-standalone",
)

HANDLE_TYPE: Final = _VARIABLES.rule(
    "variable-resource-type",
    "A UniformConstant variable is an image, a sampler, a tensor or an acceleration structure, "
    "or a one-dimensional array of them.",
    vuid="04655",
    fix="Put plain data in a block, and flatten an array of arrays of resources.",
)
BUFFER_TYPE: Final = HANDLE_TYPE.tagged(
    "06807", "A buffer variable is a struct, or a one-dimensional array of structs."
)
PUSH_CONSTANT_TYPE: Final = HANDLE_TYPE.tagged("06808", "A push-constant variable is a struct.")
TILE_IMAGE_TYPE: Final = HANDLE_TYPE.tagged(
    "08724", "A TileImageEXT variable is an image with the dimension TileImageDataEXT."
)
RUNTIME_ARRAY: Final = _VARIABLES.rule(
    "variable-runtime-array",
    "A runtime array is the last member of a buffer block, or an array of "
    "descriptors in a module with the RuntimeDescriptorArray capability.",
    vuid="04680",
    fix="Give the array a length, or move it to the end of a storage buffer.",
)
INVARIANT: Final = _VARIABLES.rule(
    "variable-invariant",
    "Only inputs and outputs are Invariant.",
    vuid="04677",
    fix="Remove the qualifier.",
)
LONG_VECTOR: Final = _VARIABLES.rule(
    "variable-long-vector",
    "A vector of more than four components does not pass from one stage to another.",
    vuid="12297",
    fix="Use an array, or several short vectors.",
)

DESCRIPTOR_HANDLES: Final = opcodes.HANDLES | {Op.TypeAccelerationStructureKHR, Op.TypeTensorARM}
_BUFFERS: Final = (StorageClass.Uniform, StorageClass.StorageBuffer)
_UNRESTRICTED: Final = (StorageClass.Function, StorageClass.Private, StorageClass.Workgroup)
_ALLOW_LONG_VECTORS: Final = (
    *_BUFFERS,
    *_UNRESTRICTED,
    StorageClass.PushConstant,
    StorageClass.ShaderRecordBufferKHR,
)


@checks(*opcodes.VARIABLES)
def vulkan_variable(cx: Context, variable: Instruction) -> None:
    storage = variable.type.storage
    if variable.type.pointee.width and storage in _UNRESTRICTED and not variable.decorations:
        return
    held = pointers.data_type(variable)
    if held is NO_TYPE or storage != variable.operands[0]:
        return
    if mismatch := _type_mismatch(storage, held):
        rule, expected = mismatch
        subject = f"the {storage_name(storage)} variable {variable}"
        cx.report(rule, variable, f"{subject} is {held}, but must be {expected}")
    elif Op.TypeRuntimeArray in held.held_opcodes:
        _check_runtime_array(cx, variable, held)
    if storage not in INPUT_OUTPUT and Decoration.Invariant in cx.module.annotations:
        _check_invariant(cx, variable, held)
    if storage not in _ALLOW_LONG_VECTORS and cx.module.has(Capability.LongVectorEXT):
        _check_long_vectors(cx, variable, held)


def _type_mismatch(storage: int, held: Type) -> tuple[Rule, str] | None:
    """The rule that a variable of this type breaks, and the type that it should have."""
    single = held.element if held.is_array else held
    if storage == StorageClass.UniformConstant and single.opcode not in DESCRIPTOR_HANDLES:
        return (
            HANDLE_TYPE,
            "an image, sampler, tensor or acceleration structure, or a 1D array of them",
        )
    if storage in _BUFFERS and not single.is_struct:
        return BUFFER_TYPE, "a struct or a 1D array of structs"
    if storage == StorageClass.PushConstant and not held.is_struct:
        return PUSH_CONSTANT_TYPE, "a struct"
    if storage == StorageClass.TileImageEXT:
        image = image_of(single)
        if image is None or image.dim != Dim.TileImageDataEXT:
            return TILE_IMAGE_TYPE, "an image with the dimension TileImageDataEXT"
    return None


def _check_runtime_array(cx: Context, variable: Instruction, held: Type) -> None:
    storage = variable.type.storage
    advice = ""
    if held.opcode == Op.TypeRuntimeArray:
        if storage not in _BUFFERS and storage != StorageClass.UniformConstant:
            problem = f"is a runtime array, which {storage_name(storage)} storage cannot hold"
        elif not cx.module.has(Capability.RuntimeDescriptorArray):
            problem = "is a runtime array, which needs the RuntimeDescriptorArray capability"
            advice = "give the array a length, or declare OpCapability RuntimeDescriptorArray"
        else:
            return
    elif not any(member.opcode == Op.TypeRuntimeArray for member in held.members):
        return
    elif storage not in _BUFFERS:
        name = storage_name(storage)
        problem = f"ends in a runtime array, which {name} storage cannot hold"
    elif not held.decoration(Decoration.Block) and not (
        storage == StorageClass.Uniform and held.decoration(Decoration.BufferBlock)
    ):
        problem = f"ends in a runtime array, but {held} is not decorated Block"
    else:
        return
    cx.report(RUNTIME_ARRAY, variable, f"{variable} {problem}", help=advice)


def _check_invariant(cx: Context, variable: Instruction, held: Type) -> None:
    decorations = [*variable.decorations, *(held.decorations if held.is_struct else ())]
    if mark := next(
        (decoration for decoration in decorations if decoration.kind == Decoration.Invariant), None
    ):
        what = f"the {storage_name(variable.type.storage)} variable {variable}"
        what = what if mark.target is variable else f"a member of {what}"
        message = f"{what} is Invariant, but only inputs and outputs can be"
        cx.report(INVARIANT, variable, message, related=applied_here(mark))


def _check_long_vectors(cx: Context, variable: Instruction, held: Type) -> None:
    if held in cx.module.fact(_with_long_vectors):
        storage = storage_name(variable.type.storage)
        message = f"the {storage} variable {variable} cannot hold a vector of over 4 components"
        cx.report(LONG_VECTOR, variable, message)


def _with_long_vectors(module: Module) -> dict[Type, Type]:
    return types_leading_to(module, [t for t in module.types if t.is_vector and t.count > 4])
