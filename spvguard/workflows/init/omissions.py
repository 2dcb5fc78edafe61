"""Why `init` leaves a file out, and the `exclude` key that records it."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from pathlib import Path, PurePosixPath
from typing import Final, NamedTuple

from spvguard.device.values import written
from spvguard.workflows.init.glob_cover import file_glob
from spvguard.workflows.init.inventory import Inventory

_LONGEST_REASON: Final = 160
#: Ends the comment of a line that `sync` may delete.
UNTIL_SYNC: Final = "(until sync)"


class Omission(Enum):
    """Each value is the comment in the config, with a place for the details."""

    VENDORED = "third-party code"
    HEADER = "included by other sources"
    NO_ENTRY_POINT = "no entry point was found"
    NO_COMPILER = "needs {}"
    UNCHECKED = "could not be checked: {}"
    MISSING_INCLUDE = "the header {} was not found"
    FAILS = "does not compile: {}"


class LeftOut(NamedTuple):
    why: Omission
    #: The first error, the missing include, or the compilers that would do.
    details: str = ""
    #: Whether the build's own command has been tried, so that `sync` would change nothing.
    is_final: bool = False

    @property
    def may_be_broken(self) -> bool:
        return self.why in (Omission.FAILS, Omission.MISSING_INCLUDE)


def exclude_key(inventory: Inventory, excluded: Mapping[Path, LeftOut]) -> str:
    """As TOML, with the reason beside each glob. A comment if there is nothing to exclude."""
    reasons = {}
    for path, (why, details, is_final) in sorted(excluded.items()):
        folder = inventory.vendor_folder(path) if why is Omission.VENDORED else None
        glob = file_glob(PurePosixPath(*(folder or path).relative_to(inventory.top).parts))
        reason = why.value.format(details)[:_LONGEST_REASON]
        printable = "".join(letter if letter.isprintable() else " " for letter in reason)
        # The binaries of third parties are still checked, since the application loads them.
        reasons[f"{glob}/**/*{path.suffix}" if folder else glob] = (
            printable if is_final else f"{printable} {UNTIL_SYNC}"
        )
    if not reasons:
        return '# exclude = ["third_party/"]\n'
    lines = [f"    {written(glob)},  # {reason}\n" for glob, reason in reasons.items()]
    about = f"# `spvguard sync` readmits a file marked {UNTIL_SYNC} once the build compiles it.\n"
    return about + "exclude = [\n" + "".join(lines) + "]\n"
