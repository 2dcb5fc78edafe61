"""Known errors that do not fail a run.

A baseline counts the errors of each file by rule and VUID, so that an entry outlives new ids,
positions and wordings. A file that does not decode could hide anything, so its entry holds for
that exact content alone.
"""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.config.project import Job, Project
from spvguard.engine import input_rules
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.model.errors import naming
from spvguard.runs.results import FileReport
from spvguard.storage import files

FORMAT_VERSION: Final = 1
LARGEST_BASELINE: Final = 64 << 20


class Entry(NamedTuple):
    rule: str
    vuid: str = ""
    sha256: str = ""


def entry_of(error: Diagnostic, digest: str) -> Entry:
    return Entry(error.rule, error.vuid or "", digest if error.rule in input_rules.IDS else "")


def count_errors(report: FileReport, digest: str) -> Counter[Entry]:
    return Counter(
        entry_of(e, digest) for e in report.errors if e.rule not in input_rules.UNCHECKED
    )


class Baseline:
    def __init__(self, path: Path) -> None:
        self.path = path
        #: By the module's path from the baseline's folder.
        self.entries: dict[str, Counter[Entry]] = {}
        if os.path.lexists(path):
            with naming(files.display(path)):
                self._load(files.read_text(path, LARGEST_BASELINE))

    def key(self, job: Job) -> str:
        import unicodedata

        same_drive = job.place.drive.lower() == self.path.drive.lower()
        path = Path(os.path.relpath(job.place, self.path.parent)) if same_drive else job.place
        # macOS may hand out accents decomposed.
        return unicodedata.normalize("NFC", path.as_posix())

    def absent(self, jobs: Sequence[Job], folders: Sequence[Path]) -> list[str]:
        present = {self.key(job) for job in jobs} if self.entries and folders else set()
        return [
            key
            for key in sorted(self.entries.keys() - present)
            if any(files.absolute(self.path.parent / key).is_relative_to(each) for each in folders)
        ]

    def record(self, job: Job, found: Counter[Entry], only_known: bool) -> None:
        key = self.key(job)
        known = _under_current_names(self.entries.get(key, Counter()), found)
        self.entries[key] = found & known if only_known else found

    def _load(self, text: str) -> None:
        from spvguard.runs.baseline_format import parse

        for row in parse(text, FORMAT_VERSION):
            entry = Entry(row.rule, row.vuid, row.sha256)
            self.entries.setdefault(row.path, Counter())[entry] += row.count

    def save(self) -> None:
        """One entry a line, sorted, so that it diffs and merges well."""
        rows = [
            {"path": path, **{k: v for k, v in entry._asdict().items() if v}, "count": count}
            for path, counts in sorted(self.entries.items())
            for entry, count in sorted(counts.items())
        ]
        lines = ",".join(f"\n    {json.dumps(row)}" for row in rows)
        text = f'{{\n  "version": {FORMAT_VERSION},\n  "errors": [{lines}\n  ]\n}}\n'
        files.write_text(self.path, text)


class Baselines:
    """The baselines that govern some jobs. All are read at once, so a damaged one stops early."""

    def __init__(self, project: Project, jobs: Sequence[Job], walked: Sequence[Path]) -> None:
        folders = {job.path.parent for job in jobs}.union(walked)
        paths = {folder: project.baseline(folder) for folder in folders}
        self.all = {path: Baseline(path) for path in sorted(set(filter(None, paths.values())))}
        self._by_folder = {folder: self.all[path] for folder, path in paths.items() if path}
        places = [project.folder_place(folder) for folder in walked]
        #: The modules that have entries, but are no longer found in the walked folders.
        self.gone = [(each, key) for each in self.all.values() for key in each.absent(jobs, places)]
        self._stale = [f"{key}, which is gone" for _, key in self.gone]

    def of(self, job: Job) -> Baseline | None:
        return self._by_folder.get(job.path.parent)

    def apply(self, job: Job, report: FileReport, digest: str) -> FileReport:
        baseline = self.of(job)
        allowed = baseline.entries.get(baseline.key(job)) if baseline and baseline.entries else None
        if not allowed:
            return report
        found = count_errors(report, digest)
        allowed = _under_current_names(allowed, found)
        if not any(error.rule in input_rules.UNCHECKED for error in report.errors):
            self._stale += [f"{job.name}: {e.vuid or e.rule}" for e in allowed - found]
        kept = []
        for each in report.diagnostics:
            entry = entry_of(each, digest)
            if each.severity != ERROR or not allowed[entry] or not found[entry]:
                kept.append(each)
            elif found[entry] > allowed[entry]:
                # Nothing tells which of them is the new one.
                note = f"the baseline allows {allowed[entry]} of these {found[entry]}"
                kept.append(each._replace(help=f"{each.help}; {note}" if each.help else note))
        return report._replace(diagnostics=kept, baselined=len(report.diagnostics) - len(kept))

    def notices(self) -> list[str]:
        remedy = "`spvguard baseline --prune` removes it"
        return [f"stale baseline entry for {what}; {remedy}" for what in self._stale]


def _under_current_names(allowed: Counter[Entry], found: Counter[Entry]) -> Counter[Entry]:
    """An entry goes on holding when Khronos renames its VUID, or when its rule gains one."""
    from spvguard.engine.catalog import RENAMED

    renamed: Counter[Entry] = Counter()
    for entry, count in allowed.items():
        heirs = [
            each
            for each in found
            if (each.rule, each.sha256) == (entry.rule, entry.sha256) and each not in allowed
            if not entry.vuid or each.vuid[-5:] == RENAMED.get(entry.vuid)
        ]
        renamed[heirs[0] if heirs and entry not in found else entry] += count
    return renamed
