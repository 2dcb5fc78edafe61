"""The files that a run writes beside its verdict, and the guard that keeps them off its inputs."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Final

from spvguard.config.project import BASELINE_NAME, Project
from spvguard.inputs.kinds import MODULE_SUFFIXES
from spvguard.model.errors import SetupError
from spvguard.runs import depfile
from spvguard.spirv.header import has_magic
from spvguard.storage import paths, writing
from spvguard.storage.dependencies import ABSENT, CONTENT, LISTING, Read
from spvguard.storage.working_tree import WorkingTree

#: Of shader source, and of the files that hold modules as arrays.
_SOURCE_SUFFIXES: Final = (
    "glsl hlsl hlsli fx slang wgsl vert tesc tese geom frag comp task mesh "
    "rgen rint rahit rchit rmiss rcall h hpp inc"
)
#: How far before the start of a run an outdated stamp is dated, beyond any clock's coarseness.
_BACKDATING_SECONDS: Final = 10


class Outputs:
    def __init__(
        self, stamp: str | None = None, report: str | None = None, depfile: str | None = None
    ) -> None:
        """The paths of --stamp, --output and --depfile. Raises SetupError for a user's file."""
        given = {"--stamp": stamp, "--output": report, "--depfile": depfile}
        self._paths = {option: paths.absolute(text) for option, text in given.items() if text}
        self._target = stamp or report or depfile or ""
        self._started = time.time()
        if stamp:
            _refuse_users_file("--stamp", self._paths["--stamp"])

    @property
    def has_report(self) -> bool:
        return "--output" in self._paths

    def begin(self, named: Iterable[str | None] = ()) -> None:
        """Call this before anything can fail. `named` are the inputs on the command line.

        Only an empty stamp is removed now. Any other file waits until the run's reads are known.
        """
        reads = [(CONTENT, os.path.realpath(each)) for each in named if each]
        stamp = self._paths.get("--stamp")
        if stamp and not _is_among(stamp, reads) and stamp.is_file() and not stamp.stat().st_size:
            _remove(stamp)
        for option, path in self._paths.items():
            _refuse_users_file(option, path)
        self.refuse_inputs(reads)

    def refuse_inputs(self, reads: Iterable[Read]) -> None:
        """Raises SetupError if an output is a file that the run read, or looked for."""
        reads = list(reads) if self._paths else []
        for option, path in self._paths.items():
            if _is_among(path, reads):
                cause = "this would write over a file that the check reads"
                raise SetupError(f"{option} {paths.display(path)}: {cause}")

    def remove_stamp(self, reads: Iterable[Read]) -> None:
        stamp = self._paths.get("--stamp")
        if stamp and not _is_among(stamp, reads):
            _remove(stamp)

    def write_report(self, text: str) -> None:
        writing.write_text(self._paths["--output"], text)

    def write_build_files(self, project: Project, reads: Iterable[Read], passed: bool) -> None:
        if path := self._paths.get("--depfile"):
            inputs = depfile.prerequisites(project, reads, self._paths.values())
            writing.write_text(path, depfile.depfile_text(self._target, inputs))
        if passed and (stamp := self._paths.get("--stamp")):
            writing.write_text(stamp, "")
            if _is_regular(stamp):
                # Putting it there made its folder newer, and the depfile may list that folder.
                os.utime(stamp)

    def backdate_stamp_if_overtaken(self, snapshot: WorkingTree) -> None:
        """A file that was saved during the check is older than the stamp, yet not checked."""
        stamp = self._paths.get("--stamp")
        if not (stamp and _is_regular(stamp)):
            return
        real = [Path(os.path.realpath(each)) for each in self._paths.values()]
        own = {str(each) for path in real for each in (path, *path.parents)}
        for what, path in snapshot.changes().reads:
            names = snapshot.new_or_lost_names(path) if what == LISTING else None
            changed = {path} if names is None else {os.path.join(path, name) for name in names}
            if not changed <= own:
                os.utime(stamp, (self._started - _BACKDATING_SECONDS,) * 2)
                return


def _is_among(output: Path, reads: Iterable[Read]) -> bool:
    real = os.path.realpath(output)
    # Only a name that differs at most in letter case is worth asking the system about.
    name = os.path.basename(real).casefold()
    for what, path in reads:
        if what in (CONTENT, ABSENT) and path.casefold().endswith(name):
            with suppress(OSError):
                if path == real or os.path.samefile(path, real):
                    return True
    return False


def _refuse_users_file(option: str, path: Path) -> None:
    """Guards files that this run may never read, by what they look like."""
    name = path.name.lower()
    is_settings = name == BASELINE_NAME or name.endswith(".toml")
    # A report or a printed profile can be JSON or TOML, but a stamp or a depfile cannot.
    if option == "--output":
        is_settings = name in (BASELINE_NAME, "spvguard.toml", "pyproject.toml")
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
        return path.suffix[1:].lower() in _SOURCE_SUFFIXES.split() or has_magic(file.read(4))
    return False


def _is_regular(path: Path) -> bool:
    return writing.descriptor_named(path) is None and os.path.isfile(path)


def _remove(stamp: Path) -> None:
    if _is_regular(stamp):
        writing.remove(stamp)
