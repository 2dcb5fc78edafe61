"""Applies baselines: the known errors that do not fail a run."""

from __future__ import annotations

import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final

from spvguard.config.project import Job, Project
from spvguard.engine import input_rules
from spvguard.inputs.kind import LARGEST_FILE
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.model.errors import naming
from spvguard.runs.baseline_entries import (
    BaselineEntry,
    Entries,
    compare,
    entry_of,
    under_current_names,
)
from spvguard.runs.results import FileReport
from spvguard.storage import paths
from spvguard.storage.snapshot import ReadError, Remembered, Snapshot

LARGEST_BASELINE: Final = 64 << 20


class Baseline:
    def __init__(self, path: Path, snapshot: Snapshot) -> None:
        """Raises SetupError."""
        self.path = path
        #: By `key`.
        self.entries: dict[str, Entries] = {}
        if snapshot.exists(path):
            from spvguard.runs.baseline_format import parse

            with naming(paths.display(path)):
                self.entries = parse(snapshot.read_text(path, LARGEST_BASELINE))

    def key(self, place: Path) -> str:
        """The path from the baseline's folder."""
        same_drive = place.drive.lower() == self.path.drive.lower()
        path = Path(os.path.relpath(place, self.path.parent)) if same_drive else place
        # macOS may hand out accents decomposed.
        return unicodedata.normalize("NFC", path.as_posix())


class Baselines:
    """Those of a project. The methods raise SetupError for one that is damaged."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.at = Remembered(project.snapshot, self._read)

    def of(self, job: Job) -> Baseline | None:
        return self.at(job.folder.baseline) if job.folder.baseline else None

    def entries(self, job: Job, errors: Sequence[Diagnostic]) -> list[BaselineEntry]:
        """The entry that would allow each of a job's errors."""
        digest = self._digest(job) if any(e.rule in input_rules.IDS for e in errors) else ""
        return [entry_of(error, digest, self._other_stages(job, error)) for error in errors]

    def apply(self, job: Job, report: FileReport) -> tuple[FileReport, list[str]]:
        """The report without the errors that are allowed, and the rules of stale entries."""
        baseline = self.of(job)
        allowed = baseline and baseline.entries and baseline.entries.get(baseline.key(job.place))
        if not allowed:
            return report, []
        errors = [each for each in report.errors if each.rule not in input_rules.UNCHECKED]
        entries = dict(zip(map(id, errors), self.entries(job, errors), strict=True))
        found = Counter(entries[id(each)] for each in errors)
        allowed = under_current_names(allowed, found)
        exceeded, unused = compare(found, allowed)
        kept, excused = [], []
        for each in report.diagnostics:
            if each.severity != ERROR or id(each) not in entries:
                kept.append(each)
            elif entries[id(each)].fault not in exceeded:
                excused.append(each)
            else:
                kept.append(_with_allowance(each, entries[id(each)], found, allowed))
        hides = any(each.hides_dependents or each.rule in input_rules.IDS for each in excused)
        report = report._replace(
            diagnostics=kept,
            baselined=len(excused),
            is_partly_checked=report.is_partly_checked or hides,
        )
        was_checked = len(errors) == len(report.errors) + len(excused)
        stale = [e.vuid or e.rule for e in unused if was_checked and e.fault not in exceeded]
        return report, list(dict.fromkeys(stale))

    def gone(self, jobs: Sequence[Job], walked: Sequence[Path]) -> list[tuple[Baseline, str]]:
        """The keys of the files that have entries, but that the walk no longer finds."""
        folders = [self._project.folder(each) for each in walked]
        for path in filter(None, [folder.baseline for folder in folders]):
            self.at(path)
        found = []
        for baseline in self.at.values() if walked else ():
            present = {baseline.key(job.place) for job in jobs} if baseline.entries else set()
            for key in sorted(baseline.entries.keys() - present):
                place = Path(os.path.normpath(baseline.path.parent / key))
                if any(place.is_relative_to(folder.place) for folder in folders) and not any(
                    self._project.snapshot.exists(path)
                    for path in self._project.places.locations(place)
                    if not any(map(path.is_relative_to, walked))
                ):
                    found.append((baseline, key))
        return found

    def _read(self, path: Path) -> Baseline:
        return Baseline(path, self._project.snapshot)

    def _digest(self, job: Job) -> str:
        import hashlib

        with suppress(ReadError):
            data = self._project.snapshot.read(job.path, LARGEST_FILE)
            # Git may convert the line ends of text.
            return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()
        return ""

    def _other_stages(self, job: Job, error: Diagnostic) -> set[str]:
        baseline = self.of(job)
        others = [paths.absolute(e.path) for e in error.related if e.path and e.path != job.name]
        places = [self._project.places.of_folder(each.parent) / each.name for each in others]
        return {baseline.key(place) for place in places} if baseline else set()


def _with_allowance(
    error: Diagnostic, entry: BaselineEntry, found: Entries, allowed: Entries
) -> Diagnostic:
    """Says how far the baseline goes, since nothing tells which of several errors is new."""
    alike = [each for each in allowed if each.fault == entry.fault and each.profiles is not None]
    count = sum(allowed[each] for each in alike) + allowed[entry.in_format_1]
    if not count:
        return error
    counted = [each for each in found if each.in_format_1 == entry.in_format_1]
    total = sum(found[each] for each in counted if not alike or each.fault == entry.fault)
    note = f"the baseline allows {count} of these {total}"
    if alike and total <= count:
        largest = max((each.amount or 0 for each in alike), key=abs)
        profiles = sorted({name for each in alike for name in each.profiles or ()})
        note = "the baseline allows this"
        note += f" up to {largest}" if largest else ""
        note += f" on {', '.join(profiles)}" if profiles else " without a profile"
    clauses = error.excerpt.help_clauses
    excerpt = error.excerpt._replace(help_clauses=clauses and [*clauses, note])
    return error._replace(help=f"{error.help}; {note}" if error.help else note, excerpt=excerpt)
