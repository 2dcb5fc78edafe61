"""8- and 16-bit values in buffers, push constants, workgroup blocks and stage interfaces."""

from typing import Final, NamedTuple

from spvguard.analysis.pointers import data_type, root_of
from spvguard.analysis.types.layout import SCALAR, extent
from spvguard.engine.registry import checks_device
from spvguard.engine.rule import Rule
from spvguard.engine.wording import storage_name
from spvguard.rules.device.needs import FEATURES, Needs
from spvguard.spirv.enums import Decoration, Op, StorageClass
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module
from spvguard.spirv.storage_classes import INPUT_OUTPUT

STORAGE_8: Final = FEATURES.rule(
    "device-8-bit-storage",
    "8-bit integers in a block need the feature for that kind of block.",
    "06328",
)
STORAGE_16: Final = FEATURES.rule(
    "device-16-bit-storage",
    "16-bit numbers in a block, an input or an output need the feature for that kind of storage.",
    "11161",
)
INTERFACE_16: Final = STORAGE_16.tagged("11162")

_UNTYPED: Final = "shaderUntypedPointers"


class _Memory(NamedTuple):
    rule_8: Rule
    feature_8: str
    rule_16: Rule
    feature_16: str


_BUFFER: Final = _Memory(
    STORAGE_8, "storageBuffer8BitAccess", STORAGE_16, "storageBuffer16BitAccess"
)
_MEMORIES: Final = {
    StorageClass.StorageBuffer: _BUFFER,
    StorageClass.ShaderRecordBufferKHR: _BUFFER,
    StorageClass.PhysicalStorageBuffer: _BUFFER,
    StorageClass.Uniform: _Memory(
        STORAGE_8.tagged("06329"),
        "uniformAndStorageBuffer8BitAccess",
        STORAGE_16.tagged("06332"),
        "uniformAndStorageBuffer16BitAccess",
    ),
    StorageClass.PushConstant: _Memory(
        STORAGE_8.tagged("06330"),
        "storagePushConstant8",
        STORAGE_16.tagged("06333"),
        "storagePushConstant16",
    ),
    StorageClass.Workgroup: _Memory(
        STORAGE_8.tagged("10756"),
        "workgroupMemoryExplicitLayout8BitAccess",
        STORAGE_16.tagged("10757"),
        "workgroupMemoryExplicitLayout16BitAccess",
    ),
}


@checks_device()
def small_storage(needs: Needs, module: Module) -> None:
    if not any(inst.literal(0) in (8, 16) for inst in module.all(Op.TypeInt, Op.TypeFloat)):
        return
    holders = [
        (variable, data_type(variable), variable.type.storage) for variable in module.globals
    ]
    for type in module.types:
        if type.storage == StorageClass.PhysicalStorageBuffer:
            holders.append((type, type.pointee, type.storage))
    units = _access_units(needs)
    for inst, held, storage in holders:
        if inst in module.broken:
            continue
        for width in sorted(_small_widths(held)):
            what = f"{width}-bit data in {inst}, which is in {storage_name(storage)} storage,"
            memory = _memory_of(held, storage)
            if memory and width == 8:
                wider = {4: _UNTYPED, 2: f"{_UNTYPED}+{memory.feature_16}"}
                unless = wider.get(units.get(memory, 4), "")
                needs.any_of(memory.rule_8, inst, what, memory.feature_8, unless=unless)
            elif memory:
                unless = memory.feature_8 + ("" if memory in units else f" {_UNTYPED}")
                needs.any_of(memory.rule_16, inst, what, memory.feature_16, unless=unless)
            elif width == 16 and storage in INPUT_OUTPUT:
                needs.any_of(INTERFACE_16, inst, what, "storageInputOutput16")


def _small_widths(type: Type) -> set[int]:
    return {s.width for s in type.held_scalars if s.width == 16 or (s.width == 8 and s.is_int)}


def _memory_of(held: Type, storage: int) -> _Memory | None:
    block = held.without_arrays
    if storage == StorageClass.Uniform and block.decoration(Decoration.BufferBlock):
        return _BUFFER
    if storage == StorageClass.Workgroup and not block.decoration(Decoration.Block):
        return None
    return _MEMORIES.get(storage)


def _access_units(needs: Needs) -> dict[_Memory, int]:
    """For memory that is not always accessed in multiples of 4 bytes: the unit, 1 or 2."""
    module = needs.module
    units: dict[_Memory, int] = {}
    for inst in module.all(Op.Load, Op.Store):
        pointer = inst.ref(0)
        moved = inst.type if inst.opcode == Op.Load else inst.ref(1).type
        if pointer.type.storage in _MEMORIES and _small_widths(moved):
            memory = _memory_of(data_type(root_of(module, pointer)), pointer.type.storage)
            size = extent(module, moved, SCALAR)
            if memory and size % 4:
                units[memory] = min(units.get(memory, 4), 1 if size % 2 else 2)
    return units
