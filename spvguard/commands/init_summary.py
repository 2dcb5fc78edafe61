"""Says which sources `init` has found, and which it has left out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Final

from spvguard.report.text import counted
from spvguard.storage import paths
from spvguard.workflows.init.search import Omission, SourceSearch

_MOST_NAMES: Final = 3
_MOST_CAUSES: Final = 20
_AGAIN: Final = "delete the config and run `spvguard init` again"
#: The reason for each omission, and what the user can do about it.
_EXPLANATIONS: Final = {
    Omission.HEADER: ("that other sources include", ""),
    Omission.NO_ENTRY_POINT: ("without an entry point", ""),
    Omission.VENDORED: ("of third parties", ""),
    Omission.NO_COMPILER: (
        "for lack of a compiler",
        f"Install the Vulkan SDK or put the compiler on PATH, then {_AGAIN}.",
    ),
    Omission.MISSING_INCLUDE: (
        "for lack of a header",
        f"If it lies outside the project, {_AGAIN} with `-I FOLDER`.",
    ),
    Omission.FAILS: (
        "that failed to compile",
        "Correct them or declare their `defines`, then move them from `exclude` to a [[source]].",
    ),
}


def search_summary(search: SourceSearch) -> Iterator[str]:
    for compiler, count in Counter(source.compiler for source in search.sources.values()).items():
        yield f"{compiler} compiles {counted(count, 'source')}."
    for why, (reason, advice) in _EXPLANATIONS.items():
        by_cause: dict[str, list[Path]] = {}
        for path, left_out in sorted(search.left_out.items()):
            if left_out.why is why:
                by_cause.setdefault(left_out.details, []).append(path)
        if not by_cause:
            continue
        head = f"Left out {counted(sum(map(len, by_cause.values())), 'file')} {reason}:"
        if not advice:
            yield f"{head} {_some_of(by_cause[''])}"
            continue
        yield head
        for cause, files in list(by_cause.items())[:_MOST_CAUSES]:
            yield f"  {_some_of(files, 1)}: {cause}"
        if len(by_cause) > _MOST_CAUSES:
            yield f"  and others, for {counted(len(by_cause) - _MOST_CAUSES, 'more cause')}"
        yield f"  {advice}"


def _some_of(files: list[Path], most: int = _MOST_NAMES) -> str:
    named = ", ".join(map(paths.display, files[:most]))
    return f"{named} and {len(files) - most} more" if len(files) > most else named
