"""Says which shader code no compilation reaches."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Final

from spvguard.report.text import counted, safe_lines
from spvguard.runs.coverage.gaps import Gaps
from spvguard.storage import paths

_NAMES_IN_A_LINE: Final = 6
_MOST_LINES: Final = 20


def coverage_text(gaps: Gaps) -> str:
    if not gaps.sources:
        return "No [[source]] table covers a file, so there is no coverage to report.\n"
    complete = "The compilations read every header, and set every macro that the sources test."
    return safe_lines(list(gap_lines(gaps, _MOST_LINES)) or [complete])


def gap_lines(gaps: Gaps, most_lines: int) -> Iterator[str]:
    """Headers by folder, and macros by the first file that tests them. The longest come first."""
    by_folder: dict[Path, list[str]] = {}
    for header in gaps.headers:
        by_folder.setdefault(header.parent, []).append(header.name)
    if by_folder:
        yield f"No compilation reads {counted(len(gaps.headers), 'header')}:"
        yield from _grouped(by_folder, "folder", most_lines)
    by_file: dict[Path, list[str]] = {}
    for name, files in gaps.macros.items():
        others = f" (+{counted(len(files) - 1, 'file')})" if len(files) > 1 else ""
        by_file.setdefault(files[0], []).append(name + others)
    if by_file:
        yield f"No compilation sets {counted(len(gaps.macros), 'macro')} that the sources test:"
        yield from _grouped(by_file, "file", most_lines)
        yield "  If your application sets one, add it to the `variants` or `matrix` of a table."


def some_of(names: Sequence[str], most: int) -> str:
    named = ", ".join(names[:most])
    return f"{named} and {len(names) - most} more" if len(names) > most else named


def _grouped(groups: Mapping[Path, list[str]], kind: str, most_lines: int) -> Iterator[str]:
    ordered = sorted(groups, key=lambda place: (-len(groups[place]), place))
    for place in ordered[:most_lines]:
        most = _NAMES_IN_A_LINE * max(most_lines // len(groups), 1)
        yield f"  {paths.display(place)}: {some_of(groups[place], most)}"
    if rest := ordered[most_lines:]:
        count = sum(len(groups[place]) for place in rest)
        places = counted(len(rest), f"other {kind}")
        yield f"  and {count} in {places}; `spvguard check --coverage PATH` lists those of one part"
