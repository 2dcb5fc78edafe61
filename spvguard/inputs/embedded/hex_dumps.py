"""Reads a module that is written as hexadecimal words or bytes, as spirv-val takes them."""

import re
import struct
from typing import Final

_GAP: Final = rb"[\s,]*"
_START: Final = re.compile(
    rb"""(?:\xef\xbb\xbf)? %(gap)b (?:
        (?P<words> 0?x0?7230203\b )
      | (?P<bytes> 0?x0?3 %(gap)b 0?x0?2 %(gap)b 0?x23 | 0?x0?7 %(gap)b 0?x23 %(gap)b 0?x0?2 )
      | (?P<bare> 03 %(gap)b 02 %(gap)b 23 %(gap)b 07 | 07 %(gap)b 23 %(gap)b 02 %(gap)b 03 )
    )"""
    % {b"gap": _GAP},
    re.IGNORECASE | re.VERBOSE,
)
_NUMBER: Final = re.compile(rb"[^\s,\0]+")
_FORMS: Final = {
    "words": (re.compile(rb"0?[xX]([0-9a-fA-F]{1,8})"), "a word such as 0x07230203"),
    "bytes": (re.compile(rb"0?[xX]([0-9a-fA-F]{1,2})"), "a byte such as 0x03"),
    "bare": (re.compile(rb"([0-9a-fA-F]+)"), "made of pairs of hexadecimal digits"),
}


class DamagedDumpError(Exception):
    pass


def is_hex_dump(data: bytes) -> bool:
    """Whether the text starts with the magic number in hexadecimal."""
    return _START.match(data) is not None


def read(data: bytes) -> bytes:
    """The binary. Raises DamagedDumpError."""
    start = _START.match(data)
    if not (start and start.lastgroup):
        raise DamagedDumpError("the hex dump does not start with the SPIR-V magic number")
    form, binary = start.lastgroup, bytearray()
    pattern, expected = _FORMS[form]
    for number in _NUMBER.finditer(data, start.start(form)):
        match = pattern.fullmatch(number[0])
        if match is None or (form == "bare" and len(match[1]) % 2):
            line = data.count(b"\n", 0, number.start()) + 1
            shown = number[0][:40].decode(errors="replace")
            raise DamagedDumpError(
                f"line {line} of the hex dump holds '{shown}', which is not {expected}"
            )
        if form == "words":
            binary += struct.pack("<I", int(match[1], 16))
        else:
            binary += bytes.fromhex(match[1].decode().zfill(2))
    return bytes(binary)
