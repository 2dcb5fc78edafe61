"""Tells, from what an earlier run of the hook has read, that a commit can affect no shader.

This runs before the config's libraries and the engine are imported.
"""

import os
from collections.abc import Sequence
from typing import Final, NamedTuple

from spvguard.storage import paths
from spvguard.storage.git import GitError, Repository
from spvguard.workflows.hook import hook_caller

#: The file in git's folder through which the runs for a long list of names are joined.
BATCHES_NAME: Final = "spvguard-batches.json"
#: Half of the shortest command that pre-commit fills, which is that of Windows.
_LONG_LIST: Final = 15_000


def is_long_list(names: Sequence[str]) -> bool:
    return sum(len(name) + 1 for name in names) > _LONG_LIST


def is_plain_commit(repository: Repository, names: Sequence[str]) -> bool:
    """Not a push, a merge, a part of a long list, or `pre-commit run` by hand."""
    marks = (os.path.join(repository.git_folder, name) for name in ("MERGE_HEAD", BATCHES_NAME))
    return not (
        hook_caller.pushed_range()
        or hook_caller.pushed_branch()
        or (hook_caller.is_pre_commit() and not hook_caller.is_committing())
        or is_long_list(names)
        or any(map(os.path.lexists, marks))
    )


class Bystanders(NamedTuple):
    """Describes the files of one tree that no check reads."""

    tree: str
    #: Whether the run read the working tree in place of `tree`, which then is the index.
    is_on_disk: bool
    #: The folded names of all that was read or looked for, in whichever folder.
    read_names: frozenset[str]
    #: The endings of files that may matter although they were not read.
    endings: tuple[str, ...]
    #: The folders in which a new file can only matter through its name or its ending.
    plain_folders: frozenset[str]
    #: The files that the run was given, and found to affect nothing.
    named: frozenset[str]

    def cover(self, repository: Repository, names: Sequence[str]) -> bool:
        """Whether these files are all that the commit changes, and all that has changed since."""
        if self.is_on_disk != (bool(names) and not hook_caller.is_committing()):
            return False
        named = list(map(_real_name, names))
        if any(self._may_be_read(path) or os.path.isdir(path) for path in named):
            return False
        edited = set(self.named)
        for tree in ("HEAD", self.tree):
            try:
                changes = repository.difference(tree)
            except GitError:  # There is no commit yet, or git has pruned the tree.
                return False
            if not all(self._covers(str(path), status) for path, status in changes.items()):
                return False
            edited.update(map(str, changes))
        return all(path in edited or self._covers(path, "A") for path in named)

    def _covers(self, path: str, status: str) -> bool:
        is_new_and_plain = status == "A" and os.path.dirname(path) in self.plain_folders
        return (status == "M" or is_new_and_plain) and not self._may_be_read(path)

    def _may_be_read(self, path: str) -> bool:
        name = paths.folded(os.path.basename(path))
        is_walked = path.startswith(os.path.join(paths.base(), ""))
        return not is_walked or name in self.read_names or name.endswith(self.endings)


def _real_name(name: str) -> str:
    path = paths.absolute(name)
    return os.path.join(os.path.realpath(path.parent), path.name)
