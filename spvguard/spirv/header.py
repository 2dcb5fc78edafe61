"""Recognises a binary by its header. A cached run needs this, but not the decoder."""

import struct
from typing import Final

MAGIC: Final = 0x07230203
HEADER_WORDS: Final = 5
HEADER_BYTES: Final = 4 * HEADER_WORDS

_MAGIC_BYTES: Final = (MAGIC.to_bytes(4, "little"), MAGIC.to_bytes(4, "big"))
_LITTLE_ENDIAN_WORD: Final = struct.Struct("<I")
_BIG_ENDIAN_WORD: Final = struct.Struct(">I")


def has_magic(data: bytes) -> bool:
    return data[:4] in _MAGIC_BYTES


def word_format(data: bytes, start: int = 0) -> struct.Struct:
    """Reads one word in the byte order of the module that starts here."""
    return _BIG_ENDIAN_WORD if data[start] == 0x07 else _LITTLE_ENDIAN_WORD
