"""Finds what an instruction stands for in the text of GLSL, HLSL or Slang."""
