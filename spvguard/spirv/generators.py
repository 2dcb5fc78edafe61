"""The compilers behind the tool numbers that Khronos has registered for a module's header."""

from typing import Final

from spvguard.spirv.module import Module

_COMPILERS: Final = {
    6: "the LLVM/SPIR-V translator",
    8: "glslang",
    13: "glslc",
    14: "DXC",
    21: "clspv",
    23: "Tint",
    24: "ANGLE",
    27: "rust-gpu",
    28: "naga",
    40: "Slang",
    41: "Zig",
    43: "LLVM",
}


def compiler_of(module: Module) -> str:
    return _COMPILERS.get(module.generator >> 16, "the tool that wrote the module")
