"""Applies baselines: the known errors that do not fail a run."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Final

from spvguard.config.lookup import is_in_gitmodules
from spvguard.config.project import BASELINE_NAME, Job, Project
from spvguard.engine import input_rules
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.model.errors import naming
from spvguard.runs.results import FileReport
from spvguard.storage import evidence, paths
from spvguard.storage.snapshot import ReadError, Remembered, Snapshot

# Most projects have no baseline, so the code for its entries is imported where it is needed.
if TYPE_CHECKING:
    from spvguard.runs.baselines.baseline_entries import BaselineEntry, Entries

LARGEST_BASELINE: Final = 64 << 20


class Baseline:
    def __init__(self, path: Path, snapshot: Snapshot) -> None:
        """Raises SetupError."""
        self.path = path
        #: By `key`.
        self.entries: dict[str, Entries] = {}
        #: The keys of the files that were in a build tree when they were recorded.
        self.generated: set[str] = set()
        if snapshot.exists(path):
            from spvguard.runs.baselines.baseline_format import parse

            with naming(paths.display(path)):
                self.entries, self.generated = parse(snapshot.read_text(path, LARGEST_BASELINE))

    def key(self, place: Path) -> str:
        """The path from the baseline's folder."""
        same_drive = place.drive.lower() == self.path.drive.lower()
        path = Path(os.path.relpath(place, self.path.parent)) if same_drive else place
        return paths.composed(path.as_posix())


class Baselines:
    """A project's baselines. The methods raise SetupError for one that is damaged."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.at = Remembered(project.snapshot, self._read)
        #: The paths of the stages of the pipelines that the run could not link.
        self.unlinked: set[Path] = set()

    def of(self, job: Job) -> Baseline | None:
        return self.at(job.folder.baseline) if job.folder.baseline else None

    def entries(self, job: Job, errors: Sequence[Diagnostic]) -> list[BaselineEntry]:
        """The entry that would allow each of a job's errors."""
        from spvguard.runs.baselines.baseline_entries import entry_of

        rules = {error.rule for error in errors} & input_rules.IDS
        digest = self._digest(job, input_rules.COMPILE_ERROR.id in rules) if rules else ""
        return [entry_of(error, digest, self._other_stages(job, error)) for error in errors]

    def brought_up_to_date(self, job: Job, allowed: Entries, found: Entries) -> Entries:
        """A job's stored entries, under the VUIDs and digests that its errors have now."""
        from spvguard.runs.baselines.baseline_entries import under_current_names

        compile_error = input_rules.COMPILE_ERROR.id
        if digest := next((entry.sha256 for entry in found if entry.rule == compile_error), ""):
            # Before 0.3, a digest left out the headers.
            without_headers = self._digest(job, with_headers=False)
            allowed = Counter(
                entry._replace(sha256=digest) if entry.sha256 == without_headers else entry
                for entry in allowed.elements()
            )
        return under_current_names(allowed, found)

    def apply(self, job: Job, report: FileReport) -> tuple[FileReport, list[str]]:
        """The report without the errors that are allowed, and the rules of stale entries."""
        baseline = self.of(job)
        if not (baseline and baseline.entries):
            return report, []
        own = baseline.entries.get(baseline.key(job.place))
        if not (allowed := own or _entries_of_source(baseline, job)):
            return report, []
        from spvguard.runs.baselines.baseline_entries import compare

        errors = [error for error in report.errors if error.rule not in input_rules.UNCHECKED]
        current = [entry if own else _unnamed(entry) for entry in self.entries(job, errors)]
        entries = dict(zip(map(id, errors), current, strict=True))
        found = Counter(current)
        allowed = self.brought_up_to_date(job, allowed, found)
        exceeded, unused = compare(found, allowed)
        kept, excused = [], []
        for diagnostic in report.diagnostics:
            if diagnostic.severity != ERROR or id(diagnostic) not in entries:
                kept.append(diagnostic)
            elif entries[id(diagnostic)].fault not in exceeded:
                excused.append(diagnostic)
            else:
                kept.append(_with_allowance(diagnostic, entries[id(diagnostic)], found, allowed))
        hides = any(map(may_hide_others, excused))
        report = report._replace(
            diagnostics=kept,
            baselined=len(excused),
            is_partly_checked=report.is_partly_checked or hides,
        )
        could_not_check = len(errors) != len(report.errors) + len(excused)
        if could_not_check or not own or any(map(may_hide_others, report.errors)):
            return report, []
        stale = [
            entry.vuid or entry.rule
            for entry in unused
            if entry.fault not in exceeded and not self.untested(job, Counter([entry]), found)
        ]
        return report, list(dict.fromkeys(stale))

    def untested(self, job: Job, entries: Entries, found: Entries) -> Entries:
        """The share of the entries that is about an unlinked pipeline, or not about --profile."""
        faults = {current.fault for current in found}
        tested = {profile.name for profile in job.settings.profiles}
        tested.update(name for current in found for name in current.profiles or ())
        untested: Entries = Counter()
        for entry, count in entries.items():
            others = tuple(name for name in entry.profiles or () if name not in tested)
            if entry.stages and job.path in self.unlinked and entry.fault not in faults:
                untested[entry] += count
            elif others and self._project.overrides.profiles is not None:
                # An entry without a cause holds on any profile, so a second would allow too much.
                is_needed = entry.cause or entry.fault not in faults
                untested[entry._replace(profiles=others)] += count if is_needed else 0
        return +untested

    def gone(self, jobs: Sequence[Job], walked: Sequence[Path]) -> list[tuple[Baseline, str]]:
        """The keys of the files in these folders that have entries, but exist no more."""
        folders = [self._project.folder(walked_folder) for walked_folder in walked]
        for path in filter(None, [folder.baseline for folder in folders]):
            self.at(path)
        places, found = self._project.places, {}
        for baseline in self.at.values() if walked else ():
            present = {baseline.key(job.place) for job in jobs} if baseline.entries else set()
            unseen = set() if places.source else baseline.generated
            for key in sorted(baseline.entries.keys() - present - unseen):
                place = Path(os.path.normpath(baseline.path.parent / key))
                is_walked = any(place.is_relative_to(folder.place) for folder in folders)
                if is_walked and not any(map(self._exists, places.locations(place))):
                    found[baseline, key] = place
        absent = _outside_sparse_checkout() if found else set()
        above = {parent for place in found.values() for parent in place.parents}
        absent.update(filter(self._is_absent_submodule, above))
        return [
            candidate
            for candidate, place in found.items()
            if absent.isdisjoint((place, *place.parents))
        ]

    def misplaced(self, jobs: Sequence[Job]) -> list[str]:
        """Notices about the baselines above these files that a new config has superseded."""
        found: dict[Path, Path] = {}
        for place, _, root, baseline in sorted({job.folder for job in jobs}, key=itemgetter(0)):
            for above in (place, *place.parents):
                other = above / BASELINE_NAME
                is_candidate = above.is_relative_to(root) and other != baseline
                if baseline and is_candidate and evidence.ask(os.path.isfile, other):
                    found.setdefault(other, baseline)
        return [
            f"{paths.display(other)} is not read for the modules whose root config puts their "
            f"baseline at {paths.display(baseline)}"
            for other, baseline in found.items()
        ]

    def _exists(self, path: Path) -> bool:
        """Under this exact name, also on a case-insensitive file system."""
        snapshot = self._project.snapshot
        return snapshot.exists(path) and snapshot.spelled(path) == path

    def _is_absent_submodule(self, folder: Path) -> bool:
        """Git leaves an empty folder for one that is not checked out."""
        snapshot = self._project.snapshot
        with suppress(ReadError):
            is_submodule = snapshot.is_folder(folder) and is_in_gitmodules(snapshot, folder)
            return is_submodule and not snapshot.listing(folder)
        return False

    def _read(self, path: Path) -> Baseline:
        return Baseline(path, self._project.snapshot)

    def _digest(self, job: Job, with_headers: bool) -> str:
        from spvguard.runs.coverage.source_reads import file_digest, source_digest

        snapshot = self._project.snapshot
        return source_digest(snapshot, job) if with_headers else file_digest(snapshot, job.path)

    def _other_stages(self, job: Job, error: Diagnostic) -> set[str]:
        baseline = self.of(job)
        others = [paths.absolute(e.path) for e in error.related if e.path and e.path != job.name]
        places = [self._project.places.of_folder(other.parent) / other.name for other in others]
        return {baseline.key(place) for place in places} if baseline else set()


