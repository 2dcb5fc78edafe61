"""Mesh and task shaders."""

from typing import Final

from spvguard.engine.rule import Topic, extension_link

MESH: Final = Topic(
    "mesh shading",
    why="The hardware reserves memory for a mesh by what the shader declares, and checks nothing.",
    link=extension_link("SPV_EXT_mesh_shader"),
)
