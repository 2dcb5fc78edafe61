"""Fossilize archives: the modules and pipelines that a running program created."""
