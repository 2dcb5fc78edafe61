"""Recognises a binary whose line ends were converted, as if it were text."""

from typing import Final, Literal

from spvguard.spirv.header import HEADER_WORDS
from spvguard.spirv.tables.core import INSTRUCTIONS

#: Embedded source text, which is where binaries have CRLF, comes within so many instructions.
_PREAMBLE: Final = 100
#: The search for lost bytes gives up after about a second.
_MOST_STEPS: Final = 1_000_000


def conversion_in(data: bytes) -> str:
    """Says how the line ends were converted, or "" if there is no sign of that."""
    pairs = data.count(b"\r\n")
    if 0 < pairs == data.count(b"\n"):
        restored = data.replace(b"\r\n", b"\n")
        if not _lines_up(data, len(data)) and _lines_up(restored, len(data)):
            return "each LF became CRLF"
    is_suspect = len(data) % 4 or not _lines_up(data, _PREAMBLE)
    return "each CRLF became LF" if is_suspect and _lacks_returns(data) else ""


def _lacks_returns(data: bytes) -> bool:
    """Whether the instructions line up if some of their LFs are taken to have lost a CR."""
    # Each pair is the rest of an instruction: where to look for its next LF, and where it ends.
    pending, seen = [(0, 4 * HEADER_WORDS)], set()
    for _ in range(_MOST_STEPS):
        if not pending:
            break
        start, end = pending.pop()
        if end == len(data):
            return True
        if start < end < len(data) and (start, end) not in seen:
            seen.add((start, end))
            if after_newline := data.find(b"\n", start, end) + 1:
                pending.append((after_newline, end - 1))
            pending.append((end, _end_of(data, end)))
    return False


def _lines_up(data: bytes, count: int) -> bool:
    """Whether `count` instructions follow the header, or fewer that end with the data."""
    offset = 4 * HEADER_WORDS
    for _ in range(count):
        if offset == len(data):
            return True
        end = _end_of(data, offset)
        if not offset < end <= len(data):
            return False
        offset = end
    return True


def _end_of(data: bytes, offset: int) -> int:
    """Where the instruction at `offset` ends, or `offset` itself if its opcode is unknown."""
    order: Literal["little", "big"] = "little" if data[0] == 3 else "big"
    count, opcode = divmod(int.from_bytes(data[offset : offset + 4], order), 1 << 16)
    return offset + 4 * count if opcode in INSTRUCTIONS else offset
