"""Writes the errors of a run into its baselines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Final

from filelock import SoftFileLock, Timeout

from spvguard.engine import input_rules
from spvguard.model.errors import SetupError
from spvguard.runs.baselines.applying import Baseline, may_hide_others
from spvguard.runs.baselines.baseline_entries import Entries, compare, pruned
from spvguard.runs.baselines.baseline_format import text_of
from spvguard.runs.runner import Run, Verdict
from spvguard.storage import paths, writing
from spvguard.storage.working_tree import WorkingTree

_LOCK_SECONDS: Final = 30


def update(run: Run, walked: Sequence[Path], only_prune: bool) -> dict[Path, int | None]:
    """How many errors each baseline then holds; None for one that is not needed.

    Raises SetupError.
    """
    for job, report, _ in run.verdicts:
        for error in report.errors:
            if error.rule in input_rules.UNCHECKED:
                raise SetupError(f"{job.name}: {error.message}; the baseline is left as it was")
    gone = run.baselines.gone([verdict.job for verdict in run.verdicts], walked)
    totals: dict[Path, int | None] = {}
    for path in sorted(known.path for known in run.baselines.at.values()):
        lock = SoftFileLock(path.with_name(f".{path.name}.lock"), timeout=_LOCK_SECONDS)
        try:
            with lock:
                # Read again, since another run may have written it while this one was checking.
                baseline = Baseline(path, WorkingTree())
                for verdict in run.verdicts:
                    if verdict.job.folder.baseline == path:
                        _record(run, baseline, verdict, only_prune)
                for key in [key for owner, key in gone if owner.path == path]:
                    baseline.entries.pop(key, None)
                totals[path] = _save(baseline)
        except Timeout:
            name = paths.display(Path(lock.lock_file))
            raise SetupError(
                f"{name}: another run holds this lock; if none does, delete it"
            ) from None
        except OSError as problem:
            cause = f"cannot be written: {problem.strerror}"
            raise SetupError(f"{paths.display(path)}: {cause}") from None
    return totals


def _record(run: Run, baseline: Baseline, verdict: Verdict, only_prune: bool) -> None:
    job, errors = verdict.job, verdict.report.errors
    key, entries = baseline.key(job.place), run.baselines.entries(job, errors)
    found: Entries = Counter(entries)
    known = run.baselines.brought_up_to_date(job, baseline.entries.get(key, Counter()), found)
    exceeded = compare(found, known).exceeded
    new = [error for error, entry in zip(errors, entries, strict=True) if entry.fault in exceeded]
    if only_prune and (verdict.is_partner or any(map(may_hide_others, new))):
        return
    untested = run.baselines.untested(job, known, found)
    if only_prune:
        baseline.entries[key] = pruned(found, known) + untested - _among(untested, exceeded)
    elif verdict.is_partner or any(error.rule in input_rules.IDS for error in new):
        # It was not checked in full, so the entries for its other errors stay.
        outdated = {e for e in known if e.fault in exceeded or (e.sha256 and e not in found)}
        kept = Counter({e: n for e, n in known.items() if e not in outdated})
        added = Counter(e for e in entries if e.fault in exceeded)
        baseline.entries[key] = kept + added + _among(untested, exceeded)
    else:
        baseline.entries[key] = found + untested
    if run.project.places.is_generated(job.path):
        baseline.generated.add(key)
    else:
        baseline.generated.discard(key)


def _among(entries: Entries, faults: set[tuple[object, ...]]) -> Entries:
    return Counter({entry: count for entry, count in entries.items() if entry.fault in faults})


def _save(baseline: Baseline) -> int | None:
    total = sum(counts.total() for counts in baseline.entries.values())
    if not (total or baseline.path.exists()):
        return None
    writing.write_text(baseline.path, text_of(baseline.entries, baseline.generated))
    return total
