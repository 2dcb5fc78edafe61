"""How shader source is to be compiled."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class SourceOptions(NamedTuple):
    """One [[source]] table."""

    #: Where it is written, for messages.
    origin: str = ""
    #: Empty for the first one that is installed and takes the file's suffix.
    compiler: str = ""
    include_dirs: tuple[Path, ...] = ()
    defines: Mapping[str, str] = {}
    variants: tuple[Mapping[str, str], ...] = ()
    #: The stage of each entry point.
    entry_points: Mapping[str, str] = {}
    args: tuple[str, ...] = ()
