"""Takes a source out of `exclude` if `init` put it there only for lack of its command."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Final, NamedTuple

from spvguard.config.config_file import CONFIG_NAME, LARGEST_CONFIG
from spvguard.config.globs import Globs
from spvguard.device.values import written
from spvguard.inputs.compilers.choice import COMPILERS
from spvguard.inputs.compilers.programs import Programs
from spvguard.model.errors import SetupError
from spvguard.model.sources import Compilation, relative
from spvguard.workflows.init.glob_cover import file_glob
from spvguard.workflows.init.omissions import UNTIL_SYNC
from spvguard.workflows.sync.project_files import ProjectFiles

_MARKED_LINE: Final = (
    rf'(?m)^([ \t]*)("(?:[^"\\\n]|\\.)*")[ \t]*,[ \t]*#.*{re.escape(UNTIL_SYNC)}[ \t]*(\r?\n)'
)


class Readmission(NamedTuple):
    config: Path
    #: Its new text.
    text: str
    sources: list[Path]


def find_readmissions(
    project: ProjectFiles, compilations: Sequence[Compilation]
) -> list[Readmission]:
    """A source stays excluded on a machine that lacks its compiler."""
    programs = Programs(project.top)
    lacking = {
        compilation.source
        for compilation in compilations
        if compilation.compiler and not programs.find([COMPILERS[compilation.compiler]])
    }
    sources = sorted({compilation.source for compilation in compilations} - lacking)
    folders = {folder for source in sources for folder in source.parents}
    found = []
    for folder in sorted(folder for folder in folders if folder.is_relative_to(project.top)):
        # `check` reports a config that is at fault.
        with suppress(SetupError, ValueError):
            if project.snapshot.has(folder, CONFIG_NAME):
                text = project.snapshot.read(folder / CONFIG_NAME, LARGEST_CONFIG).decode()
                found.append(_readmission(folder / CONFIG_NAME, text, sources))
    return [readmission for readmission in found if readmission.sources]


def _readmission(config: Path, text: str, sources: Sequence[Path]) -> Readmission:
    readmitted: list[Path] = []
    by_glob = {
        file_glob(PurePosixPath(relative(source, config.parent))): source
        for source in sources
        if source.is_relative_to(config.parent)
    }

    def edited(line: re.Match[str]) -> str:
        indent, pattern, line_end = line[1], json.loads(line[2]), line[3]
        if pattern in by_glob:
            readmitted.append(by_glob[pattern])
            return ""
        # The glob of a third party's folder stays, for the sources that the build leaves alone.
        globs, exceptions = Globs(config, [pattern]), ""
        for glob, source in by_glob.items() if "*" in pattern else ():
            if globs.verdict(source.as_posix()) and written(f"!{glob}") not in text:
                readmitted.append(source)
                exceptions += f"{indent}{written(f'!{glob}')},{line_end}"
        return line[0] + exceptions

    return Readmission(config, re.sub(_MARKED_LINE, edited, text), readmitted)