def may_hide_others(error: Diagnostic) -> bool:
    return error.hides_dependents or error.rule in input_rules.IDS


def _entries_of_source(baseline: Baseline, binary: Job) -> Entries:
    found: Entries = Counter()
    if source := binary.built_from:
        for entry, count in baseline.entries.get(baseline.key(source.place), Counter()).items():
            if source.variant is None or entry.module in ("", source.variant):
                found[_unnamed(entry)] += count
    return found


def _unnamed(entry: BaselineEntry) -> BaselineEntry:
    """Without the names in which a source and its binary differ."""
    return entry._replace(module="", stages=())


def _outside_sparse_checkout() -> set[Path]:
    from spvguard.storage.git import GitError, Repository

    with suppress(GitError):
        repository = Repository()
        listed = repository.records("ls-files", "-z", "-t")
        return {repository.top / record[2:] for record in listed if record.startswith("S ")}
    return set()


def _with_allowance(
    error: Diagnostic, entry: BaselineEntry, found: Entries, allowed: Entries
) -> Diagnostic:
    """Notes how many errors the baseline allows, since it cannot identify the new one."""
    alike = [
        known for known in allowed if known.fault == entry.fault and known.profiles is not None
    ]
    count = sum(allowed[known] for known in alike) + allowed[entry.in_format_1]
    if not count:
        return error
    counted = [current for current in found if current.in_format_1 == entry.in_format_1]
    total = sum(found[current] for current in counted if not alike or current.fault == entry.fault)
    note = f"the baseline allows {count} of these {total}"
    if alike and total <= count:
        largest = max((known.amount or 0 for known in alike), key=abs)
        profiles = sorted({name for known in alike for name in known.profiles or ()})
        note = "the baseline allows this"
        note += f" up to {largest}" if largest else ""
        note += f" on {', '.join(profiles)}" if profiles else " without a profile"
    clauses = error.excerpt.help_clauses
    excerpt = error.excerpt._replace(help_clauses=clauses and [*clauses, note])
    return error._replace(help=f"{error.help}; {note}" if error.help else note, excerpt=excerpt)
