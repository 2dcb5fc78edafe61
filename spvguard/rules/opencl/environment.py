"""The memory model and the images of an OpenCL kernel."""

from typing import Final

from spvguard.analysis.types import images
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import Topic
from spvguard.engine.signatures import FLOAT, NUMBERS, components, expect_result
from spvguard.rules.extensions.sets import ADDRESS_BITS
from spvguard.spirv import grammar
from spvguard.spirv.enums import Dim, ImageOperands, MemoryModel, Op
from spvguard.spirv.instruction import Instruction, Type

_OPENCL: Final = Topic(
    "OpenCL",
    why="An OpenCL driver accepts only the subset of SPIR-V that OpenCL C can express.",
    link="https://registry.khronos.org/OpenCL/specs/3.0-unified/html/OpenCL_Env.html",
)

MODELS: Final = _OPENCL.rule(
    "opencl-memory-model",
    "A module for OpenCL must use physical addressing and the OpenCL memory model.",
    fix="Compile the kernel for OpenCL, or check it against the environment that it was built for.",
)
IMAGE_TYPE: Final = _OPENCL.rule(
    "opencl-image-type",
    "An OpenCL image type must have a void sampled type, Sampled 0 and an access qualifier. It "
    "cannot be multisampled, and only 1D and 2D images can be arrayed.",
)
IMAGE_OPERANDS: Final = _OPENCL.rule(
    "opencl-image-operands",
    "In OpenCL, an image write cannot have image operands, and a read cannot have ConstOffset.",
)
READ_RESULT: Final = _OPENCL.rule(
    "opencl-image-read",
    "In OpenCL, reading a depth image must return one float, and reading any other image must "
    "return four components.",
)

_COLOR: Final = NUMBERS & components(4)


@checks(Op.MemoryModel)
def models(cx: Context, inst: Instruction) -> None:
    addressing, memory = inst.literals()
    if addressing not in ADDRESS_BITS:
        name = grammar.name_of("AddressingModel", addressing)
        cx.report(
            MODELS,
            inst,
            f"the addressing model is {name}, but OpenCL needs Physical32 or Physical64",
        )
    elif memory != MemoryModel.OpenCL:
        name = grammar.name_of("MemoryModel", memory)
        cx.report(MODELS, inst, f"the memory model is {name}, but must be OpenCL")


@checks(Op.TypeImage)
def image_type(cx: Context, type: Type) -> None:
    image = images.image_of(type)
    if image is None:
        return
    if image.sampled_type.opcode != Op.TypeVoid:
        fault = f"has the sampled type {image.sampled_type}, but OpenCL needs void"
    elif image.arrayed and image.dim not in (Dim.Dim1D, Dim.Dim2D):
        fault = "is arrayed, but OpenCL allows only 1D and 2D image arrays"
    elif image.multisampled:
        fault = "is multisampled, which OpenCL does not support"
    elif image.sampled != images.EITHER_USE:
        fault = f"has Sampled {image.sampled}, but OpenCL needs 0"
    elif image.access is None:
        fault = "has no access qualifier, but OpenCL needs one"
    else:
        return
    cx.report(IMAGE_TYPE, type, f"{type} {fault}")


@checks(Op.ImageWrite)
def write(cx: Context, inst: Instruction) -> None:
    if len(inst.operands) > images.mask_position(inst):
        cx.report(IMAGE_OPERANDS, inst, "OpImageWrite has image operands, but OpenCL allows none")


@checks(Op.ImageRead, Op.ImageSampleExplicitLod)
def read(cx: Context, inst: Instruction) -> None:
    if images.mask_of(inst) & ImageOperands.ConstOffset:
        cx.report(
            IMAGE_OPERANDS, inst, f"{inst.opname} has a ConstOffset, which OpenCL does not support"
        )
    image = images.image_of(inst.refs[0].type)
    if image and inst.opcode == Op.ImageRead and NUMBERS.accepts(inst.type, inst):
        expect_result(cx, READ_RESULT, inst, FLOAT if image.depth else _COLOR)
