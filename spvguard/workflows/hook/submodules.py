"""Decides which submodules the hook enters. A project may have many large ones without shaders."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Final

from spvguard.config.project import Project
from spvguard.model.errors import SetupError
from spvguard.storage import paths
from spvguard.workflows.hook.commit import Commit

#: A change to such a file may change the settings of any module.
SETTINGS_ENDINGS: Final = (".toml", ".json", ".gitmodules")


def enter_submodules(project: Project, commit: Commit) -> None:
    """Lets the walk into those that the commit can affect."""
    changes_settings = any(path.name.lower().endswith(SETTINGS_ENDINGS) for path in commit.changed)
    for top in commit.snapshot.submodules():
        # The walk reports a faulty config.
        with suppress(SetupError):
            is_affected = (
                changes_settings or top in commit.changed or _may_have_sources(project, top)
            )
            if is_affected and not _is_excluded(project, top):
                commit.snapshot.list_submodule(top)


def absent_submodules(project: Project, commit: Commit) -> list[str]:
    """Notices about those that the commit changes, and whose files are not at hand."""
    return [
        f"the submodule {paths.display(top)} is not checked out, so its shaders were not checked; "
        "run `git submodule update --init`"
        for top in commit.snapshot.submodules()
        if top in commit.changed
        and not (_is_excluded(project, top) or project.snapshot.listing(top))
    ]


def _is_excluded(project: Project, top: Path) -> bool:
    return project.folder(top.parent).stack.excludes_folder(top.as_posix())


def _may_have_sources(project: Project, top: Path) -> bool:
    """Those may include any file of the superproject."""
    return any(
        top.is_relative_to(start) or start.is_relative_to(top)
        for globs, layer, _ in project.folder(top.parent).stack.outline.glob_layers
        if layer.value("source")
        for start in map(Path, globs.starts())
    )
