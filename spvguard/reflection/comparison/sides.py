"""Pairs the modules of two sides, and says what became of each."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

from msgspec.structs import replace

from spvguard.model.application import is_capture
from spvguard.model.reflection import Inspection, ModuleRecord
from spvguard.reflection.comparison.change import ANY, INTERFACE, ChangeList, ModuleChange
from spvguard.reflection.comparison.matching import Pairing
from spvguard.reflection.comparison.module_changes import compare_modules
from spvguard.reflection.comparison.need_changes import NeedsSoFar

ADDED: Final = "added"
DELETED: Final = "deleted"
RENAMED: Final = "renamed"
CHANGED: Final = "changed"
NOT_COMPARED: Final = "not_compared"

_ONLY_CODE: Final = ModuleChange("only the code changed")
_ONLY_DEBUG_INFORMATION: Final = ModuleChange("only names or debug information changed")


class ModuleDifference(NamedTuple):
    status: str
    #: The new record, or the old one if the module was deleted.
    record: ModuleRecord
    changes: list[ModuleChange]
    #: Set only if the file was renamed.
    old_path: str | None = None


class Comparison(NamedTuple):
    differences: list[ModuleDifference]
    unchanged: int

    @property
    def not_compared(self) -> int:
        return sum(difference.status == NOT_COMPARED for difference in self.differences)

    def has(self, kind: str) -> bool:
        """`kind` is a word of `--fail-on`."""
        changes = (change for difference in self.differences for change in difference.changes)
        return any(kind == ANY or kind in change.kinds for change in changes)


def compare_sides(
    old: Sequence[ModuleRecord],
    new: Sequence[ModuleRecord],
    identical: int,
    inspect_identical: Callable[[], Sequence[ModuleRecord]],
) -> Comparison:
    """A file that stayed in its place must have the same path on both sides.

    `identical` counts the modules that are left out of both sides as known to be the same. They
    are inspected only to tell whether an added module needs more than all before it.
    """
    records = _paired(old, new)
    compared = [_difference(was, now) for was, now in records.pairs]
    found = [difference for difference in compared if difference.changes]
    unchanged = identical + len(compared) - len(found)
    if records.added:
        before = [*old, *inspect_identical()]
        so_far = NeedsSoFar(record.inspection for record in before if record.inspection)
        found += [_added(record, so_far) for record in records.added]
    # A file or variant that cannot be read has one record, however many modules it held.
    unreadable = {(record.path, record.module) for record in new if not record.inspection}
    found += [
        ModuleDifference(DELETED, record, [ModuleChange("deleted", (INTERFACE,))])
        for record in records.removed
        if unreadable.isdisjoint([(record.path, None), (record.path, record.module)])
    ]
    found.sort(key=lambda difference: (difference.record.path, difference.record.variant))
    return Comparison(found, unchanged)


def _paired(old: Sequence[ModuleRecord], new: Sequence[ModuleRecord]) -> Pairing[ModuleRecord]:
    records = Pairing(old, new)
    records.by(lambda record: (record.path, record.variant))
    records.by(lambda record: _with_content(record, record.path))
    records.by_unique(
        lambda record: (record.path, record.module, record.specialization, _stages(record))
    )
    # A captured module's name ends in its hash, which changes with its code.
    records.by_unique(lambda record: _in_archive(record, record.specialization or ""))
    records.by_unique(_in_archive)
    records.by_unique(lambda record: record.path)
    records.by(lambda record: _with_content(record, _file_name(record), record.variant))
    records.by(lambda record: _with_content(record, record.variant))
    records.by_unique(lambda record: (_file_name(record), record.variant))
    return records


def _stages(record: ModuleRecord) -> tuple[str, ...]:
    return (
        tuple(entry.stage for entry in record.inspection.entry_points) if record.inspection else ()
    )


def _in_archive(record: ModuleRecord, *details: str) -> tuple[str, ...] | None:
    if not is_capture(record.path):
        return None
    return record.path, (record.module or "").rpartition("@")[0], *_stages(record), *details


def _file_name(record: ModuleRecord) -> str:
    return posixpath.basename(record.path)


def _with_content(record: ModuleRecord, *names: str) -> tuple[str, ...] | None:
    """A key of these names and the record's hash. None if it has no hash."""
    content = record.inspection.code_hash if record.inspection else record.file_hash
    return (*names, content) if content else None


def _difference(old: ModuleRecord, new: ModuleRecord) -> ModuleDifference:
    old_path = old.path if old.path != new.path else None
    status = RENAMED if old_path else CHANGED
    changes = [ModuleChange(f"renamed from {old_path}", (INTERFACE,))] if old_path else []
    if old.inspection and new.inspection:
        if (old.module, old.specialization) != (new.module, new.specialization):
            changes.append(ModuleChange(f"takes the place of {old.label}"))
        before = old.inspection
        if old.file_hash == new.file_hash and _is_same_program(before, new.inspection):
            # A later release may know of more limits and rules than the one that saved a side.
            now = new.inspection
            before = replace(
                before, needs=now.needs, errors=now.errors, capabilities=now.capabilities
            )
        if found := compare_modules(before, new.inspection):
            changes += found
        elif old.inspection.code_hash != new.inspection.code_hash:
            changes.append(ModuleChange("the code changed") if changes else _ONLY_CODE)
        elif not changes and old.file_hash and new.file_hash and old.file_hash != new.file_hash:
            changes.append(_ONLY_DEBUG_INFORMATION)
    elif not old.file_hash or old.file_hash != new.file_hash:
        status = NOT_COMPARED
        changes += _problems(old, "old") + _problems(new, "new")
    return ModuleDifference(status, new, changes, old_path)


def _is_same_program(old: Inspection, new: Inspection) -> bool:
    was, now = (
        (side.code_hash, side.spirv_version, side.specialization_constants) for side in (old, new)
    )
    return was == now


def _problems(record: ModuleRecord, side: str) -> list[ModuleChange]:
    if record.inspection:
        return []
    return [ModuleChange(f"not compared, because of the {side} version: {record.problem}")]


def _added(record: ModuleRecord, so_far: NeedsSoFar) -> ModuleDifference:
    if record.inspection is None:
        return ModuleDifference(
            NOT_COMPARED, record, [ModuleChange(f"added, but not readable: {record.problem}")]
        )
    changes = ChangeList()
    changes.add("added")
    so_far.compare(changes, record.inspection)
    return ModuleDifference(ADDED, record, changes.finished())
