"""Shader source as a kind of input."""
