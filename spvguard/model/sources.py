"""How shader source is to be compiled."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Final, NamedTuple

DEFAULT_TIMEOUT: Final = 60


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
    #: The path of the committed binary, with placeholders such as {file}; empty if there is none.
    output: str = ""
    #: The folder of the config, from which `output` starts.
    folder: Path = Path()
    #: In seconds, for one run of the compiler.
    timeout: float = DEFAULT_TIMEOUT
