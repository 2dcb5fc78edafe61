"""Decides which files of two sides correspond, and compares their modules."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from spvguard.model.errors import SetupError, naming
from spvguard.reflection.comparison.matching import Pairing
from spvguard.reflection.comparison.sides import Comparison, compare_sides
from spvguard.runs.work.scheduler import Scheduler
from spvguard.storage import paths
from spvguard.workflows.review.diff_sides import DiffSide, ProjectSide, RevisionSide, SavedSide
from spvguard.workflows.review.inspection import PendingRecord, completed

#: The files of a side, each with the name by which it is paired and shown.
_Names = Mapping[Path, str]


def compare(old: DiffSide, new: DiffSide, scheduler: Scheduler) -> Comparison:
    """Raises SetupError."""
    scope = _shared_scope(old, new)
    old_names, new_names = _in_place(old, new, scope) if scope else _across_places(old, new)
    if not (old_names or new_names):
        raise SetupError(
            f"no modules found in {old.name} or in {new.name} (*.spv, *.spvasm, `include` or "
            "[[source]]); to compare what git ignores, save `spvguard inspect --format json`"
        )
    before, after = _loaded(old, old_names, scheduler), _loaded(new, new_names, scheduler)
    if scope:
        adopted = {path: name for path, name in new_names.items() if path not in old_names}
        before += _before_adoption(old, new, adopted, after, scheduler)
    else:
        before, after = _with_sets_of(after, before), _with_sets_of(before, after)
    identical = _identical(before, after)
    with _blaming(old):
        old_records = completed(
            [pending for pending in before if id(pending) not in identical], scheduler
        )
    with _blaming(new):
        new_records = completed(
            [pending for pending in after if id(pending) not in identical], scheduler
        )
    unchanged = [pending for pending in after if id(pending) in identical]
    return compare_sides(
        old_records, new_records, len(unchanged), lambda: completed(unchanged, scheduler)
    )


def _before_adoption(
    old: DiffSide, new: DiffSide, names: _Names, after: list[PendingRecord], scheduler: Scheduler
) -> list[PendingRecord]:
    """The old versions of the files that only the new side's config selects.

    One that could not be loaded then, and has been changed since, counts as added.
    """
    if not (isinstance(old, ProjectSide) and isinstance(new, ProjectSide)):
        return []
    with _blaming(old):
        loaded = old.load_as(new, filter(old.holds, names), scheduler)
        before = [pending.at(names[path]) for path, pending in loaded]
    hashes = {pending.record.file_hash for pending in after} - {None}
    return [was for was in before if was.content is not None or was.record.file_hash in hashes]


def _with_sets_of(
    lender: Sequence[PendingRecord], records: Sequence[PendingRecord]
) -> list[PendingRecord]:
    """Gives each module that no [[specialization]] names the sets of values of its counterpart."""
    lent = _by_module(lender)
    found = []
    for module, own in _by_module(records).items():
        sets = lent.get(module, [])
        is_bare = own[0].content is not None and not own[0].settings.specializations
        if is_bare and any(pending.specialization for pending in sets):
            found += [own[0].with_values_of(pending) for pending in sets]
        else:
            found += own
    return found


def _by_module(
    records: Sequence[PendingRecord],
) -> dict[tuple[str | None, ...], list[PendingRecord]]:
    found: dict[tuple[str | None, ...], list[PendingRecord]] = {}
    for pending in records:
        record = pending.record
        found.setdefault((record.path, record.module, record.entry_point), []).append(pending)
    return found


def _identical(before: Sequence[PendingRecord], after: Sequence[PendingRecord]) -> set[int]:
    """The `id` of each record that has the same module and settings on the other side."""
    records = Pairing(before, after)
    records.by(lambda pending: (pending.record.path, pending.record.variant))
    same = [(was, now) for was, now in records.pairs if was.content is not None and was == now]
    return {id(pending) for pair in same for pending in pair}


def _shared_scope(old: DiffSide, new: DiffSide) -> Sequence[Path]:
    """The paths of which both sides are versions. Empty if the sides lie in different places."""
    if not (old.scope or new.scope):
        return [paths.absolute(".")]
    if set(old.scope) == set(new.scope):
        return old.scope
    for side, other in ((old, new), (new, old)):
        if isinstance(side, SavedSide) and other.scope and any(map(side.holds, other.scope)):
            return [*old.scope, *new.scope] if isinstance(other, SavedSide) else other.scope
        if not side.scope and not _is_elsewhere(other, side):
            return other.scope
    return ()


def _is_elsewhere(side: DiffSide, whole: DiffSide) -> bool:
    """Whether the side is a copy or a build, rather than a version of a part of `whole`."""
    if isinstance(side, SavedSide | RevisionSide):
        return False
    return not (isinstance(whole, RevisionSide) and any(map(whole.could_hold, side.scope)))


def _in_place(old: DiffSide, new: DiffSide, scope: Sequence[Path]) -> tuple[_Names, _Names]:
    """For two versions of the same paths. Files are paired by their path."""

    def names(side: DiffSide, other: DiffSide) -> _Names:
        if isinstance(other, SavedSide) and not any(map(side.holds, scope)):
            missing = paths.display(scope[0])
            raise SetupError(f"{other.name} describes {missing}, which {side.name} does not have")
        with _blaming(side):
            files = side.files(scope)
        if isinstance(other, RevisionSide) and not isinstance(side, SavedSide | RevisionSide):
            # Build products would all count as added.
            files = list(filter(other.could_hold, files))
        return {path: paths.display(path) for path in files}

    return names(old, new), names(new, old)


def _across_places(old: DiffSide, new: DiffSide) -> tuple[_Names, _Names]:
    """For sides in different places. Files are paired by their path inside each side."""
    old_top, new_top = _top(old), _top(new)
    old_files, new_files = _files_apart(old, new), _files_apart(new, old)
    if not (new.scope or new_files or isinstance(new, RevisionSide)):
        raise SetupError(f"{new.name} has no other modules to compare {old.name} with; give NEW")
    if old_top not in old_files and new_top not in new_files:
        new_names = _inside(new_top, new_files)
        if isinstance(old, SavedSide):
            return _aligned(old_top, old_files, set(new_names.values())), new_names
        return _inside(old_top, old_files), new_names
    was = old_top if old_top in old_files else _namesake(new_top, old, old_files)
    now = new_top if new_top in new_files else _namesake(old_top, new, new_files)
    return {was: paths.display(now)}, {now: paths.display(now)}


def _top(side: DiffSide) -> Path:
    return Path(os.path.commonpath(side.scope or [paths.absolute(".")]))


def _files_apart(side: DiffSide, other: DiffSide) -> list[Path]:
    """The side's files, less those of the other side if that is a subfolder of it on disk."""
    with _blaming(side):
        files = side.files(side.scope or [paths.absolute(".")])
    is_on_disk = type(side) is type(other) is ProjectSide
    if not (is_on_disk and other.scope and _top(other).is_relative_to(_top(side))):
        return files
    return [path for path in files if not path.is_relative_to(_top(other))]


