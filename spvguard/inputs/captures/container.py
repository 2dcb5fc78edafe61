"""The framing of a Fossilize stream archive: its entries, and their checked payloads."""

from __future__ import annotations

import io
import re
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO, Final, NamedTuple

from spvguard.inputs.kind import LARGEST_FILE

MAGIC: Final = b"\x81FOSSILIZEDB\0\0\0"
VERSIONS: Final = (5, 6)

SET_LAYOUT: Final = 2
PIPELINE_LAYOUT: Final = 3
MODULE: Final = 4
RENDER_PASS: Final = 5
GRAPHICS: Final = 6
COMPUTE: Final = 7
RAY_TRACING: Final = 9
_KINDS: Final = {
    0: "application record",
    1: "sampler",
    SET_LAYOUT: "set layout",
    PIPELINE_LAYOUT: "pipeline layout",
    MODULE: "module",
    RENDER_PASS: "render pass",
    GRAPHICS: "graphics pipeline",
    COMPUTE: "compute pipeline",
    RAY_TRACING: "ray tracing pipeline",
}

_RAW: Final = 1
_HEADER_SIZE: Final = 56
#: The tag, the hash, and then the stored size, the compression, the checksum and the full size.
_HEADER: Final = re.compile(rb"(?s)0{22}([0-9a-fA-F]{2})([0-9a-fA-F]{16})(.{4}[\1\2]\0\0\0.{8})")
_SEARCH_STEP: Final = 1 << 20


class DamageError(Exception):
    """Says what is wrong with an entry, but does not name it."""


class ArchiveEntry(NamedTuple):
    tag: int
    hash: str
    #: Of its header.
    offset: int
    stored_size: int
    compression: int
    #: 0 if the writer computed none.
    checksum: int
    size: int

    def __str__(self) -> str:
        return f"{label(self.tag, self.hash)} at byte {self.offset}"


class Gap(NamedTuple):
    """Bytes that make no entry."""

    message: str
    #: Whether the file only ends early, as it does when the program crashes.
    is_cut: bool
    #: The entry that is lost, if its header can be read.
    entry: ArchiveEntry | None = None


def label(tag: int, hash: str) -> str:
    return f"{_KINDS.get(tag, 'entry')} {hash}"


def entries(stream: BinaryIO) -> Iterator[ArchiveEntry | Gap]:
    """Reads only the headers. After damage it goes on at the next thing that looks like one."""
    end, offset = stream.seek(0, io.SEEK_END), len(MAGIC) + 1
    previous = offset
    while offset < end:
        stream.seek(offset)
        entry = _entry(stream.read(_HEADER_SIZE), offset)
        if entry and offset + _HEADER_SIZE + entry.stored_size <= end:
            yield entry
            previous, offset = offset + 1, offset + _HEADER_SIZE + entry.stored_size
            continue
        # A wrong size in the previous header may have led past whole entries.
        following = _next_header(stream, offset + 1 if entry else previous)
        if following is None and (entry or end - offset < _HEADER_SIZE):
            what = entry or f"the entry at byte {offset}"
            yield Gap(f"the archive ends inside {what}, which is not checked", True, entry)
        elif entry:
            message = f"{entry} is damaged: it claims more bytes than the archive has"
            yield Gap(message, False, entry)
        else:
            yield Gap(f"the entry at byte {offset} is damaged: its header is unreadable", False)
        if following is None:
            return
        previous, offset = following + 1, following


def payload(stream: BinaryIO, entry: ArchiveEntry) -> bytes:
    """Raises DamageError."""
    if max(entry.size, entry.stored_size) > LARGEST_FILE:
        raise DamageError(f"it claims more than the limit of {LARGEST_FILE >> 20} MiB")
    stream.seek(entry.offset + _HEADER_SIZE)
    data = stream.read(entry.stored_size)
    if entry.checksum and entry.checksum != zlib.crc32(data):
        raise DamageError("its checksum is wrong")
    if entry.compression != _RAW:
        inflater = zlib.decompressobj()
        try:
            data = inflater.decompress(data, entry.size + 1)
        except zlib.error:
            raise DamageError("it does not decompress") from None
        if not inflater.eof or inflater.unused_data:
            raise DamageError("its compressed data does not end where its header says")
    if len(data) != entry.size:
        raise DamageError(f"it holds {len(data)} bytes, but its header says {entry.size}")
    return data


def _entry(header: bytes, offset: int) -> ArchiveEntry | None:
    match = _HEADER.fullmatch(header)
    if match is None:
        return None
    tag, hash = int(match[1], 16), match[2].decode().lower()
    return ArchiveEntry(tag, hash, offset, *struct.unpack("<4I", match[3]))


def _next_header(stream: BinaryIO, start: int) -> int | None:
    step = 4 * _HEADER_SIZE
    while True:
        stream.seek(start)
        chunk = stream.read(step + _HEADER_SIZE)
        if match := _HEADER.search(chunk):
            return start + match.start()
        if len(chunk) <= step:
            return None
        start, step = start + step, min(2 * step, _SEARCH_STEP)
