"""Names files as a code host does: from the root of their repository."""

from __future__ import annotations

import os
from functools import cache
from itertools import pairwise
from pathlib import Path

from spvguard.runs.results import FileReport
from spvguard.storage import evidence, paths


class RepositoryPaths:
    """The repositories of the files in one report."""

    def __init__(self) -> None:
        evidence.doubt("the repositories around the files")
        self._root_above = cache(_root_above)
        self._real = cache(_real)
        self._here = self._root_above(self._real(os.curdir))

    def of(self, file: FileReport, name: str) -> Path:
        """With links resolved. Absolute for a file outside every repository and its project."""
        path = self._real(name)
        project = file.root and self._real(str(file.root))
        # A dependency that the build has cloned is not part of the repo that is reported on.
        for root in (self._here, self._root_above(path.parent), project):
            if root and path.is_relative_to(root):
                return path.relative_to(root)
        return path


def _real(name: str) -> Path:
    return paths.absolute(paths.real(name))


def _root_above(folder: Path) -> Path | None:
    """For a submodule, that of its superproject."""
    roots = [
        candidate for candidate in (folder, *folder.parents) if os.path.lexists(candidate / ".git")
    ]
    for root, outer in pairwise(roots):
        if not (os.path.isfile(root / ".git") and os.path.isfile(outer / ".gitmodules")):
            return root
    if roots:
        return roots[-1]
    # actions/checkout leaves no .git if the machine has no git.
    workspace = os.environ.get("GITHUB_WORKSPACE")
    return _real(workspace) if workspace else None
