"""Finds the lists of numbers and the strings in C, C++, C# and Rust, and turns them into bytes.

The code is read as bytes and piece by piece, so the encoding of comments does not matter and
memory follows the size of the data, not of its text.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Final

from spvguard.inputs.embedded import literals
from spvguard.spirv.header import MAGIC

_TOKEN: Final = re.compile(
    rb"""(?P<code> [^{}\[\]/\#"';=]{1,65536}
          | \[ [^{}\[\],"/]{0,80} \]                        # a subscript, or Rust's [u32; 100]
          | (?<=[=!<>])= | ==
        )
      | (?P<comment> //[^\r\n]* | /\*.*?(?:\*/|\Z) | \{\s{0,80}get;\s{0,80}\} )
      | (?P<define> \#[ \t]*define[ \t]+ (?P<macro>\w+) )
      | (?P<directive> \#(?![!\["\#]) (?:[^\r\n"/]*/\*.{0,2000}?\*/)? [^\r\n]* )
      | (?P<raw> (?<=R)"(?P<tag>\w{0,16})\( .*? (?:\)(?P=tag)"|\Z)
          | (?<=r)(?P<hashes>\#{1,8})" .*? (?:"(?P=hashes)|\Z)
          | (?:(?<=@)|(?<=@\$))" [^"]* (?:""[^"]*){0,4096} "?        # C#'s verbatim strings
          | "{3}\r?\n .*? (?:"{3}|\Z)
          | (?<!b)" [^"\\\n]* \n (?:[^"\\]*\\.){0,256} [^"\\]* " (?=\s*[;,).])  # Rust's long ones
        )
      | (?P<string> " )
      | (?P<separator> (?<=[0-9a-fA-F])'(?=[0-9a-fA-F])(?!.'[\s,}\]]) )
      | '(?P<character> [^\\'\n] | \\.[0-9a-fA-F]{0,2} )'
      | (?:(?<=byte)|(?<=_t)) \{ (?P<braced> [\w ']{1,40} ) \}   # std::byte{0x03}
      | (?P<boundary> [{}\[\];=] )
      | (?P<other> . )""",
    re.DOTALL | re.VERBOSE,
)
# The repeats are bounded because the pattern engine keeps a record of each.
_C_STRING_PIECE: Final = re.compile(
    rb'(?:[^"\\\n]+|\\(?:\r\n|[x0-7][0-9a-fA-F]{0,2}|.)){1,4096}', re.DOTALL
)
_RUST_STRING_PIECE: Final = re.compile(rb'(?:[^"\\]+|\\(?:\r?\n\s*|x\w\w|.)){1,4096}', re.DOTALL)
_END_OF_MACRO: Final = re.compile(rb"(?<!\\)(?<!\\\r)\n|\Z")
#: A short macro with a comment that goes on below it.
_OPEN_COMMENT: Final = re.compile(rb'[^"/]{0,200}/\*(?!.*\*/)', re.DOTALL)
_SPACE: Final = re.compile(rb"\s*")
_MAGIC_BYTES: Final = MAGIC.to_bytes(4, "little"), MAGIC.to_bytes(4, "big")
_LONGEST_ITEM: Final = 120
_LONGEST_DECLARATION: Final = 400


class Initializer:
    """One list of numbers, or one string."""

    def __init__(self, position: int, declaration: bytes) -> None:
        #: Where in the file its first element is.
        self.position = position
        #: The code that leads up to it, without comments.
        self.declaration = declaration
        self.data = bytearray()
        #: The bytes in an element. That is 1 until a number needs more.
        self.width = 1
        #: An element that is no number of that width, and is zero in `data`.
        self.flaw = b""
        #: Whether `flaw` is the first bad element after the magic number, not the first of all.
        self.has_flaw_after_magic = False
        #: How much of `data` is known not to hold the magic number.
        self._searched = 0

    def extend(self, items: list[bytes]) -> None:
        # Generated arrays hold plain numbers, which need no pattern.
        with suppress(ValueError, struct.error):
            values = [int(item, 0) for item in items]
            self.data += struct.pack(f"<{len(values)}{'B' if self.width == 1 else 'I'}", *values)
            return
        for item in items:
            self._append(_compact(item))

    def _append(self, item: bytes) -> None:
        value = literals.integer(item)
        if value is not None and self.width == 1 and not _fits(value, 1) and not self._has_magic():
            # The elements are words, so widen those read so far.
            narrow, self.data = self.data, bytearray(4 * len(self.data))
            self.data[::4], self.width, self._searched = narrow, 4, 0
        if value is None or not _fits(value, self.width):
            if not self.has_flaw_after_magic:
                self.has_flaw_after_magic = self._has_magic()
                if self.has_flaw_after_magic or not self.flaw:
                    self.flaw = item or b","
            value = 0
        self.data += value.to_bytes(self.width, "little", signed=value < 0)

    def _has_magic(self) -> bool:
        if self.has_flaw_after_magic:
            return True
        if any(self.data.find(magic, self._searched) >= 0 for magic in _MAGIC_BYTES):
            return True
        self._searched = max(len(self.data) - 3, 0)
        return False


def initializers_in(code: bytes) -> Iterator[Initializer]:
    return _Scanner(code, 0, len(code)).run()


class _Scanner:
    def __init__(self, code: bytes, start: int, end: int, macro: bytes = b"") -> None:
        self.code = code
        self.at = start
        self.end = end
        self.in_macro = bool(macro)
        #: The last of the code since a statement or a block ended.
        self.recent = b""
        #: What `recent` was at the `=` of this statement.
        self.assignment = macro + b"=" if macro else b""
        self.numbers: Initializer | None = None
        self.string: Initializer | None = None
        #: The text since the last comma.
        self.item = b""

    def run(self) -> Iterator[Initializer]:
        while token := _TOKEN.match(self.code, self.at, self.end):
            kind, self.at = token.lastgroup, token.end()
            if kind in ("comment", "directive"):
                self.item = _compact(self.item + b" ")
            elif kind == "define" and not self.in_macro:
                yield from self._macro(token["macro"])
            elif kind == "string":
                self._string(token.start())
            elif kind != "separator":
                if self.string and token[0].strip() not in (b"", b"+", b"\\"):
                    yield self.string
                    self.string = None
                if kind == "boundary":
                    yield from self._boundary(token[0])
                else:
                    self._code(token.start(), _plain_text(token))
        yield from self._boundary(b";")
        if self.string:
            yield self.string

    def _macro(self, name: bytes) -> Iterator[Initializer]:
        end = _END_OF_MACRO.search(self.code, self.at)
        start, self.at = self.at, end.start() if end else self.end
        if _OPEN_COMMENT.match(self.code, start, self.at):
            self.at = self.code.find(b"/*", start)
        return _Scanner(self.code, start, self.at, name).run()

    def _string(self, start: int) -> None:
        """Literals that follow each other are one string."""
        self.string = self.string or Initializer(start, self.assignment or self.recent)
        is_rust = self.code[start - 1 : start] == b"b"
        pattern = _RUST_STRING_PIECE if is_rust else _C_STRING_PIECE
        while piece := pattern.match(self.code, self.at, self.end):
            self.string.data += literals.unescaped(piece[0], is_rust)
            self.at = piece.end()
        self.at = min(self.at + 1, self.end)
        self.item = _compact(self.item + b'"..."')

    def _code(self, start: int, text: bytes) -> None:
        if self.numbers is None and not text.isspace():
            space = _SPACE.match(self.code, start)
            self.numbers = Initializer(space.end() if space else 0, self.assignment or self.recent)
        *items, rest = (self.item + text).split(b",")
        if items and self.numbers:
            self.numbers.extend(items)
        self.item = _compact(rest)
        self.recent = (self.recent + text)[-_LONGEST_DECLARATION:]

    def _boundary(self, mark: bytes) -> Iterator[Initializer]:
        # Most stretches between two marks are plain code, with neither a comma nor a number.
        if self.numbers and (self.numbers.data or self.item[:1].isdigit()):
            if self.item.strip():
                self.numbers.extend([self.item])
            yield self.numbers
        self.numbers, self.item = None, b""
        self.recent = b"" if mark in b";}" else self.recent + mark
        self.recent = self.recent[-_LONGEST_DECLARATION:]
        if mark == b"=":
            self.assignment = self.recent
        elif mark == b";":
            self.assignment = b""


def _plain_text(token: re.Match[bytes]) -> bytes:
    """The token in a form that `literals.integer` reads, if it is part of a number."""
    if token.lastgroup == "character":
        return b"%d" % literals.unescaped(token["character"])[0]
    if token.lastgroup == "braced":
        return b"(%b)" % token["braced"].replace(b"'", b"")
    return b'"..."' if token.lastgroup == "raw" else token[0].replace(b"\\", b" ")


def _compact(item: bytes) -> bytes:
    """Bounds the work on an element. One that has to be cut ends in dots, so it is no number."""
    if len(item) > _LONGEST_ITEM:
        item = b" ".join(item.split()) + (b" " if item[-1:].isspace() else b"")
    return item.lstrip() if len(item) <= _LONGEST_ITEM else item[: _LONGEST_ITEM - 3] + b"..."


def _fits(value: int, width: int) -> bool:
    return -(1 << 8 * width - 1) <= value < 1 << 8 * width
