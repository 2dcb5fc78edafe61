"""The files that a run writes beside its verdict, and the guard that keeps them off its inputs."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from typing import Final

from spvguard.config.project import BASELINE_NAME, Project
from spvguard.inputs.kind import SOURCE_SUFFIXES
from spvguard.inputs.kinds import MODULE_SUFFIXES
from spvguard.model.errors import SetupError
from spvguard.spirv.header import has_magic
from spvguard.storage import paths, writing
from spvguard.storage.dependencies import ABSENT, CONTENT, LISTING, Read
from spvguard.storage.working_tree import WorkingTree

#: Shader source, archives, and the headers that hold modules as arrays.
_GUARDED_SUFFIXES: Final = SOURCE_SUFFIXES | {".hpp", ".foz"}
#: A directive, or a declaration at the start of a line. No report or depfile has either.
_LINE_OF_CODE: Final = (
    r"(?m)^(?:#[ \t]*(?:include|define|version|extension|pragma|if|ifn?def)\b|layout\s*\("
    r"|[A-Za-z_][\w<>]*(?:[ \t]+[A-Za-z_][\w.]*){1,6}[ \t]*"
    r"(?:\([^()\n]*\)[^{\n]{0,80}\s*\{|\s*\{|[=\[:][^\n]*;\s*$|;\s*$))"
)
_SNIFFED_BYTES: Final = 1 << 16
_LONGEST_TICK_MS: Final = 20
#: The mtime of a stamp that is out of date: 1985, which every file system can store.
_LONG_AGO: Final = 500_000_000


class Outputs:
    def __init__(
        self,
        stamp: str | None = None,
        report: str | None = None,
        depfile: str | None = None,
        cmake_tree: Path | None = None,
    ) -> None:
        """Takes --stamp, --output, --depfile and --cmake-binary-dir.

        Raises SetupError if the stamp looks like a shader or a config.
        """
        given = {"--stamp": stamp, "--output": report, "--depfile": depfile}
        self._paths = {option: paths.absolute(text) for option, text in given.items() if text}
        self._depfile = None
        if depfile:
            from spvguard.workflows.build.depfile import Depfile

            self._depfile = Depfile(depfile, stamp or report or depfile, cmake_tree)
        if stamp:
            _refuse_users_file("--stamp", self._paths["--stamp"])

    @property
    def has_report(self) -> bool:
        return "--output" in self._paths

    def begin(self, named: Iterable[str | None] = ()) -> None:
        """Removes the old stamp, and refuses outputs that would destroy the user's files.

        Call it before anything can fail. `named` are the inputs on the command line.
        """
        if not self._paths:
            return
        reads = [(CONTENT, paths.real(name)) for name in named if name]
        self.remove_stamp(reads, is_complete=False)
        for option, path in self._paths.items():
            _refuse_users_file(option, path)
        for (option, path), (other, same) in combinations(self._paths.items(), 2):
            if path == same and (_is_regular(path) or not path.exists()):
                raise SetupError(f"{option} and {other} both name {paths.display(path)}")
        self.refuse_inputs(reads)

    def refuse_inputs(self, reads: Iterable[Read]) -> None:
        """Raises SetupError if an output is a file that the run read, or looked for."""
        reads = list(reads) if self._paths else []
        for option, path in self._paths.items():
            if _is_among(path, reads):
                cause = "this would write over a file that the check reads"
                raise SetupError(f"{option} {paths.display(path)}: {cause}")

    def remove_stamp(self, reads: Iterable[Read], is_complete: bool = True) -> None:
        """Removes the stamp unless the run read it.

        A run that stopped early has incomplete `reads`, so it also spares a file that does not
        look like a stamp.
        """
        stamp = self._paths.get("--stamp")
        if not (stamp and _is_regular(stamp)) or _is_among(stamp, reads):
            return
        if is_complete or stamp.name.lower().endswith("stamp") or not stamp.stat().st_size:
            writing.remove(stamp)

    def write_report(self, text: str) -> None:
        writing.write_text(self._paths["--output"], text)

    def write_build_files(self, project: Project, reads: Iterable[Read], passed: bool) -> None:
        if self._depfile:
            self._depfile.write(project, reads, self._paths.values())
        if passed and (stamp := self._paths.get("--stamp")):
            writing.write_text(stamp, "")
            if _is_regular(stamp):
                # Writing it made its folder newer, and the depfile may list that folder.
                _touch_before_next_tick(stamp)

    def backdate_stamp_if_overtaken(self, snapshot: WorkingTree, cache: str | None) -> None:
        """Makes the next build check again if an input was saved during this check."""
        stamp = self._paths.get("--stamp")
        if not (stamp and _is_regular(stamp)):
            return
        written = [*self._paths.values(), cache, self._depfile.links if self._depfile else None]
        own = [Path(paths.real(name)) for name in written if name]
        for what, path in snapshot.changes().reads:
            names = snapshot.new_or_lost_names(path) if what == LISTING else [""]
            for changed in (Path(path, name) for name in names):
                if not any(changed.is_relative_to(o) or o.is_relative_to(changed) for o in own):
                    os.utime(stamp, (_LONG_AGO, _LONG_AGO))
                    return


def _touch_before_next_tick(stamp: Path) -> None:
    """Returns once the clock of the file system has passed the stamp's new mtime.

    That clock moves in ticks, and a build misses a file that is saved in the tick of its stamp.
    """
    os.utime(stamp)
    stamped = stamp.stat().st_mtime_ns
    for _ in range(_LONGEST_TICK_MS):
        os.utime(stamp)
        if stamp.stat().st_mtime_ns > stamped:
            break
        time.sleep(0.001)
    os.utime(stamp, ns=(stamped, stamped))


def _is_among(output: Path, reads: Iterable[Read]) -> bool:
    real = os.path.realpath(output)
    # Only a name that differs at most in letter case needs a stat.
    name = os.path.basename(real).casefold()
    for what, path in reads:
        if what in (CONTENT, ABSENT) and path.casefold().endswith(name):
            with suppress(OSError):
                if path == real or os.path.samefile(path, real):
                    return True
    return False


def _refuse_users_file(option: str, path: Path) -> None:
    """Guards files that this run may never read, by their names."""
    name = path.name.lower()
    is_settings = name == BASELINE_NAME or name.endswith(".toml")
    # A report or a printed profile can be JSON or TOML, but a stamp or a depfile cannot.
    if option == "--output":
        is_settings = name in (
            BASELINE_NAME,
            "spvguard.toml",
            "spvguard-sources.toml",
            "pyproject.toml",
        )
    elif name.endswith(".json") and path.is_file():
        is_settings = is_settings or path.stat().st_size > 0
    if is_settings and path.exists():
        raise SetupError(f"{option} {paths.display(path)}: this would write over your settings")
    if _is_shader(path):
        raise SetupError(f"{option} {paths.display(path)}: this would write over a shader")


def _is_shader(path: Path) -> bool:
    if path.name.lower().endswith(MODULE_SUFFIXES):
        return True
    if not _is_regular(path):
        return False
    with suppress(OSError), path.open("rb") as file:
        start = file.read(_SNIFFED_BYTES)
        if path.suffix.lower() in _GUARDED_SUFFIXES or has_magic(start[:4]):
            return True
        return _is_code(path, start)
    return False


def _is_code(path: Path, start: bytes) -> bool:
    """`#include` takes a file of any name, so the text decides."""
    if not start:
        return False
    from spvguard.inputs.sources.directives import text_of
    from spvguard.inputs.sources.names import is_source_or_header, stage_called, suffix_of

    has_suffix = is_source_or_header(path.name) or stage_called(suffix_of(path.name))
    return bool(has_suffix or re.search(_LINE_OF_CODE, text_of(start)))


def _is_regular(path: Path) -> bool:
    return writing.descriptor_named(path) is None and os.path.isfile(path)
