"""Finds the uses of capabilities that the specification states in prose, not in its grammar."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial
from typing import Final, NamedTuple

from spvguard.analysis.interface.builtins import accesses_of, declared_builtins
from spvguard.analysis.interface.descriptor_arrays import NON_UNIFORM, dynamic_indexing
from spvguard.analysis.pointers import data_type
from spvguard.analysis.types.images import FOR_STORAGE, READS, Image, image_of
from spvguard.spirv import opcodes, stages
from spvguard.spirv.enums import (
    BuiltIn,
    Capability,
    Decoration,
    Dim,
    ImageFormat,
    Op,
    Scope,
    StorageClass,
)
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module
from spvguard.spirv.storage_classes import INPUT_OUTPUT


class Use(NamedTuple):
    inst: Instruction
    #: The subject of a sentence, such as "reading the built-in PrimitiveId".
    what: str
    #: The built-in, if this reads one in a fragment shader.
    built_in_input: int | None = None
    is_debug_info: bool = False


_BUFFERS: Final = (
    StorageClass.StorageBuffer,
    StorageClass.PhysicalStorageBuffer,
    StorageClass.Uniform,
)
_DOT_PRODUCTS: Final = opcodes.named("SDot UDot SUDot SDotAccSat UDotAccSat SUDotAccSat")
#: A storage capability allows these on 8- and 16-bit values.
_MOVES: Final = opcodes.named("Load Store CopyObject FConvert SConvert UConvert")


def built_in_access(
    module: Module,
    kind: int,
    decoration: Instruction | None = None,
    models: Collection[int] | None = None,
) -> Use | None:
    """The first access to a built-in, optionally for one decoration or in certain stages."""
    for entry in module.entry_points:
        if models and entry.model not in models:
            continue
        for builtin in declared_builtins(module, entry):
            if builtin.kind == kind and decoration in (None, builtin.annotation.inst):
                for access in accesses_of(module, entry, builtin):
                    verb = "writing" if access.writes else "reading"
                    is_input = entry.model in stages.FRAGMENT and not access.writes
                    what = f"{verb} the built-in {builtin.name}"
                    return Use(access.inst, what, kind if is_input else None)
    return None


def _number(opcode: int, width: int, module: Module) -> Use | None:
    # A float type with a second operand has another encoding, such as bfloat16.
    types = [
        inst
        for inst in module.all(opcode)
        if inst.literal(0) == width and (opcode == Op.TypeInt or len(inst.operands) == 1)
    ]
    if not types:
        return None
    numbers = f"{width}-bit {'integers' if opcode == Op.TypeInt else 'floats'}"
    code = [
        inst
        for function in module.functions
        for inst in function.instructions
        if inst.block and not (inst in module.broken or inst.is_non_semantic)
        if any(operand.type.component in types for operand in (inst, *inst.refs))
    ]
    computing = [inst for inst in code if width > 16 or inst.opcode not in _MOVES]
    for inst in computing + code:
        return Use(inst, f"using {numbers}")
    users = [user for type in types for value in module.values_of(type) for user in value.users]
    is_in_other_type = any(isinstance(user, Type) for type in types for user in type.users)
    if users and not is_in_other_type and all(user.is_non_semantic for user in users):
        return Use(users[0], f"using {numbers} in the debug information", is_debug_info=True)
    return Use(types[0], f"declaring a type for {numbers}")


def _small_data(width: int, classes: Collection[int], place: str, module: Module) -> Use | None:
    holders = [
        (variable, data_type(variable), variable.type.storage) for variable in module.globals
    ]
    holders += [(type, type.pointee, type.storage) for type in module.types if type.is_pointer]
    for inst, held, storage in holders:
        is_small = any(scalar.width == width for scalar in held.held_scalars)
        if is_small and storage in classes and inst not in module.broken:
            return Use(inst, f"{width}-bit data in {place} {inst}")
    return None


def _atomic(is_float: bool, width: int, module: Module) -> Use | None:
    for inst in module.instructions:
        if inst.opname.startswith("OpAtomic") and inst not in module.broken:
            type = inst.refs[-1].type if inst.opcode == Op.AtomicStore else inst.type
            if type.width == width and type.is_float == is_float:
                return Use(inst, f"{inst.opname} on {type}")
    return None


def _image(noun: str, matches: Callable[[Image], object], module: Module) -> Use | None:
    holders = [(variable, data_type(variable).without_arrays) for variable in module.globals]
    for inst, type in holders + [(type, type) for type in module.types]:
        image = None if inst in module.broken else image_of(type)
        if image and matches(image):
            return Use(inst, f"the {noun} {inst}")
    return None


def _formatless(verb: str, wanted: Collection[int], module: Module) -> Use | None:
    for inst in module.all(*wanted):
        image = image_of(inst.ref(0).type)
        if image and image.format == ImageFormat.Unknown and image.dim != Dim.SubpassData:
            return Use(inst, f"{verb} a storage image that has no format")
    return None


def _dynamic_index(capability: int, module: Module) -> Use | None:
    for indexing in module.fact(dynamic_indexing):
        if indexing.capability == capability:
            return Use(indexing.chain, f"indexing {indexing.variable} with a run-time value")
    return None


def _non_uniform_index(dynamic_capability: int, module: Module) -> Use | None:
    for indexing in module.fact(dynamic_indexing):
        marked = (indexing.selector, indexing.chain, *indexing.chain.users)
        if indexing.capability == dynamic_capability and any(
            inst.decoration(Decoration.NonUniform) for inst in marked
        ):
            return Use(indexing.chain, f"indexing {indexing.variable} with a non-uniform value")
    return None


def _runtime_descriptor_array(module: Module) -> Use | None:
    for variable in module.globals:
        is_unsized = data_type(variable).opcode == Op.TypeRuntimeArray
        if is_unsized and variable.decoration(Decoration.Binding) and variable not in module.broken:
            return Use(variable, f"the unsized array of descriptors {variable}")
    return None


def _variable_pointer(module: Module) -> Use | None:
    for inst in module.all(Op.Select, Op.Phi, Op.FunctionCall, Op.PtrAccessChain):
        if inst.type.storage in (StorageClass.StorageBuffer, StorageClass.Workgroup):
            return Use(inst, f"choosing a pointer at run time with {inst.opname}")
    return None


def _device_scope(module: Module) -> Use | None:
    for inst in module.instructions:
        for spec, operand in zip(inst.spec.operands, inst.refs, strict=False):
            if (
                spec.kind.name == "IdScope"
                and operand.value == Scope.Device
                and inst not in module.broken
            ):
                return Use(inst, f"{inst.opname} with Device scope")
    return None


def _dot_product(module: Module) -> Use | None:
    return next((Use(inst, inst.opname) for inst in module.all(*_DOT_PRODUCTS)), None)


def _is_cube_array(image: Image) -> object:
    return image.dim == Dim.Cube and image.arrayed


def _is_multisampled_storage(image: Image) -> object:
    return image.multisampled and image.sampled == FOR_STORAGE and image.dim != Dim.SubpassData


FINDERS: Final[dict[int, Callable[[Module], Use | None]]] = {
    Capability.Int8: partial(_number, Op.TypeInt, 8),
    Capability.Int16: partial(_number, Op.TypeInt, 16),
    Capability.Int64: partial(_number, Op.TypeInt, 64),
    Capability.Float16: partial(_number, Op.TypeFloat, 16),
    Capability.Float64: partial(_number, Op.TypeFloat, 64),
    Capability.StorageBuffer8BitAccess: partial(_small_data, 8, _BUFFERS, "the buffer"),
    Capability.StorageBuffer16BitAccess: partial(_small_data, 16, _BUFFERS, "the buffer"),
    Capability.UniformAndStorageBuffer8BitAccess: partial(_small_data, 8, _BUFFERS, "the buffer"),
    Capability.UniformAndStorageBuffer16BitAccess: partial(_small_data, 16, _BUFFERS, "the buffer"),
    **{
        capability: partial(_small_data, width, [StorageClass.PushConstant], "the push constants")
        for capability, width in (
            (Capability.StoragePushConstant8, 8),
            (Capability.StoragePushConstant16, 16),
        )
    },
    Capability.StorageInputOutput16: partial(_small_data, 16, INPUT_OUTPUT, "the stage variable"),
    Capability.Int64Atomics: partial(_atomic, False, 64),
    **{
        getattr(Capability, f"AtomicFloat{width}{operation}EXT"): partial(_atomic, True, width)
        for width in (16, 32, 64)
        for operation in ("Add", "MinMax")
    },
    Capability.ImageCubeArray: partial(_image, "cube array", _is_cube_array),
    Capability.SampledCubeArray: partial(_image, "cube array", _is_cube_array),
    Capability.StorageImageMultisample: partial(
        _image, "multisampled storage image", _is_multisampled_storage
    ),
    Capability.ImageMSArray: partial(
        _image, "multisampled image array", lambda image: image.multisampled and image.arrayed
    ),
    Capability.StorageImageReadWithoutFormat: partial(_formatless, "reading", READS),
    Capability.StorageImageWriteWithoutFormat: partial(_formatless, "writing", [Op.ImageWrite]),
    Capability.TessellationPointSize: partial(
        built_in_access, kind=BuiltIn.PointSize, models=stages.TESSELLATION
    ),
    Capability.GeometryPointSize: partial(
        built_in_access, kind=BuiltIn.PointSize, models=stages.GEOMETRY
    ),
    **{dynamic: partial(_dynamic_index, dynamic) for dynamic in NON_UNIFORM},
    **{
        non_uniform: partial(_non_uniform_index, dynamic)
        for dynamic, non_uniform in NON_UNIFORM.items()
    },
    Capability.RuntimeDescriptorArray: _runtime_descriptor_array,
    Capability.VariablePointers: _variable_pointer,
    Capability.VariablePointersStorageBuffer: _variable_pointer,
    Capability.VulkanMemoryModelDeviceScope: _device_scope,
    Capability.DotProductInputAll: _dot_product,
    Capability.DotProductInput4x8Bit: _dot_product,
    Capability.DotProductInput4x8BitPacked: _dot_product,
}
