"""What all image instructions share: an image of the right kind, a coordinate and a texel."""

from collections.abc import Collection
from typing import Final

from spvguard.analysis.types import images
from spvguard.analysis.types.images import Image
from spvguard.engine.context import Context
from spvguard.engine.rule import SPIRV_SPEC, Rule, Topic
from spvguard.engine.signatures import (
    FLOATS,
    INTS,
    NUMBERS,
    Shape,
    bits,
    expect_operand,
    expect_result,
    of_opcode,
)
from spvguard.engine.wording import Note, any_of, defined_here
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction, Type

IMAGES: Final = Topic(
    "images",
    why="The driver programs the texture unit from these types and operands without checking them.",
    link=f"{SPIRV_SPEC}#_image_instructions",
)

RESULT_TYPE: Final = IMAGES.rule(
    "image-result", "An image instruction must have the result type that its operation returns."
)
ARGUMENT: Final = IMAGES.rule(
    "image-argument",
    "Each operand of an image instruction must be of the right kind: an image, a sampled image, a "
    "sampler or a number.",
)
COORDINATE: Final = IMAGES.rule(
    "image-coordinate",
    "A coordinate must have the numeric type that the instruction takes. It needs one component "
    "for each dimension of the image, plus one for an array layer and one for a projection.",
)
TEXEL: Final = IMAGES.rule(
    "image-texel", "The components of a texel must have the image's sampled type."
)
UNSUITABLE: Final = IMAGES.rule(
    "image-unsuitable",
    "An image instruction can be used only on images whose Dim, Arrayed, MS and Sampled parameters "
    "it supports.",
    fix="Use the function that is meant for this kind of image, or declare another kind.",
)
CAPABILITY: Final = IMAGES.rule(
    "image-capability",
    "Some kinds of image can be declared or accessed only with a capability of their own.",
)
STAGE: Final = IMAGES.rule(
    "image-stage",
    "Only fragment shaders can read attachments, and only shaders with derivatives can use an "
    "implicit level of detail.",
    fix="Outside fragment shaders, give the level yourself, as with textureLod or SampleLevel.",
)

IMAGE: Final = of_opcode(Op.TypeImage, "an image")
SAMPLED_IMAGE: Final = of_opcode(Op.TypeSampledImage, "a sampled image")
FLOATS32: Final = FLOATS & bits(32)
INTS32: Final = INTS & bits(32)
NUMBERS32: Final = NUMBERS & bits(32)
FOUR_NUMBERS: Final = Shape(
    "a vector of 4 integers or floats", lambda t, i: t.count == 4 and NUMBERS.accepts(t, i)
)
_SPARSE_RESULT: Final = Shape(
    "a struct of an integer residency code and a texel",
    lambda t, _: len(t.members) == 2 and t.members[0].is_int,
)


def image_operand(cx: Context, inst: Instruction, kind: Shape) -> Image | None:
    """The image type of the first operand, which must be of `kind`: IMAGE or SAMPLED_IMAGE."""
    operand = inst.refs[0]
    # An OpSampledImage in the wrong place is reported at its definition.
    if kind is IMAGE and operand.opcode == Op.SampledImage:
        return None
    return images.image_of(operand.type) if expect_operand(cx, ARGUMENT, inst, 0, kind) else None


def declared_here(type: Type) -> list[Note]:
    return [(type, "the image's type is declared here")]


def report_unsuitable(cx: Context, inst: Instruction, demand: str, rule: Rule = UNSUITABLE) -> None:
    """`demand` follows the instruction's name in the message, as in "needs a 2D image"."""
    image = inst.refs[0]
    message = f"{inst.opname} {demand}, but {image} is {image.type}"
    cx.report(rule, inst, message, related=declared_here(image.type))


def report_wrong_use(
    cx: Context, inst: Instruction, image: Image, needed: str, rule: Rule = UNSUITABLE
) -> None:
    """Report a wrong Sampled operand, which the printed name of an image type does not show."""
    operand = inst.refs[0]
    message = f"{inst.opname} needs {needed}, but {operand} has Sampled {image.sampled}"
    cx.report(rule, inst, message, related=declared_here(operand.type))


def expect_dim(
    cx: Context, inst: Instruction, image: Image, dims: Collection[int], rule: Rule = UNSUITABLE
) -> bool:
    if image.dim not in dims:
        report_unsuitable(cx, inst, f"needs a {any_of('Dim', dims)} image", rule)
    return image.dim in dims


def expect_single_sample(cx: Context, inst: Instruction, image: Image) -> bool:
    if image.multisampled:
        report_unsuitable(cx, inst, "needs an image that is not multisampled")
    return not image.multisampled


def expect_coordinate(cx: Context, inst: Instruction, shape: Shape, fewest: int) -> bool:
    if not expect_operand(cx, COORDINATE, inst, 1, shape):
        return False
    image, coordinate = inst.ids(2)
    if 0 < coordinate.type.count < fewest:
        message = (
            f"the coordinate {coordinate} is {coordinate.type}, but {inst.opname} on "
            f"{image.type} needs at least {fewest} components"
        )
        cx.report(COORDINATE, inst, message, related=defined_here(coordinate))
        return False
    return True


def expect_texel_result(cx: Context, inst: Instruction, shape: Shape) -> bool:
    """Whether the result, or the texel in a sparse result, has the shape."""
    if inst.opcode not in images.SPARSE:
        return expect_result(cx, RESULT_TYPE, inst, shape)
    if not expect_result(cx, RESULT_TYPE, inst, _SPARSE_RESULT):
        return False
    texel = images.texel_type(inst)
    if shape.accepts(texel, inst):
        return True
    message = f"the texel in the result of {inst.opname} is {texel}, but must be {shape.text}"
    cx.report(RESULT_TYPE, inst, message)
    return False


def expect_sampled_type(
    cx: Context, inst: Instruction, image: Image, texel: Type, void_is_any: bool = True
) -> bool:
    held = image.sampled_type
    if texel.component is held or (void_is_any and held.opcode == Op.TypeVoid):
        return True
    operand = inst.refs[0]
    message = f"the texel of {inst.opname} is {texel}, but the sampled type of {operand} is {held}"
    cx.report(TEXEL, inst, message, related=declared_here(operand.type))
    return False
