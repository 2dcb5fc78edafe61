"""What a baseline's entries for one file allow.

An entry holds no id, position or wording, so it outlives a recompile. It does hold the cause, the
profiles and the amount, so an error cannot grow or change its nature behind it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from spvguard.engine import input_rules
from spvguard.engine.retired_vuids import RENAMED
from spvguard.model.diagnostic import Diagnostic


class BaselineEntry(NamedTuple):
    rule: str
    vuid: str = ""
    #: Of a file that gives no module. It could hide anything, so only this content is excused.
    sha256: str = ""
    module: str = ""
    cause: str = ""
    #: The other stages that a pipeline's error involves.
    stages: tuple[str, ...] = ()
    amount: int | float | None = None
    #: None for an entry of format 1, which allows any error of its rule and VUID.
    profiles: tuple[str, ...] | None = None

    @property
    def in_format_1(self) -> BaselineEntry:
        return BaselineEntry(self.rule, self.vuid, self.sha256)

    @property
    def fault(self) -> tuple[object, ...]:
        """Equal for errors that differ only in their profiles and amount."""
        return self[:6]


Entries = Counter[BaselineEntry]


class Balance(NamedTuple):
    #: The faults of which there are more than the baseline allows.
    exceeded: set[tuple[object, ...]]
    #: The allowances that are unused.
    unused: Entries


def entry_of(error: Diagnostic, digest: str, stages: Iterable[str]) -> BaselineEntry:
    return BaselineEntry(
        error.rule,
        error.vuid or "",
        digest if error.rule in input_rules.IDS else "",
        error.module or "",
        error.cause or "",
        tuple(sorted(stages)),
        error.amount,
        tuple(sorted(error.profiles)),
    )


def compare(found: Entries, allowed: Entries) -> Balance:
    """`allowed` has been through `under_current_names`."""
    exact = {entry: count for entry, count in allowed.items() if entry.profiles is not None}
    by_fault: dict[tuple[object, ...], list[BaselineEntry]] = {}
    for entry in sorted(exact, key=_size):
        by_fault.setdefault(entry.fault, []).append(entry)
    # An entry excuses `count` errors on each of its profiles.
    taken: Counter[tuple[BaselineEntry, str]] = Counter()
    left: Entries = Counter()
    for error in sorted(found.elements(), key=_size, reverse=True):
        fitting = [
            candidate
            for candidate in by_fault.get(error.fault, ())
            if _size(candidate) >= _size(error)
        ]
        if not all(_take(profile, fitting, exact, taken) for profile in _profiles_to_match(error)):
            left[error] += 1
    used: Entries = Counter()
    for (entry, _), count in taken.items():
        used[entry] = max(used[entry], count)
    loose = Counter(error.in_format_1 for error in left.elements())
    exceeded = {e.fault for e in left if loose[e.in_format_1] > allowed[e.in_format_1]}
    return Balance(exceeded, allowed - used - loose)


def pruned(found: Entries, allowed: Entries) -> Entries:
    """The tightest entries that allow what is allowed and found now, and nothing more."""
    exceeded = compare(found, allowed).exceeded
    # The old errors cannot be told from the new ones, so their entries stay.
    loose = {e.in_format_1 for e in found if e.fault in exceeded} & allowed.keys()

    def is_unsettled(entry: BaselineEntry) -> bool:
        return entry.fault in exceeded or entry.in_format_1 in loose

    kept = Counter({entry: count for entry, count in allowed.items() if is_unsettled(entry)})
    return kept + Counter({e: count for e, count in found.items() if not is_unsettled(e)})


def under_current_names(allowed: Entries, found: Entries) -> Entries:
    """An entry stays valid when Khronos renames its VUID, or when its rule gains one."""
    known = {entry.in_format_1 for entry in allowed}
    current = dict.fromkeys(entry.in_format_1 for entry in found)
    renamed: Entries = Counter()
    for entry, count in allowed.items():
        heirs = [
            candidate.vuid
            for candidate in current
            if (candidate.rule, candidate.sha256) == (entry.rule, entry.sha256)
            and candidate not in known
            if not entry.vuid or candidate.vuid[-5:] == RENAMED.get(entry.vuid)
        ]
        is_outdated = heirs and entry.in_format_1 not in current
        renamed[entry._replace(vuid=heirs[0]) if is_outdated else entry] += count
    return renamed


def _size(entry: BaselineEntry) -> float:
    return abs(entry.amount or 0)


def _profiles_to_match(error: BaselineEntry) -> tuple[str, ...]:
    """An error without a cause is the same on every device, so any entry of it will do."""
    return (error.cause and error.profiles) or ("",)


def _take(
    profile: str,
    fitting: list[BaselineEntry],
    counts: Mapping[BaselineEntry, int],
    taken: Counter[tuple[BaselineEntry, str]],
) -> bool:
    for entry in fitting:
        covers_profile = not profile or profile in (entry.profiles or ())
        if covers_profile and taken[entry, profile] < counts[entry]:
            taken[entry, profile] += 1
            return True
    return False