def _inside(top: Path, files: Sequence[Path]) -> _Names:
    return {path: path.relative_to(top).as_posix() for path in files}


def _aligned(top: Path, files: Sequence[Path], others: set[str]) -> _Names:
    """Names the files from `top` or a folder above it, whichever matches most of `others`.

    So an inspection of `shaders` can be compared with such a folder, or a checkout that has one.
    """
    choices = (_inside(folder, files) for folder in (top, *top.parents))
    return max(choices, key=lambda names: len(others.intersection(names.values())))


def _namesake(file: Path, side: DiffSide, files: Sequence[Path]) -> Path:
    """The file of a folder that a single file is compared with."""
    found = [path for path in files if path.name == file.name]
    if _top(side) / file.name in found:
        return _top(side) / file.name
    if len(found) == 1:
        return found[0]
    raise SetupError(
        f"{side.name} has {'several files' if found else 'no other file'} named {file.name}; "
        f"give the file to compare {paths.display(file)} with, or a revision such as HEAD"
    )


def _loaded(side: DiffSide, names: _Names, scheduler: Scheduler) -> list[PendingRecord]:
    with _blaming(side):
        return [record.at(names[path]) for path, record in side.load(names, scheduler)]


def _blaming(side: DiffSide) -> AbstractContextManager[None]:
    """A message about a revision's config would otherwise seem to be about the one on disk."""
    return naming(f"in {side.name}" if isinstance(side, RevisionSide) else "")
