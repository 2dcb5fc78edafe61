"""The words that a text assembles to, and where in the text they came from."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import Final

from spvguard.spirv.grammar import Version
from spvguard.spirv.header import MAGIC

_LONGEST_LINE: Final = 1000


class Assembly:
    def __init__(self, text: str, version: Version) -> None:
        self.text = text
        self.words = [MAGIC, version[0] << 16 | version[1] << 8, 0, 0, 0]
        #: The number assigned to each id, by its spelling in the text.
        self.ids: dict[str, int] = {}
        #: Maps the word offset of each instruction to its character offset in the text.
        self.starts: dict[int, int] = {}

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def position(self, character: int) -> tuple[int, int]:
        """The line and column, both counted from 1."""
        line = bisect_right(self._line_starts, character)
        return line, character - self._line_starts[line - 1] + 1

    def position_of_word(self, offset: int) -> tuple[int | None, int | None]:
        return self.position(self.starts[offset]) if offset in self.starts else (None, None)

    def line(self, number: int) -> str:
        """The text of a line, cut short because a whole module may be on one line."""
        start, end = self._line_starts[number - 1 : number + 1]
        return self.text[start : min(end, start + _LONGEST_LINE)].rstrip()
