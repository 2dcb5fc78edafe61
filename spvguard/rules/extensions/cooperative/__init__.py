"""Cooperative matrices and vectors."""

from typing import Final

from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.signatures import of_opcode
from spvguard.spirv.enums import Op, StorageClass

MATRICES: Final = Topic(
    "cooperative matrices",
    why="The driver maps these onto matrix hardware, which takes exact shapes and layouts only.",
    link=extension_link("SPV_KHR_cooperative_matrix"),
)
VECTORS: Final = Topic(
    "cooperative vectors",
    why="The driver maps these onto matrix hardware, which takes exact shapes and layouts only.",
    link=extension_link("SPV_NV_cooperative_vector"),
)

KHR_MATRIX: Final = of_opcode(Op.TypeCooperativeMatrixKHR, "a KHR cooperative matrix")
NV_MATRIX: Final = of_opcode(Op.TypeCooperativeMatrixNV, "an NV cooperative matrix")
#: Where matrices and vectors are loaded from and stored to.
STORAGE_CLASSES: Final = (
    StorageClass.Workgroup,
    StorageClass.StorageBuffer,
    StorageClass.PhysicalStorageBuffer,
)
