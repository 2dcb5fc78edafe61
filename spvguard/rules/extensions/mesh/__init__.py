"""Mesh and task shaders."""

from typing import Final

from spvguard.engine.rule import Topic, extension_link

MESH: Final = Topic(
    "mesh shading",
    why="The hardware sizes a mesh's memory from the shader's declarations, with no bounds checks.",
    link=extension_link("SPV_EXT_mesh_shader"),
)
