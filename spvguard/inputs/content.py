"""Tells what a file really holds: a binary, assembly, C arrays, or something else."""

from __future__ import annotations

import re
from typing import Final, NamedTuple

from spvguard.inputs import newlines
from spvguard.model.errors import SetupError
from spvguard.spirv.decoder import has_magic
from spvguard.storage.text import decode

LARGEST_MODULE: Final = 128 << 20

#: The start of other files that end up under a module's name, and what to say of each.
_FOREIGN: Final = {
    b"version https://git-lfs": "a Git LFS pointer, not the module itself; run `git lfs pull`",
    b"DXBC": "a DirectX shader (DXIL or DXBC), not SPIR-V; with DXC, pass -spirv",
    b"BC\xc0\xde": "LLVM bitcode, not SPIR-V",
    b"MTLB": "a Metal library, not SPIR-V",
    b"\x7fELF": "an ELF object, not SPIR-V",
    b"LOMS": "a SMOL-V compressed module; decompress it first",
    b"\x1f\x8b": "a gzip archive; decompress it first",
    b"PK\x03\x04": "a zip archive, not SPIR-V",
}
_ASSEMBLY: Final = r"(?m)^[ \t]*(%\w+\s*=\s*)?Op[A-Z]\w+"
_SHADER_SOURCE: Final = (
    r"(?m)^[ \t]*#\s*version\s+\d|\bvoid\s+main\s*\(|:\s*SV_\w+|@(vertex|fragment|compute)"
)


class NotSpirvError(Exception):
    pass


class Content(NamedTuple):
    source: bytes | str
    #: For a C array, the line on which it starts, and its name if the file has several.
    line: int | None = None
    label: str = ""


def modules_in(name: str, data: bytes) -> list[Content]:
    """The suffixes .spv and .spvasm promise a form; any other file may hold any."""
    suffix = name.rpartition(".")[2].lower()
    if has_magic(data):
        if suffix == "spvasm":
            raise NotSpirvError("this is a SPIR-V binary, but is named as assembly; name it .spv")
        if conversion := newlines.conversion_in(data):
            raise NotSpirvError(
                f"the binary is damaged by newline conversion ({conversion}); "
                "compile it again, and put `*.spv binary` in .gitattributes"
            )
        return [Content(data)]
    text = _text(data, must_be_text=suffix == "spvasm")
    if suffix == "spvasm":
        if re.search(_SHADER_SOURCE, text) and not re.search(_ASSEMBLY, text):
            raise NotSpirvError(_what_text_is(text))
        return [Content(text)]
    from spvguard.inputs.c_arrays import DamagedArrayError, arrays_in

    try:
        arrays = arrays_in(text)
    except DamagedArrayError as problem:
        raise NotSpirvError(str(problem)) from None
    if suffix != "spv" and arrays:
        return [
            Content(data, line, label if len(arrays) > 1 else "") for data, line, label in arrays
        ]
    if suffix != "spv" and re.search(_ASSEMBLY, text):
        return [Content(text)]
    if arrays:
        raise NotSpirvError("this is a module as a C array, but is named as a binary; name it .h")
    raise NotSpirvError(_what_text_is(text))


def _text(data: bytes, must_be_text: bool) -> str:
    for start, what in _FOREIGN.items():
        if data.startswith(start):
            raise NotSpirvError(f"this is {what}")
    if not data.removeprefix(b"\xef\xbb\xbf").strip():
        raise NotSpirvError("the file is empty")
    if len(data) < 4 and any(
        has_magic(data + rest[len(data) :]) for rest in (b"\3\2#\7", b"\7#\2\3")
    ):
        raise NotSpirvError("the file is truncated: it ends inside the header")
    if has_magic(data[3:7]) or has_magic(data[2:10:2]):
        raise NotSpirvError(
            "this is a binary that was re-encoded as text, as by `>` in PowerShell; "
            "have the compiler write the file with -o"
        )
    if b"\0" in data[:4096] and data[:2] not in (b"\xff\xfe", b"\xfe\xff"):
        if must_be_text:
            raise NotSpirvError("this is binary data or UTF-16; assembly must be UTF-8 text")
        raise NotSpirvError(f"this is not SPIR-V: it starts with the bytes {data[:4].hex(' ')}")
    try:
        return decode(data).replace("\r\n", "\n").replace("\r", "\n")
    except SetupError as problem:
        is_text = must_be_text or data[:2] in (b"\xff\xfe", b"\xfe\xff") or data[:200].isascii()
        head = data[:4].hex(" ")
        cause = str(problem) if is_text else f"this is not SPIR-V: it starts with the bytes {head}"
        raise NotSpirvError(cause) from None


def _what_text_is(text: str) -> str:
    if re.search(_ASSEMBLY, text):
        return "this is SPIR-V assembly, but is named as a binary; name it .spvasm, or assemble it"
    if re.search(_SHADER_SOURCE, text):
        return "this is shader source (GLSL, HLSL or the like), not SPIR-V; compile it first"
    return "this is not SPIR-V: it is text, with neither assembly nor a module as a C array"
