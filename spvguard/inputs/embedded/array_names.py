"""Picks an array's name out of the code that declares it."""

import re
from typing import Final

_RUST_BINDING: Final = re.compile(r"\b(?:const|static|let)\s+(?:mut\s+|ref\s+)?(\w+)\s*:(?!:)")
_C_ARRAY: Final = re.compile(r"(\w+)\s*(?:\[[^\[\]]*\]\s*)+(?:\w+\s*\(.*\)\s*|[A-Z_0-9]+\s*)?$")
_LAST_WORD: Final = re.compile(r"(\w+)\s*(?:\([^()]*\)\s*)?$")
#: As in `std::array<uint32_t, 100> name{{`.
_BRACED: Final = re.compile(r"[\w>*&][\s*&]+(\w+)\s*(?:\[[^\[\]]*\]\s*)*[({\s]*\{\s*$")


def declared_name(declaration: bytes) -> str:
    """Empty if the array has none, as in the output of `glslc -mfmt=c`."""
    code = " ".join(declaration.decode(errors="replace").split())
    if not code.endswith("="):
        match = _BRACED.search(code)
        return match[1] if match and match[1] not in ("return", "byte", "uint", "int") else ""
    code = code.removesuffix("=").rpartition("{")[2]
    match = _RUST_BINDING.search(code) or _C_ARRAY.search(code) or _LAST_WORD.search(code)
    # In C#'s `byte[] CODE`, the brackets follow the type.
    if match and match[1] in ("byte", "sbyte", "uint", "int"):
        match = _LAST_WORD.search(code)
    return match[1] if match else ""
