"""Weighted sampling and block matching: SPV_QCOM_image_processing and its second part."""

from typing import Final, NamedTuple

from spvguard.analysis import images
from spvguard.analysis.pointers import root_of
from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_decoration
from spvguard.engine.rule import Rule, Topic, extension_link
from spvguard.engine.wording import applied_here, defined_here
from spvguard.model.diagnostic import WARNING
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Decoration, Dim, Op
from spvguard.spirv.instruction import Annotation, Instruction
from spvguard.spirv.module import Module

_PROCESSING: Final = Topic(
    "image processing",
    why="These textures have descriptors of their own kind, which other instructions misread.",
    link=extension_link("SPV_QCOM_image_processing"),
    fix="Declare a separate 2D texture for each use in image processing, and use it for no other.",
)

WEIGHTS_UNMARKED: Final = _PROCESSING.rule(
    "image-processing-decoration",
    "Weights are loaded from a variable that is decorated with WeightTextureQCOM.",
    vuid="06981",
)
BLOCKS_UNMARKED: Final = WEIGHTS_UNMARKED.tagged(
    "06984", "Matched blocks come from variables that are decorated with BlockMatchTextureQCOM."
)
SEARCH_UNMARKED: Final = WEIGHTS_UNMARKED.tagged(
    "09221",
    "The textures of a window or gather match are decorated with BlockMatchTextureQCOM, and the "
    "samplers of a window match with BlockMatchSamplerQCOM.",
)
# A warning, because GLSL also takes the weights of a separable filter as a sampler1DArray.
WEIGHTS_TYPE: Final = _PROCESSING.rule(
    "image-weights-type",
    "In Vulkan, weights are in a layered 2D colour image with one sample.",
    vuid="06980",
    severity=WARNING,
)
BLOCKS_TYPE: Final = _PROCESSING.rule(
    "image-block-type",
    "In Vulkan, matched blocks are in 2D colour images with one layer and one sample.",
    vuid="06983",
)
SEARCH_TYPE: Final = BLOCKS_TYPE.tagged("09220")
ORDINARY_USE: Final = _PROCESSING.rule(
    "image-processing-only",
    "A texture or sampler that is decorated for image processing serves no other instruction.",
)


class _Demand(NamedTuple):
    positions: tuple[int, ...]
    texture: int
    unmarked: Rule
    arrayed: int
    mistyped: Rule


_WINDOWS: Final = opcodes.named("ImageBlockMatchWindowSSDQCOM ImageBlockMatchWindowSADQCOM")
_SEARCHES: Final = _WINDOWS | opcodes.named(
    "ImageBlockMatchGatherSSDQCOM ImageBlockMatchGatherSADQCOM"
)
_BLOCKS: Final = _Demand((0, 2), Decoration.BlockMatchTextureQCOM, BLOCKS_UNMARKED, 0, BLOCKS_TYPE)
_DEMANDS: Final[dict[int, _Demand]] = {
    Op.ImageSampleWeightedQCOM: _Demand(
        (2,), Decoration.WeightTextureQCOM, WEIGHTS_UNMARKED, 1, WEIGHTS_TYPE
    ),
    Op.ImageBlockMatchSSDQCOM: _BLOCKS,
    Op.ImageBlockMatchSADQCOM: _BLOCKS,
    **dict.fromkeys(_SEARCHES, _BLOCKS._replace(unmarked=SEARCH_UNMARKED, mistyped=SEARCH_TYPE)),
}
_MARKS: Final = (
    Decoration.WeightTextureQCOM,
    Decoration.BlockMatchTextureQCOM,
    Decoration.BlockMatchSamplerQCOM,
)
_ORDINARY: Final = images.ACCESSES | opcodes.named(
    "Image ImageQueryFormat ImageQueryOrder ImageQuerySizeLod ImageQuerySize ImageQueryLod "
    "ImageQueryLevels ImageQuerySamples ImageSampleFootprintNV"
)


@checks(*_DEMANDS)
def processed_images(cx: Context, inst: Instruction) -> None:
    demand = _DEMANDS[inst.opcode]
    for operand in dict.fromkeys([inst.operands[position] for position in demand.positions]):
        texture, sampler = _parts(operand)
        is_marked = _expect_mark(cx, demand.unmarked, inst, operand, texture, demand.texture)
        if is_marked and inst.opcode in _WINDOWS:
            mark = Decoration.BlockMatchSamplerQCOM
            _expect_mark(cx, demand.unmarked, inst, operand, sampler, mark)
        if cx.vulkan:
            _check_type(cx, inst, operand, demand)


def _parts(sampled_image: Instruction) -> list[Instruction]:
    """The values that bring the texture and the sampler."""
    is_joined = sampled_image.opcode == Op.SampledImage
    return sampled_image.operands if is_joined else [sampled_image] * 2


def _variable(module: Module, value: Instruction) -> Instruction | None:
    return root_of(module, value.operands[0]) if value.opcode == Op.Load else None


def _expect_mark(
    cx: Context, rule: Rule, inst: Instruction, operand: Instruction, part: Instruction, mark: int
) -> bool:
    variable = _variable(cx.module, part)
    if variable and variable.decoration(mark):
        return True
    found = f"{variable} lacks it" if variable else f"{part} comes from {part.opname}"
    name = grammar.name_of("Decoration", mark)
    message = f"{inst.opname} needs a load from a variable decorated with {name}, but {found}"
    related = defined_here(*dict.fromkeys([operand, part]))
    cx.report(rule, inst, message, related=related)
    return False


def _check_type(cx: Context, inst: Instruction, operand: Instruction, demand: _Demand) -> None:
    image = images.image_of(operand.type)
    if image is None or (
        (image.dim, image.arrayed, image.multisampled) != (Dim.Dim2D, demand.arrayed, 0)
        or image.depth == 1
    ):
        kind = "layered 2D" if demand.arrayed else "2D"
        message = f"{operand} is {operand.type}, but {inst.opname} needs a {kind} colour image"
        cx.report(demand.mistyped, inst, message)


@checks_decoration(*_MARKS)
def ordinary_uses(cx: Context, mark: Annotation) -> None:
    for inst in cx.module.fact(_ordinary_uses).get(mark, ()):
        message = f"{inst.opname} uses {mark.target}, which {mark} reserves for image processing"
        cx.report(ORDINARY_USE, inst, message, related=applied_here(mark))


def _ordinary_uses(module: Module) -> dict[Annotation, list[Instruction]]:
    """Each use under one of the marks that forbid it."""
    uses: dict[Annotation, list[Instruction]] = {}
    for inst in module.all(*_ORDINARY):
        variables = [_variable(module, part) for part in _parts(inst.operands[0])]
        marks = [m for v in variables if v for m in v.decorations if m.kind in _MARKS]
        if marks:
            uses.setdefault(marks[0], []).append(inst)
    return uses
