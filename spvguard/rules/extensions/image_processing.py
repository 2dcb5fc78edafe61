"""Weighted sampling and block matching: SPV_QCOM_image_processing and image_processing2."""

from typing import Final, NamedTuple

from spvguard.analysis.pointers import root_of
from spvguard.analysis.types import images
from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_decoration
from spvguard.engine.rule import Rule, Topic, extension_link
from spvguard.engine.wording import applied_here, defined_here
from spvguard.model.diagnostic import WARNING
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Decoration, Dim, Op
from spvguard.spirv.instruction import Annotation, Instruction, Refs
from spvguard.spirv.module import Module

_PROCESSING: Final = Topic(
    "image processing",
    why="These textures have special descriptor types, which other instructions would misread.",
    link=extension_link("SPV_QCOM_image_processing"),
    fix="Declare a separate 2D texture for each image processing use, and use it only for that.",
)

WEIGHTS_UNDECORATED: Final = _PROCESSING.rule(
    "image-processing-decoration",
    "Weights are loaded from a variable that is decorated with WeightTextureQCOM.",
    vuid="06981",
)
BLOCKS_UNDECORATED: Final = WEIGHTS_UNDECORATED.tagged(
    "06984", "Matched blocks come from variables that are decorated with BlockMatchTextureQCOM."
)
SEARCH_UNDECORATED: Final = WEIGHTS_UNDECORATED.tagged(
    "09221",
    "The textures of a window or gather match are decorated with BlockMatchTextureQCOM, and the "
    "samplers of a window match with BlockMatchSamplerQCOM.",
)
# A warning, because GLSL also takes the weights of a separable filter as a sampler1DArray.
WEIGHTS_TYPE: Final = _PROCESSING.rule(
    "image-weights-type",
    "In Vulkan, a weight image is a 2D array image that is neither depth nor multisampled.",
    vuid="06980",
    severity=WARNING,
)
BLOCKS_TYPE: Final = _PROCESSING.rule(
    "image-block-type",
    "In Vulkan, block matching uses 2D images that are not arrayed, depth or multisampled.",
    vuid="06983",
)
SEARCH_TYPE: Final = BLOCKS_TYPE.tagged("09220")
ORDINARY_USE: Final = _PROCESSING.rule(
    "image-processing-only",
    "Other instructions do not use a texture or sampler that is decorated for image processing.",
)


class _TextureOperands(NamedTuple):
    """The special textures of an instruction, and what each of them must be."""

    positions: tuple[int, ...]
    decoration: int
    decoration_rule: Rule
    arrayed: int
    type_rule: Rule


_WINDOWS: Final = opcodes.named("ImageBlockMatchWindowSSDQCOM ImageBlockMatchWindowSADQCOM")
_SEARCHES: Final = _WINDOWS | opcodes.named(
    "ImageBlockMatchGatherSSDQCOM ImageBlockMatchGatherSADQCOM"
)
_BLOCKS: Final = _TextureOperands(
    (0, 2), Decoration.BlockMatchTextureQCOM, BLOCKS_UNDECORATED, 0, BLOCKS_TYPE
)
_TEXTURE_OPERANDS: Final[dict[int, _TextureOperands]] = {
    Op.ImageSampleWeightedQCOM: _TextureOperands(
        (2,), Decoration.WeightTextureQCOM, WEIGHTS_UNDECORATED, 1, WEIGHTS_TYPE
    ),
    Op.ImageBlockMatchSSDQCOM: _BLOCKS,
    Op.ImageBlockMatchSADQCOM: _BLOCKS,
    **dict.fromkeys(
        _SEARCHES, _BLOCKS._replace(decoration_rule=SEARCH_UNDECORATED, type_rule=SEARCH_TYPE)
    ),
}
_DECORATIONS: Final = (
    Decoration.WeightTextureQCOM,
    Decoration.BlockMatchTextureQCOM,
    Decoration.BlockMatchSamplerQCOM,
)
_ORDINARY: Final = images.ACCESSES | opcodes.named(
    "Image ImageQueryFormat ImageQueryOrder ImageQuerySizeLod ImageQuerySize ImageQueryLod "
    "ImageQueryLevels ImageQuerySamples ImageSampleFootprintNV"
)


@checks(*_TEXTURE_OPERANDS)
def processed_images(cx: Context, inst: Instruction) -> None:
    expected = _TEXTURE_OPERANDS[inst.opcode]
    rule = expected.decoration_rule
    for operand in dict.fromkeys([inst.ref(position) for position in expected.positions]):
        texture, sampler = _texture_and_sampler(operand)
        is_decorated = _expect_decoration(cx, rule, inst, operand, texture, expected.decoration)
        if is_decorated and inst.opcode in _WINDOWS:
            _expect_decoration(cx, rule, inst, operand, sampler, Decoration.BlockMatchSamplerQCOM)
        if cx.vulkan:
            _check_type(cx, inst, operand, expected)


def _texture_and_sampler(sampled_image: Instruction) -> Refs:
    """The operand's texture and sampler; a combined image sampler is both."""
    return sampled_image.ids(2) if sampled_image.opcode == Op.SampledImage else (sampled_image,) * 2


def _loaded_variable(module: Module, value: Instruction) -> Instruction | None:
    return root_of(module, value.ref(0)) if value.opcode == Op.Load else None


def _expect_decoration(
    cx: Context, rule: Rule, inst: Instruction, operand: Instruction, part: Instruction, kind: int
) -> bool:
    variable = _loaded_variable(cx.module, part)
    if variable and variable.decoration(kind):
        return True
    found = f"{variable} is not decorated" if variable else f"{part} comes from {part.opname}"
    name = grammar.name_of("Decoration", kind)
    message = f"{inst.opname} needs a load from a variable decorated with {name}, but {found}"
    related = defined_here(*dict.fromkeys([operand, part]))
    cx.report(rule, inst, message, related=related)
    return False


def _check_type(
    cx: Context, inst: Instruction, operand: Instruction, expected: _TextureOperands
) -> None:
    image = images.image_of(operand.type)
    if image is None or (
        (image.dim, image.arrayed, image.multisampled) != (Dim.Dim2D, expected.arrayed, 0)
        or image.depth == 1
    ):
        kind = "2D array" if expected.arrayed else "2D"
        needed = f"a {kind} image that is neither depth nor multisampled"
        message = f"{operand} is {operand.type}, but {inst.opname} needs {needed}"
        cx.report(expected.type_rule, inst, message)


@checks_decoration(*_DECORATIONS)
def ordinary_uses(cx: Context, annotation: Annotation) -> None:
    for inst in cx.module.fact(_ordinary_uses).get(annotation, ()):
        reserved = f"{annotation} reserves for image processing"
        message = f"{inst.opname} uses {annotation.target}, which {reserved}"
        cx.report(ORDINARY_USE, inst, message, related=applied_here(annotation))


def _ordinary_uses(module: Module) -> dict[Annotation, list[Instruction]]:
    """The ordinary image instructions on reserved variables, by the reserving decoration."""
    uses: dict[Annotation, list[Instruction]] = {}
    for inst in module.all(*_ORDINARY):
        variables = [_loaded_variable(module, part) for part in _texture_and_sampler(inst.ref(0))]
        reserving = [d for v in variables if v for d in v.decorations if d.kind in _DECORATIONS]
        if reserving:
            uses.setdefault(reserving[0], []).append(inst)
    return uses
