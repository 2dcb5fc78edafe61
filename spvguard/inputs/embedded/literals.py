"""The values of number, character and string literals in C, C++, C# and Rust."""

import re
from functools import lru_cache
from typing import Final

_CAST: Final = re.compile(
    rb"""\( \s* [a-z_][\w\s:]* \)
      | \b \w+_cast \s* < [\w\s:]* >
      | \b (?:std::)? (?:u?int\d*(?:_t|_c)? | [iu]\d+ | s?byte | u?char | unsigned | dword
                         | unchecked) \s* (?=\()
      | \b as \s+ \w+
      | [()]""",
    re.IGNORECASE | re.VERBOSE,
)
_INTEGER: Final = re.compile(
    rb"(-?)\s*(?:0x([0-9a-f_]+)|0b([01_]+)|0o?([0-7_]+)|(0|[1-9][0-9_]*))(?:[ul]*|[iu](?:8|32))",
    re.IGNORECASE,
)
#: By the number of the group that holds the digits.
_BASES: Final = {2: 16, 3: 2, 4: 8, 5: 10}

_C_ESCAPE: Final = re.compile(rb"\\(x[0-9a-fA-F]{1,2}|[0-7]{1,3}|\r?\n|.)", re.DOTALL)
_RUST_ESCAPE: Final = re.compile(rb"\\(x[0-9a-fA-F]{2}|\r?\n\s*|.)", re.DOTALL)
_CONTROL_CHARACTERS: Final = dict(zip(b"abefnrtv", b"\a\b\x1b\f\n\r\t\v", strict=True))


@lru_cache(maxsize=1024)
def integer(item: bytes) -> int | None:
    """The value of an array's element, if it is one number with or without casts."""
    match = _INTEGER.fullmatch(_CAST.sub(b" ", item).strip())
    if not (match and match.lastindex):
        return None
    digits = match[match.lastindex].replace(b"_", b"") or b"0"
    return int(match[1] + digits, _BASES[match.lastindex])


def unescaped(text: bytes, is_rust: bool = False) -> bytes:
    """The bytes that the text between two quotes stands for."""
    return (_RUST_ESCAPE if is_rust else _C_ESCAPE).sub(lambda match: _escape(match[1]), text)


@lru_cache(maxsize=1024)
def _escape(text: bytes) -> bytes:
    if text.isspace() and b"\n" in text:
        return b""
    if text[0] in b"01234567":
        return bytes([int(text, 8) & 0xFF])
    if len(text) > 1:
        return bytes([int(text[1:], 16)])
    return bytes([_CONTROL_CHARACTERS.get(text[0], text[0])])
