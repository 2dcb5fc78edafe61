"""Numbers the lines of a source as a compiler does, which follows `#line`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Final

from spvguard.analysis.positions.declarations import without_comments

_DIRECTIVE_START: Final = re.compile(r"#[ \t]*line\b")
_DIRECTIVE: Final = re.compile(r"\s*#\s*line\s+(\d{1,9})\s*")
#: Before GLSL 3.30, #line numbers its own line instead of the next.
_OLD_VERSIONS: Final = ("#version 140", "#version 150", "#version 150 core")


def line_numbers(lines: Iterable[str]) -> Iterator[int | None]:
    """One for each line; None for a `#line` itself. One that names a file is not followed."""
    number, is_old = 1, False
    for line in lines:
        if directive := _DIRECTIVE.fullmatch(line):
            yield None
            number = int(directive[1]) + is_old
        else:
            yield number
            is_old = is_old or line.rstrip() in _OLD_VERSIONS
            number += 1


def written_line(text: str, number: int, column: int | None = None) -> int:
    """The line of the text that has this number. Of several, the last with code at the column."""
    if not _DIRECTIVE_START.search(text):
        return number
    code = without_comments(text).split("\n")
    alike = [index for index, given in enumerate(line_numbers(code)) if given == number]
    fitting = [index for index in alike if len(code[index].rstrip()) >= (column or 1)]
    return (fitting or alike)[-1] + 1 if alike else number
