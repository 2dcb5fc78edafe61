"""Works out the `Bystanders` from a run of the hook that has found nothing to check."""

from __future__ import annotations

import os
from pathlib import Path

from spvguard.config.keys import INCLUDE
from spvguard.config.project import Project
from spvguard.config.stack import LayerStack
from spvguard.inputs import stale_text
from spvguard.inputs.kind import SOURCE_SUFFIXES
from spvguard.inputs.kinds import MODULE_SUFFIXES
from spvguard.storage import paths
from spvguard.storage.dependencies import LISTING, Dependencies
from spvguard.workflows.hook.bystanders import Bystanders
from spvguard.workflows.hook.commit import Commit
from spvguard.workflows.hook.submodules import SETTINGS_ENDINGS


class WalkNotes:
    """What the search for affected files knows beyond the reads that it has made."""

    def __init__(self) -> None:
        #: Whether it has walked the whole project, and met no faulty config.
        self.is_complete = False
        #: The folded names of the sources that modules mention, where these were not loaded.
        self.mentioned: set[str] = set()

    def bystanders(self, project: Project, commit: Commit) -> Bystanders | None:
        snapshot = commit.snapshot
        tree = snapshot.tree_id() if self.is_complete else None
        if tree is None:
            return None
        files = {path for what, path in snapshot.dependencies if what != LISTING}
        # Modules are searched for the names of their sources only if such a file has changed.
        has_searched = any(map(stale_text.may_read, commit.changed))
        submodules = {paths.folded(top.name) for top in snapshot.submodules()}
        endings = (*MODULE_SUFFIXES, *(() if has_searched else SOURCE_SUFFIXES))
        return Bystanders(
            tree,
            snapshot.is_on_disk,
            frozenset(map(paths.folded, map(os.path.basename, files)))
            | self.mentioned
            | submodules,
            (*endings, *(SETTINGS_ENDINGS if submodules else [".gitmodules"])),
            _plain_folders(project),
            frozenset(map(str, commit.named)),
        )


def _plain_folders(project: Project) -> frozenset[str]:
    """Those that only the walk has listed, and in which it goes by suffix alone."""
    reads = project.snapshot.dependencies
    walked = {path for what, path in reads.reads if what == LISTING}
    searched = {path for what, path in Dependencies(reads.parts) if what == LISTING}
    if project.pipelines or any(f.stack.source_folders for f in project.folder.values()):
        return frozenset()
    return frozenset(
        path for path in walked - searched if not _has_includes(project.folder(Path(path)).stack)
    )


def _has_includes(stack: LayerStack) -> bool:
    layers = (*stack.layers, *(table.layer for table in stack.outline.glob_layers))
    return any(INCLUDE in layer.values for layer in layers)
