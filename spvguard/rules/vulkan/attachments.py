"""The variables through which a fragment shader reads attachments."""

from typing import Final

from spvguard.analysis.pointers import used_globals
from spvguard.analysis.types import images
from spvguard.analysis.types.arrays import lengths_of
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_capability, checks_decoration
from spvguard.engine.rule import VULKAN_SPEC, Topic
from spvguard.engine.wording import applied_here, defined_here, storage_name
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Decoration, Dim, Op, StorageClass
from spvguard.spirv.instruction import Annotation, Instruction
from spvguard.spirv.module import EntryPoint, Module

_ATTACHMENTS: Final = Topic(
    "attachments",
    why="Only the index or location ties such a variable to an attachment of the render pass.",
    link=f"{VULKAN_SPEC}#interfaces-inputattachment",
)

INDEX_STORAGE: Final = _ATTACHMENTS.rule(
    "attachment-index-storage",
    "InputAttachmentIndex decorates only UniformConstant variables.",
    vuid="06678",
)
INDEX_MISSING: Final = _ATTACHMENTS.rule(
    "attachment-index-missing",
    "An array of subpass inputs has an InputAttachmentIndex.",
    vuid="09644",
    fix="Add layout(input_attachment_index = N) or [[vk::input_attachment_index(N)]].",
)
TILE_LOCATION: Final = _ATTACHMENTS.rule(
    "attachment-tile-location",
    "The tile images of an entry point have Locations that do not overlap. An array takes one "
    "location for each element.",
    vuid="08723",
    fix="Give each tile image the location of the colour attachment that it reads.",
)


@checks_decoration(Decoration.InputAttachmentIndex)
def index_storage(cx: Context, index: Annotation) -> None:
    variable = index.target
    storage = variable.type.storage
    if variable.opcode in opcodes.VARIABLES and storage not in (-1, StorageClass.UniformConstant):
        name = storage_name(storage)
        message = f"the {name} variable {variable} cannot have an InputAttachmentIndex"
        cx.report(INDEX_STORAGE, variable, message, related=applied_here(index))


@checks_capability(Capability.InputAttachment)
def missing_indices(cx: Context, module: Module) -> None:
    for variable in module.globals:
        array = variable.type.pointee
        image = images.image_of(array.element) if array.opcode == Op.TypeArray else None
        is_input_array = image is not None and image.dim == Dim.SubpassData
        if is_input_array and not variable.decoration(Decoration.InputAttachmentIndex):
            message = f"{variable} is an array of subpass inputs without an InputAttachmentIndex"
            cx.report(INDEX_MISSING, variable, message)


@checks_capability(Capability.TileImageColorReadAccessEXT)
def tile_locations(cx: Context, module: Module) -> None:
    for entry in module.entry_points:
        _check_tile_locations(cx, entry)


def _check_tile_locations(cx: Context, entry: EntryPoint) -> None:
    placed: list[tuple[int, int, Instruction]] = []
    # Before SPIR-V 1.4, an entry point lists only its inputs and outputs.
    for variable in dict.fromkeys([*entry.interface, *used_globals(cx.module, entry)]):
        if variable.type.storage != StorageClass.TileImageEXT or variable in cx.broken:
            continue
        if location := variable.decoration(Decoration.Location):
            placed.append((location.value, variable.index, variable))
        else:
            message = f"the tile image {variable} has no Location"
            cx.report(TILE_LOCATION, variable, message, entry=entry)
    next_free, holder = 0, entry.inst
    for first, _, variable in sorted(placed):
        if first < next_free:
            message = f"the tile images {holder} and {variable} both use Location {first}"
            cx.report(TILE_LOCATION, variable, message, related=defined_here(holder), entry=entry)
        end = first + lengths_of(cx.module, variable.type.pointee).total
        if end > next_free:
            next_free, holder = end, variable
