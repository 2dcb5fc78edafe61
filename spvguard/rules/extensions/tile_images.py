"""Reading the attachments of the current tile: SPV_EXT_shader_tile_image."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.signatures import FLOAT32, INT32, NUMBERS, Signature
from spvguard.rules.core.images import texels
from spvguard.rules.core.images.texels import ARGUMENT, RESULT_TYPE
from spvguard.spirv import stages
from spvguard.spirv.enums import Dim, Op
from spvguard.spirv.instruction import Instruction

_SIGNATURES: Final[dict[int, Signature]] = {
    Op.ColorAttachmentReadEXT: Signature(NUMBERS, texels.IMAGE, INT32),
    Op.DepthAttachmentReadEXT: Signature(FLOAT32, INT32),
    Op.StencilAttachmentReadEXT: Signature(INT32, INT32),
}


@checks(*_SIGNATURES)
def attachment_read(cx: Context, inst: Instruction) -> None:
    cx.require_stage(texels.STAGE, inst, stages.FRAGMENT)
    is_valid = _SIGNATURES[inst.opcode].check(cx, inst, RESULT_TYPE, ARGUMENT)
    if is_valid and inst.opcode == Op.ColorAttachmentReadEXT:
        image = texels.image_operand(cx, inst, texels.IMAGE)
        if image and texels.expect_dim(cx, inst, image, [Dim.TileImageDataEXT]):
            texels.expect_sampled_type(cx, inst, image, inst.type)
