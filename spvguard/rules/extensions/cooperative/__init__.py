"""Cooperative matrices and vectors."""

from typing import Final

from spvguard.rules.rule import Topic, extension_link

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
