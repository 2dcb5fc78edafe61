"""Numbers the lines of a source as a compiler does, which follows `#line`.

Only the compiler knows whether a `#line` under an `#if` counts, so a text can have several
numberings.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final, NamedTuple

from spvguard.analysis.positions.declarations import without_comments

#: For each line, the file that `#line` has named, if any, and its number. None for a `#line`
#: itself, and for a line that the compiler skips.
Numbering = list[tuple[str, int] | None]

_DIRECTIVE_START: Final = re.compile(r"#[ \t]*line\b")
_DIRECTIVE: Final = re.compile(r"\s*#\s*line\s+(\d{1,9})\b")
_NAME: Final = re.compile(r'\s*(?:"([^"]*)"|(\d+))')
_CONDITIONAL: Final = re.compile(r"\s*#\s*(if|el|endif)\w*(.*)")
#: Before GLSL 3.30, #line numbers its own line instead of the next.
_OLD_VERSION: Final = re.compile(r"(?m)^[ \t]*#[ \t]*version[ \t]+1[45]0\b")
#: With more branches that have a `#line`, either all count or none does.
_MOST_COMBINED_BRANCHES: Final = 4


class _Renumbering(NamedTuple):
    number: int
    #: None if it leaves the name as it is.
    name: str | None


def has_line_directive(text: str) -> bool:
    return bool(_DIRECTIVE_START.search(text))


def is_own(name: str) -> bool:
    """Debug information keeps the file's name where `#line` gives it a number."""
    return not name or name.isdecimal()


def numberings(text: str) -> list[Numbering]:
    """In the first, every `#line` counts but those under `#if 0`."""
    if not has_line_directive(text):
        return [[("", number) for number in range(1, text.count("\n") + 2)]]
    lines, code = text.split("\n"), without_comments(text)
    extra = 1 if _OLD_VERSION.search(code) else 0
    directives: dict[int, _Renumbering] = {}
    #: Each is known by its first line, and has the line that ends it.
    branch_ends: dict[int, int] = {}
    open_branches: list[int] = []
    dead: list[int] = []
    doubtful: dict[int, None] = {}
    for index, line in enumerate(code.split("\n")):
        if directive := _DIRECTIVE.match(line):
            named = _NAME.match(lines[index], directive.end())
            name = _plain_name(named[1] or named[2] or "") if named else None
            directives[index] = _Renumbering(int(directive[1]) + extra, name)
            doubtful.update(dict.fromkeys(open_branches[-1:]))
        elif conditional := _CONDITIONAL.match(line):
            if conditional[1] != "if" and open_branches:
                branch_ends[open_branches.pop()] = index
            if conditional[1] != "endif":
                open_branches.append(index)
                branch_ends[index] = len(lines)
                if conditional[2].strip() == "0":
                    dead.append(index)
    return [
        _numbering(len(lines), directives, {start: branch_ends[start] for start in dead + skipped})
        for skipped in _combinations([start for start in doubtful if start not in dead])
    ]


def _plain_name(name: str) -> str:
    return re.sub(r"\\+", "/", name)


def _combinations(branches: list[int]) -> list[list[int]]:
    if len(branches) > _MOST_COMBINED_BRANCHES:
        return [[], branches]
    found: list[list[int]] = [[]]
    for branch in branches:
        found += [[*others, branch] for others in found]
    return found


def _numbering(
    count: int, directives: dict[int, _Renumbering], skipped: dict[int, int]
) -> Numbering:
    found: Numbering = []
    name, number, resumes_at = "", 1, 0
    for index in range(count):
        resumes_at = max(resumes_at, skipped.get(index, 0))
        directive = directives.get(index) if index >= resumes_at else None
        found.append(None if directive is not None or index < resumes_at else (name, number))
        number += 1
        if directive is not None:
            number = directive.number
            name = name if directive.name is None else directive.name
    return found


def written_lines(text: str, number: int, name: str = "") -> list[int]:
    """The lines that a compiler may give this number, those with code first, and the last first.

    `name` is the one that `#line` gives their file.
    """
    if not has_line_directive(text):
        return [] if name else [number]
    wanted = re.sub("/+", "/", _plain_name(name))
    alike = {
        index + 1
        for numbering in numberings(text)
        for index, place in enumerate(numbering)
        if place is not None and place[1] == number
        if (re.sub("/+", "/", place[0]) == wanted if name else is_own(place[0]))
    }
    code = without_comments(text).split("\n")
    return sorted(alike, key=lambda line: (not has_code(code[line - 1]), -line))


def has_code(line: str) -> bool:
    """For a line without comments."""
    return line.lstrip()[:1] not in ("", "#")


def fitting_lines(
    text: str, file: str, fit: Callable[[int, str], int]
) -> tuple[dict[int, int], bool]:
    """The index of the line that each number of this file stands for, and whether that is certain.

    `fit` says how well some code suits what is known of the line with a number.
    """
    code, own = without_comments(text).split("\n"), _plain_name(file)
    choices: list[dict[int, int]] = []
    for numbering in numberings(text):
        chosen: dict[int, int] = {}
        for index, place in enumerate(numbering):
            if place is None or not (is_own(place[0]) or place[0] == own):
                continue
            number = place[1]
            rival = code[chosen[number]] if number in chosen else ""
            if not has_code(rival) or (
                has_code(code[index]) and fit(number, code[index]) >= fit(number, rival)
            ):
                chosen[number] = index
        if chosen not in choices:
            choices.append(chosen)
    if len(choices) == 1:
        return choices[0], True
    scores = [
        sum([fit(number, code[index]) for number, index in choice.items()]) for choice in choices
    ]
    return choices[scores.index(max(scores))], scores.count(max(scores)) == 1
