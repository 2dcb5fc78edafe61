"""Remembers which source files the debug information of each committed module names.

Without that, a commit of any C++ header would check out and search every module of the project.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Final

from spvguard.config.project import Job
from spvguard.inputs.kind import LARGEST_FILE
from spvguard.runs.loader import Loader, kind_for
from spvguard.storage import paths
from spvguard.storage.dependencies import Dependencies
from spvguard.storage.git_tree import GitTree
from spvguard.storage.snapshot import ReadError
from spvguard.workflows.hook.commit import Commit

if TYPE_CHECKING:
    from spvguard.runs.work.cache import Cache

#: Enough to be unique, and short enough for 50,000 of them to fit in one cache entry.
_ID_DIGITS: Final = 16


def traces_of(
    jobs: Sequence[Job], commit: Commit, loader: Loader, cache: Cache | None, skipped: set[str]
) -> dict[Path, Dependencies]:
    """`Loader.trace`, but a module that is known to name no changed file is not loaded.

    Adds the names that those modules mention to `skipped`.
    """
    tree = commit.snapshot
    keys = _keys(jobs, commit, tree) if cache and isinstance(tree, GitTree) else {}
    if not (cache and keys):
        return loader.trace(jobs, commit.changed)
    entry = cache.key(["mentions"], [str(paths.base())])
    known: dict[str, frozenset[str]] = cache.get(entry) or {}
    changed = {paths.folded(path.name) for path in (*commit.changed, *tree.links())}
    idle = {path for path, key in keys.items() if key in known and known[key].isdisjoint(changed)}
    skipped.update(*(known[keys[path]] for path in idle))
    traces = loader.trace([job for job in jobs if job.path in idle], ())
    traces |= loader.trace([job for job in jobs if job.path not in idle], commit.changed)

    current = {key: known[key] for key in keys.values() if key in known}
    for job in jobs:
        if job.path in keys and keys[job.path] not in known and _is_readable(job, commit):
            names = {paths.folded(os.path.basename(path)) for _, path in traces[job.path]}
            current[keys[job.path]] = frozenset(n for n in names if kind_for(job).may_read(Path(n)))
    if current != known:
        cache.put(entry, current)
    return traces


def _keys(jobs: Sequence[Job], commit: Commit, tree: GitTree) -> dict[Path, str]:
    """Of the jobs that would have to be loaded. What a compiler reads depends on other files."""
    kinds = {job.path: kind_for(job) for job in jobs}
    candidates = {
        kind
        for kind in set(kinds.values())
        if not kind.STARTS_PROGRAMS and any(map(kind.may_read, commit.changed))
    }
    return {
        path: id[:_ID_DIGITS] + path.suffix
        for path, kind in kinds.items()
        if kind in candidates and (id := tree.object_id(path))
    }


def _is_readable(job: Job, commit: Commit) -> bool:
    try:
        commit.snapshot.read(job.path, LARGEST_FILE)
    except ReadError:
        return False
    return True
