"""Diagnoses a file that should be a module but is not."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from typing import Final

from spvguard.engine.input_rules import NOT_SPIRV, UNDECODABLE, failure
from spvguard.inputs import newlines
from spvguard.inputs.kind import Unit
from spvguard.model.diagnostic import Diagnostic
from spvguard.spirv.header import has_magic

UTF16_MARKS: Final = (BOM_UTF16_LE, BOM_UTF16_BE)
#: The start of `._NAME`, which macOS writes beside NAME on shares, sticks and in archives.
APPLE_DOUBLE: Final = b"\0\5\x16\7"

#: A search of these would find only the modules that happen to be stored uncompressed.
ARCHIVES: Final = {
    b"\x1f\x8b": "a gzip archive; decompress it first",
    b"PK\x03\x04": "a zip archive, not SPIR-V",
}
#: The start of other files that end up under a module's name, and what to say of each.
_FOREIGN: Final = ARCHIVES | {
    b"version https://git-lfs": "a Git LFS pointer, not the module itself; run `git lfs pull`",
    b"DXBC": "a DirectX shader (DXIL or DXBC), not SPIR-V; with DXC, pass -spirv",
    b"BC\xc0\xde": "LLVM bitcode, not SPIR-V",
    b"MTLB": "a Metal library, not SPIR-V",
    b"\x7fELF": "an ELF object, not SPIR-V",
    APPLE_DOUBLE: "the metadata that macOS keeps beside a file, not SPIR-V; delete it",
    b"LOMS": "a SMOL-V compressed module; decompress it first",
}
_ASSEMBLY: Final = rb"(?m)^[ \t]*(%\w+\s*=\s*)?Op[A-Z]\w+\b(?![ \t]*=)"
#: The first three branches pass over comments and strings, where programs quote their shaders.
_SHADER_SOURCE: Final = (
    rb'(?ms)//[^\r\n]*|/\*.*?(?:\*/|\Z)|"[^"]*"'
    rb"|(^[ \t]*#\s*version\s+\d|\bvoid\s+main\s*\(|:\s*SV_\w|@(?:vertex|fragment|compute))"
)
#: What a text decoder makes of a byte above 0x7F: U+FFFD, or in Latin-1 the start of OpLabel.
_SIGNS_OF_UTF8: Final = (b"\xef\xbf\xbd", b"\xc3\xb8\0\2\0")

SHADER_SOURCE: Final = (
    "this is shader source (GLSL, HLSL or the like), not SPIR-V; compile it first"
)


def rejected(cause: str) -> Unit:
    return Unit(diagnostics=[failure(NOT_SPIRV, cause)])


def has_assembly(data: bytes) -> bool:
    return re.search(_ASSEMBLY, data.replace(b"\r", b"\n")) is not None


def is_shader_source(data: bytes) -> bool:
    return any(match[1] for match in re.finditer(_SHADER_SOURCE, data))


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:4096] and not data.startswith(UTF16_MARKS)


def known_mishap(data: bytes) -> str:
    """Says what data without the magic number is, or "" if it is not recognised."""
    for start, what in _FOREIGN.items():
        if data.startswith(start):
            return f"this is {what}"
    if re.fullmatch(rb"(?:%b)?\s*" % BOM_UTF8, data):
        return "the file is empty"
    if b"\3\2#\7".startswith(data) or b"\7#\2\3".startswith(data):
        return "the file is truncated: it ends inside the header"
    if (data.startswith(BOM_UTF8) and has_magic(data[3:7])) or (
        data.startswith(UTF16_MARKS) and has_magic(data[2:10:2])
    ):
        return (
            "this is a binary that was re-encoded as text, as by `>` in PowerShell; "
            "have the compiler write the file with -o"
        )
    return ""


def why_no_module(data: bytes) -> str:
    """The message for a file in which neither a module nor assembly was found."""
    if mishap := known_mishap(data):
        return mishap
    if is_binary(data) or not (data[:200].isascii() or _is_utf8(data)):
        return f"this is not SPIR-V: it starts with the bytes {data[:4].hex(' ')}"
    if is_shader_source(data):
        return SHADER_SOURCE
    return "this is not SPIR-V: it is text, with neither assembly nor a module as an array"


def explained(diagnostic: Diagnostic, content: bytes | str) -> Diagnostic:
    """Where a binary could not be decoded because it was treated as text, say that instead.

    Such damage shifts the instructions, so a binary that decodes need not be searched for it.
    """
    if diagnostic.rule != UNDECODABLE.id or isinstance(content, str) or not has_magic(content):
        return diagnostic
    if any(sign in content for sign in _SIGNS_OF_UTF8) and _is_utf8(content):
        message = (
            "the binary was re-encoded as UTF-8 text, which replaced its bytes above 0x7F; "
            "compile it again, and have every tool copy it as binary data"
        )
        return failure(UNDECODABLE, message)
    if conversion := newlines.conversion_in(content):
        message = (
            f"the binary is damaged by newline conversion ({conversion}); "
            "compile it again, and put `*.spv binary` in .gitattributes"
        )
        return failure(NOT_SPIRV, message)
    return diagnostic


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
