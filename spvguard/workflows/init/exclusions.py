"""Writes the `exclude` key for the sources that `init` leaves out."""

from __future__ import annotations

from pathlib import PurePosixPath
from typing import Final

from spvguard.device.values import written
from spvguard.runs.coverage.unguarded import SourceRole, role_of
from spvguard.storage.snapshot import Snapshot
from spvguard.workflows.init.glob_cover import file_glob
from spvguard.workflows.init.search import Omission, SourceSearch

_LONGEST_REASON: Final = 160
_REASONS: Final = {
    Omission.VENDORED: "third-party code",
    Omission.HEADER: "included by other sources",
    Omission.NO_ENTRY_POINT: "no entry point was found",
    Omission.NO_COMPILER: "needs {}",
    Omission.MISSING_INCLUDE: "the header {} was not found",
    Omission.FAILS: "does not compile: {}",
}


def exclude_key(snapshot: Snapshot, search: SourceSearch) -> str:
    """As TOML, with the reason beside each glob. A comment if there is nothing to exclude."""
    reasons = {}
    for path, (why, details) in sorted(search.left_out.items()):
        is_shader = why not in (Omission.HEADER, Omission.NO_ENTRY_POINT)
        if not is_shader and role_of(snapshot, path) is SourceRole.NO_SOURCE:
            continue
        folder = search.inventory.vendor_folder(path)
        glob = file_glob(PurePosixPath(*(folder or path).relative_to(search.inventory.top).parts))
        reason = _REASONS[why].format(details)[:_LONGEST_REASON]
        printable = "".join(letter if letter.isprintable() else " " for letter in reason)
        # The binaries of third parties are still checked, since the application loads them.
        reasons[f"{glob}/**/*{path.suffix}" if folder else glob] = printable
    if not reasons:
        return '# exclude = ["third_party/"]\n'
    lines = [f"    {written(glob)},  # {reason}\n" for glob, reason in reasons.items()]
    return "exclude = [\n" + "".join(lines) + "]\n"
