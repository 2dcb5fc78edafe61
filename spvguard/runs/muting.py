"""Applies `// spvguard: ignore` comments, and finds those that mute nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.config import names
from spvguard.config.policy import keys_of
from spvguard.config.project import Job, Project
from spvguard.engine import input_rules
from spvguard.inputs.kind import IgnoreComment
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.model.errors import SetupError
from spvguard.storage import paths

_LONGEST_NAME: Final = 200
#: A comment's file and line, and one of its names.
_Entry = tuple[str, int, str]


class IdleComment(NamedTuple):
    #: The path of a job that has read it.
    seen_by: Path
    file: str
    line: int
    message: str


class Muting:
    def __init__(self) -> None:
        #: Each entry that a check has seen, with the job that saw it; its own file's if possible.
        self._seen: dict[_Entry, Job] = {}
        #: Those that muted something, or might have in a fuller check.
        self._needed: set[_Entry] = set()

    def apply(
        self, job: Job, comments: Iterable[IgnoreComment], found: Sequence[Diagnostic]
    ) -> tuple[list[Diagnostic], list[Diagnostic]]:
        """The diagnostics that no comment mutes, and the others."""
        by_line: dict[tuple[str | None, str, int], list[_Entry]] = {}
        # An error can keep checks from running, such as all those for hazards.
        has_errors = any(diagnostic.severity == ERROR for diagnostic in found)
        for comment in dict.fromkeys(comments):
            for name in comment.names or ("",):
                entry = comment.shown, comment.line, name[:_LONGEST_NAME]
                place = comment.module, comment.file.replace("\\", "/"), comment.muted_line
                by_line.setdefault(place, []).append(entry)
                if entry not in self._seen or comment.shown == job.name:
                    self._seen[entry] = job
                if has_errors or not job.policy.ignore.isdisjoint(_meaning(entry[2])[0]):
                    self._needed.add(entry)
        kept: list[Diagnostic] = []
        muted: list[Diagnostic] = []
        for diagnostic in found:
            entries = []
            if (source := diagnostic.source) and diagnostic.rule not in input_rules.IDS:
                for module in dict.fromkeys([None, diagnostic.module]):
                    entries += by_line.get((module, source.path, source.line), [])
            keys = keys_of(diagnostic)
            matching = [entry for entry in entries if not _meaning(entry[2])[0].isdisjoint(keys)]
            self._needed.update(matching)
            (muted if matching else kept).append(diagnostic)
        return kept, muted

    def idle(
        self, project: Project, walked: Sequence[Path], is_whole: bool
    ) -> Iterator[IdleComment]:
        """`is_whole` says whether every file of the run was compiled and read."""
        flags = project.overrides
        is_narrowed = flags.errors_only or flags.profiles or flags.target_env or flags.options
        places = [project.folder(folder).place for folder in walked] if is_whole else []
        for entry in sorted(self._seen):
            (file, line, name), job = entry, self._seen[entry]
            start, root = "`spvguard: ignore`", job.folder.root
            # Other shaders may need a header's comment, and other builds that of a binary's source.
            is_covered = any(map(root.is_relative_to, places)) and _is_inside(file, root)
            if problem := _meaning(name)[1]:
                yield IdleComment(job.path, file, line, f"{start} {problem}")
            elif (file == job.name or is_covered) and not (is_narrowed or entry in self._needed):
                yield IdleComment(job.path, file, line, f"{start} mutes no {name} here; remove it")


@lru_cache(maxsize=1024)
def _meaning(name: str) -> tuple[frozenset[str], str]:
    """The ids and VUID numbers that a name stands for, or else what is wrong with it."""
    if not name:
        return frozenset(), "names no rule"
    try:
        return names.rule_keys([name]), ""
    except SetupError as problem:
        return frozenset(), f"names an {problem}"


def _is_inside(file: str, root: Path) -> bool:
    return "\0" not in file and paths.absolute(file).is_relative_to(root)
