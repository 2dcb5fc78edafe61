"""SPV_QCOM_tile_shading: variables in TileAttachmentQCOM storage."""

from typing import Final

from spvguard.analysis import pointers
from spvguard.analysis.types.images import FOR_SAMPLING, FOR_STORAGE, image_of
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_storage
from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.wording import defined_here
from spvguard.rules.shared.remedies import declare
from spvguard.spirv.enums import Capability, Decoration, Dim, Op, StorageClass
from spvguard.spirv.instruction import Instruction

_TILES: Final = Topic(
    "tile attachments",
    why="A tile attachment is the part of a bound image that is currently in tile memory.",
    link=extension_link("SPV_QCOM_tile_shading"),
)

DIM: Final = _TILES.rule("tile-attachment", "A tile attachment is a 2D image.", vuid="10693")
CAPABILITY: Final = DIM.tagged("10689", "A tile attachment needs the TileShadingQCOM capability.")
SAMPLED: Final = DIM.tagged("10694", "A tile attachment is a sampled or a storage image.")
BINDING: Final = DIM.tagged("10695", "A tile attachment has a descriptor set and a binding.")
COMPONENT: Final = DIM.tagged("10696", "A tile attachment has no Component decoration.")
QUERY: Final = DIM.tagged("10697", "A tile attachment is not used in an image query.")


@checks_storage(StorageClass.TileAttachmentQCOM)
def tile_attachment(cx: Context, variable: Instruction) -> None:
    subject = f"the tile attachment {variable}"
    if not cx.module.has(Capability.TileShadingQCOM):
        message = f"{subject} needs the TileShadingQCOM capability"
        cx.report(CAPABILITY, variable, message, declare(Capability.TileShadingQCOM))
    image = image_of(pointers.data_type(variable).without_arrays)
    if image is not None and image.dim != Dim.Dim2D:
        cx.report(DIM, variable, f"{subject} has the dimension {image.dim_name}, but must be 2D")
    if image is not None and image.sampled not in (FOR_SAMPLING, FOR_STORAGE):
        cx.report(SAMPLED, variable, f"{subject} has Sampled {image.sampled}, but needs 1 or 2")
    if not all(map(variable.decoration, (Decoration.DescriptorSet, Decoration.Binding))):
        cx.report(BINDING, variable, f"{subject} needs both a DescriptorSet and a Binding")
    if variable.decoration(Decoration.Component):
        cx.report(COMPONENT, variable, f"{subject} cannot have a Component")
    uses = [
        user for pointer in pointers.derived_from(cx.module, variable) for user in pointer.users
    ]
    images = [use for use in uses if use.opcode == Op.Load]
    images += [user for image in images for user in image.users if user.opcode == Op.Image]
    for user in [user for image in images for user in image.users]:
        if user.opname.startswith("OpImageQuery"):
            message = f"{user.opname} cannot be used on {subject}"
            cx.report(QUERY, user, message, related=defined_here(variable))
