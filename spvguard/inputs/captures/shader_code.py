"""A module of an archive: its words, its name, and the types of its specialization constants."""

from __future__ import annotations

import math
import re
import struct
from array import array
from typing import Final, NamedTuple

from spvguard.inputs.captures.container import DamageError
from spvguard.inputs.captures.records import ModuleInfo, SpecializationInfo
from spvguard.inputs.kind import LARGEST_FILE
from spvguard.model.application import SpecValue, SpecValues
from spvguard.spirv.enums import Decoration, Op

_VARINT: Final = re.compile(rb"[\x80-\xff]{0,4}[\x00-\x7f]")
_END_OF_VARINT: Final = re.compile(rb"[\x00-\x7f]|\Z")
_CHUNK: Final = 1 << 18
_MOST_KNOWN_WORDS: Final = 1 << 16
_FILE_NAME: Final = re.compile(r"[^\n]{0,1000}\.[A-Za-z]\w{0,7}")
_LONGEST_NAME: Final = 60
#: `struct` formats, by width and then by signedness.
_INTEGERS: Final = {8: "Bb", 16: "Hh", 32: "Ii", 64: "Qq"}
_FLOATS: Final = {16: "e", 32: "f", 64: "d"}
_BOOL: Final = "?"


class _Words(dict[bytes, bytes]):
    """The word of each varint. Modules repeat few values, so a look-up beats the arithmetic."""

    def __missing__(self, varint: bytes) -> bytes:
        value = 0
        for byte in reversed(varint):
            value = value << 7 | byte & 0x7F
        if value >> 32:
            raise DamageError("its code has a word of more than 32 bits")
        if len(self) == _MOST_KNOWN_WORDS:
            self.clear()
        self[varint] = word = value.to_bytes(4, "little")
        return word


_WORDS: Final = _Words()


class ShaderCode(NamedTuple):
    #: `source@hash`, `entry@hash` or the hash alone.
    name: str
    content: bytes
    #: The `struct` formats of the constants that have each SpecId; empty for a small float.
    spec_formats: dict[int, set[str]]

    def values(self, info: SpecializationInfo) -> SpecValues:
        """What the application's bytes mean to this module. Raises DamageError."""
        found: dict[int, SpecValue] = {}
        for entry in info.map_entries:
            data = info.data[entry.offset : entry.offset + entry.size]
            if len(data) != entry.size:
                raise DamageError(f"the value of SpecId {entry.constant_id} lies outside its data")
            if formats := self.spec_formats.get(entry.constant_id):
                found[entry.constant_id] = _value(formats, data[:8])
        return tuple((str(spec_id), value) for spec_id, value in sorted(found.items()))


def _value(formats: set[str], data: bytes) -> SpecValue:
    """A number if it is finite and the same for all constants of its SpecId, or else its bits."""
    first, *others = (_number(format, data) for format in formats)
    if not math.isfinite(first) or any(other != first for other in others):
        return hex(int.from_bytes(data, "little"))
    # GLSL often gives an int and the uint of the workgroup size one SpecId.
    return int(first) if others else first


def _number(format: str, data: bytes) -> bool | int | float:
    """NaN for a type without a format. A wrong size has a rule of its own."""
    if format == _BOOL:
        return any(data[:4])
    if not format:
        return math.nan
    value: int | float = struct.unpack_from(f"<{format}", data.ljust(8, b"\0"))[0]
    return value


def shader_code(hash: str, info: ModuleInfo, binary: bytes) -> ShaderCode:
    """`binary` is what follows the JSON. Raises DamageError."""
    if info.code_size > LARGEST_FILE:
        raise DamageError(f"it claims more than the limit of {LARGEST_FILE >> 20} MiB")
    content = info.code
    if content is None:
        varints = binary[info.varint_offset : info.varint_offset + info.varint_size]
        content = _decoded(varints, info.code_size)
    if len(content) != info.code_size:
        raise DamageError(f"its code does not have the {info.code_size} bytes that it claims")
    name, formats = _declarations(content)
    name = re.sub(r"[^\w.+-]", "_", re.split(r"[/\\]", name)[-1])[-_LONGEST_NAME:]
    return ShaderCode(f"{name}@{hash}" if name else hash, content, formats)


def _decoded(varints: bytes, largest: int) -> bytes:
    content, start = bytearray(), 0
    while start < len(varints) and len(content) <= largest:
        boundary = _END_OF_VARINT.search(varints, start + _CHUNK)
        end = boundary.end() if boundary else len(varints)
        tokens = _VARINT.findall(varints, start, end)
        if sum(map(len, tokens)) != end - start:
            raise DamageError("its code has an unfinished word")
        content += b"".join(map(_WORDS.__getitem__, tokens))
        start = end
    return bytes(content)


def _declarations(content: bytes) -> tuple[str, dict[int, set[str]]]:
    """Skims the words before the first function, which costs a fraction of a worker's decode."""
    words = array("I", content[: len(content) & ~3])
    files: dict[int, str] = {}
    spec_ids: dict[int, int] = {}
    types: dict[int, str] = {}
    formats: dict[int, set[str]] = {}
    source, entry, at = "", "", 5
    while at < len(words):
        count, opcode = words[at] >> 16, words[at] & 0xFFFF
        if opcode == Op.Function or not 0 < count <= len(words) - at:
            break
        if opcode == Op.Decorate:
            if count == 4 and words[at + 2] == Decoration.SpecId:
                spec_ids[words[at + 1]] = words[at + 3]
        elif opcode == Op.String and count > 2:
            if _FILE_NAME.fullmatch(text := _string(words[at + 2 : at + count])):
                files[words[at + 1]] = text
        elif opcode == Op.Source and count > 3:
            source = source or files.get(words[at + 3], "")
        elif opcode == Op.EntryPoint:
            entry = entry or _string(words[at + 3 : at + count])
        elif opcode == Op.TypeBool and count == 2:
            types[words[at + 1]] = _BOOL
        elif opcode == Op.TypeInt and count == 4 and words[at + 2] in _INTEGERS:
            types[words[at + 1]] = _INTEGERS[words[at + 2]][bool(words[at + 3])]
        elif opcode == Op.TypeFloat and count > 2:
            types[words[at + 1]] = _FLOATS.get(words[at + 2], "") if count == 3 else ""
        elif Op.SpecConstantTrue <= opcode <= Op.SpecConstant and count > 2:
            spec_id, format = spec_ids.get(words[at + 2]), types.get(words[at + 1])
            if spec_id is not None and format is not None:
                formats.setdefault(spec_id, set()).add(format)
        at += count
    return source or next(iter(files.values()), "" if entry == "main" else entry), formats


def _string(words: array[int]) -> str:
    return words.tobytes().partition(b"\0")[0].decode("utf-8", "replace")
