"""The memory model and the images of an OpenCL kernel."""

from typing import Final

from spvguard.analysis import images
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
    why="An OpenCL driver takes only the part of SPIR-V that OpenCL C can express.",
    link="https://registry.khronos.org/OpenCL/specs/3.0-unified/html/OpenCL_Env.html",
)

MODELS: Final = _OPENCL.rule(
    "opencl-memory-model",
    "A module for OpenCL has physical addresses and the OpenCL memory model.",
    fix="Compile the kernel for OpenCL, or check it against the environment that it was built for.",
)
IMAGE_TYPE: Final = _OPENCL.rule(
    "opencl-image-type",
    "An OpenCL image has a void sampled type, one sample, Sampled 0 and an access qualifier, and "
    "only 1D and 2D ones have layers.",
)
IMAGE_OPERANDS: Final = _OPENCL.rule(
    "opencl-image-operands",
    "In OpenCL a write has no image operands, and a read has no ConstOffset.",
)
READ_RESULT: Final = _OPENCL.rule(
    "opencl-image-read",
    "In OpenCL a read yields one float from a depth image, and four components from any other.",
)

_COLOR: Final = NUMBERS & components(4)


@checks(Op.MemoryModel)
def models(cx: Context, inst: Instruction) -> None:
    addressing, memory = inst.operands
    if addressing not in ADDRESS_BITS:
        name = grammar.name_of("AddressingModel", addressing)
        cx.report(MODELS, inst, f"addressing is {name}, but OpenCL needs Physical32 or Physical64")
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
        fault = "has layers, which OpenCL gives only to 1D and 2D images"
    elif image.multisampled:
        fault = "is multisampled, which OpenCL does not take"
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
        cx.report(IMAGE_OPERANDS, inst, "OpImageWrite has image operands, but OpenCL takes none")


@checks(Op.ImageRead, Op.ImageSampleExplicitLod)
def read(cx: Context, inst: Instruction) -> None:
    if images.mask_of(inst) & ImageOperands.ConstOffset:
        cx.report(IMAGE_OPERANDS, inst, f"{inst.opname} has a ConstOffset, which OpenCL lacks")
    image = images.image_of(inst.operands[0].type)
    if image and inst.opcode == Op.ImageRead and NUMBERS.accepts(inst.type, inst):
        expect_result(cx, READ_RESULT, inst, FLOAT if image.depth else _COLOR)
