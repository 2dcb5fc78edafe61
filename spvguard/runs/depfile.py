"""Tells Make, Ninja and CMake what a run has read."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Collection, Iterable
from pathlib import Path

from spvguard.config.project import Project
from spvguard.model.errors import SetupError
from spvguard.storage.dependencies import CONTENT, LISTING, Read


def prerequisites(project: Project, reads: Iterable[Read], outputs: Collection[Path]) -> set[str]:
    """The files that were read, and the folders whose mtime shows a new, renamed or linked file."""
    found, parents = set(), set()
    for what, path in reads:
        if what in (CONTENT, LISTING):
            found.add(path)
        parents.add(os.path.dirname(path))
    real, places = project.snapshot.real, project.places
    roots = {real(folder.root) for folder in project.folder.values()}
    # A build keeps writing into these, so listing them would make it check again every time.
    busy = {real(each.parent) for each in outputs}
    build = real(places.build)
    is_out_of_tree = places.source and not real(places.source).is_relative_to(build)
    for folder in set(map(Path, parents)) - busy:
        is_generated = is_out_of_tree and folder.is_relative_to(build)
        if not is_generated and any(map(folder.is_relative_to, roots)):
            found.add(str(folder))
    return set(filter(os.path.exists, found))


def depfile_text(target: str, inputs: Iterable[str]) -> str:
    """Raises SetupError for a name that cannot be written."""
    # Make takes `target: a=b` for an assignment, but not `target: first a=b`.
    names = sorted((Path(each).as_posix() for each in inputs), key=lambda name: ("=" in name, name))
    if names and "=" in names[0]:
        names.insert(0, Path(sys.executable).as_posix())
    rule = " \\\n  ".join([f"{_as_target(Path(target).as_posix())}:", *map(_escaped, names)])
    # A rule of its own for each input keeps Make going when that input has been deleted.
    deletable = filter(_can_be_target, names)
    return "".join([f"{rule}\n", *(f"{_as_target(name)}:\n" for name in deletable)])


def _can_be_target(name: str) -> bool:
    """Make, Ninja and CMake each read these characters in a target in another way."""
    return not re.search(r"(?<!^[A-Za-z]):" if _is_run_by_make() else r"(?<!^[A-Za-z]):|[=%]", name)


def _is_run_by_make() -> bool:
    return "MAKELEVEL" in os.environ


def _as_target(name: str) -> str:
    """No spelling of a target with = or % suits both Make and Ninja."""
    if not _is_run_by_make():
        return _escaped(name)
    return _escaped(name).replace("%", "\\%").replace("=", "$(strip =)")


def _escaped(name: str) -> str:
    # Make would run what follows ; or !=, and no escape for those or for | suits all readers.
    if re.search(r"[\x00-\x1f;|]|!=|\\$", name):
        raise SetupError(f"{name}: a depfile cannot hold this name; rename the file")
    # The colon of a drive is understood as it is.
    return re.sub(r"(\\*)([ #]|(?<!^[A-Za-z]):)", r"\1\1\\\2", name).replace("$", "$$")
