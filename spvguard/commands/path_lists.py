"""Expands the paths on a command line: @FILE lists, and wildcards where the shell leaves them."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Final

from spvguard.inputs.kind import LARGEST_FILE
from spvguard.model.errors import SetupError, naming
from spvguard.storage import paths
from spvguard.storage.snapshot import Snapshot

SHELL_EXPANDS_WILDCARDS: Final = os.name != "nt"


def expand(given: Iterable[str], snapshot: Snapshot) -> list[str]:
    expanded = []
    for path in given:
        if not path.startswith("@"):
            expanded += with_wildcards(path)
            continue
        with naming(path[1:]):
            lines = snapshot.read_text(paths.absolute(path[1:]), LARGEST_FILE).split("\n")
        expanded += [line.strip() for line in lines if line.strip()]
    if any("\0" in path for path in expanded):
        raise SetupError("a list of paths holds a null character; it must be text, one path a line")
    return expanded


def with_wildcards(pattern: str) -> list[str]:
    """On Windows, expands * and ? as a POSIX shell would. No file name there can hold them."""
    if SHELL_EXPANDS_WILDCARDS or ("*" not in pattern and "?" not in pattern):
        return [pattern]
    import glob

    return sorted(glob.glob(pattern.replace("[", "[[]"))) or [pattern]
