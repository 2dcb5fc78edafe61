"""Writes the C header with which a host checks its structs against the shaders."""
