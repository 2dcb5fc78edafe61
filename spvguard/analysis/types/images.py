"""The parameters of an image type by name, and the kinds of instruction that access texels."""

from __future__ import annotations

from typing import Final, final

from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Dim, ImageOperands, Op
from spvguard.spirv.instruction import NO_TYPE, Instruction, Type

# The values of an image's Sampled operand.
EITHER_USE: Final = 0
FOR_SAMPLING: Final = 1
FOR_STORAGE: Final = 2

MIPMAPPED_DIMS: Final = frozenset([Dim.Dim1D, Dim.Dim2D, Dim.Dim3D, Dim.Cube])
_AXES: Final[dict[int, int]] = {Dim.Dim1D: 1, Dim.Buffer: 1, Dim.Dim3D: 3, Dim.Cube: 3}


def _with_sparse(names: str) -> frozenset[int]:
    return opcodes.named(" ".join(f"Image{name} ImageSparse{name}" for name in names.split()))


IMPLICIT_LOD: Final = _with_sparse(
    "SampleImplicitLod SampleDrefImplicitLod SampleProjImplicitLod SampleProjDrefImplicitLod"
)
EXPLICIT_LOD: Final = _with_sparse(
    "SampleExplicitLod SampleDrefExplicitLod SampleProjExplicitLod SampleProjDrefExplicitLod"
)
SAMPLES: Final = IMPLICIT_LOD | EXPLICIT_LOD
COLOR_GATHERS: Final = _with_sparse("Gather")
GATHERS: Final = COLOR_GATHERS | _with_sparse("DrefGather") | {Op.ImageGatherQCOM}
FETCHES: Final = _with_sparse("Fetch")
READS: Final = _with_sparse("Read")
STORAGE_ACCESSES: Final = READS | {Op.ImageWrite}
ACCESSES: Final = SAMPLES | GATHERS | FETCHES | STORAGE_ACCESSES


def _accesses_named(word: str) -> frozenset[int]:
    return frozenset([opcode for opcode in ACCESSES if word in grammar.opcode_name(opcode)])


SPARSE: Final = _accesses_named("Sparse")
PROJECTIVE: Final = _accesses_named("Proj")
COMPARING: Final = _accesses_named("Dref")
_WITH_THIRD_OPERAND: Final = COMPARING | GATHERS | {Op.ImageWrite}


@final
class Image:
    """The operands of an OpTypeImage."""

    __slots__ = (
        "access", "arrayed", "depth", "dim", "format", "multisampled", "sampled", "sampled_type",
    )  # fmt: skip

    def __init__(self, type: Type) -> None:
        self.sampled_type = type.element
        self.dim = type.literal(1)
        self.depth = type.literal(2)
        self.arrayed = type.literal(3)
        self.multisampled = type.literal(4)
        #: EITHER_USE, FOR_SAMPLING or FOR_STORAGE.
        self.sampled = type.literal(5)
        self.format = type.literal(6)
        self.access = type.literal(7) if len(type.operands) > 7 else None

    def equals_but_for_depth(self, other: Image) -> bool:
        return (
            self.sampled_type is other.sampled_type
            and self.dim == other.dim
            and self.arrayed == other.arrayed
            and self.multisampled == other.multisampled
            and self.sampled == other.sampled
            and self.format == other.format
            and self.access == other.access
        )

    @property
    def axes(self) -> int:
        """How many coordinates address a texel in one layer; 3 for a cube's direction vector."""
        return _AXES.get(self.dim, 2)

    @property
    def dim_name(self) -> str:
        return grammar.name_of("Dim", self.dim)

    @property
    def format_name(self) -> str:
        return grammar.name_of("ImageFormat", self.format)


def image_of(type: Type) -> Image | None:
    """The image of an image or sampled-image type."""
    if type.opcode == Op.TypeSampledImage:
        type = type.element
    return Image(type) if type.opcode == Op.TypeImage else None


def mask_position(access: Instruction) -> int:
    """The position of the optional Image Operands mask in an instruction from ACCESSES."""
    if access.opcode == Op.ImageGatherQCOM:
        return 4
    return 3 if access.opcode in _WITH_THIRD_OPERAND else 2


def mask_of(access: Instruction) -> int:
    position = mask_position(access)
    return access.literal(position) if position < len(access.operands) else 0


def texel_type(access: Instruction) -> Type:
    """The texel type that an access reads or writes; NO_TYPE for a malformed sparse result."""
    if access.opcode in SPARSE:
        members = access.type.members
        return members[1] if len(members) == 2 else NO_TYPE
    texel = access.refs[2] if access.opcode == Op.ImageWrite else access
    return texel.type


def is_signed_access(access: Instruction, image: Image) -> bool:
    mask = mask_of(access)
    if mask & ImageOperands.SignExtend:
        return True
    return image.sampled_type.signed and not mask & ImageOperands.ZeroExtend
