"""Which files belong to a project on every machine, and which are this machine's."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from spvguard.storage.git import GitError, Repository, null_ended
from spvguard.storage.snapshot import ReadError, Snapshot
from spvguard.workflows.sync.folders.build_folder import is_configured


class ProjectFiles:
    def __init__(self, snapshot: Snapshot, top: Path) -> None:
        """`top` is the folder of the config, from which globs start."""
        self.snapshot = snapshot
        self.top = top
        above = (folder for folder in (top, *top.parents) if snapshot.has(folder, ".git"))
        #: The repository. Include folders may lie anywhere in it.
        self.bounds = next(above, top)

    @cached_property
    def files(self) -> list[Path]:
        """Those below `top`, without what git ignores and without build folders."""
        return sorted(path for path, is_folder in self._walk() if not is_folder)

    def local_files(self, near: Collection[Path]) -> Iterator[Path]:
        """What `files` leaves out, at the top and in the top folders that have any of `near`."""
        wanted = {path.relative_to(self.top).parts[0] for path in near}
        shared = set(self.files)
        pending = [self.top]
        while pending:
            folder = pending.pop()
            for name, is_folder in self._listing(folder).items():
                if is_folder and (folder != self.top or name in wanted):
                    pending.append(folder / name)
                elif not is_folder and folder / name not in shared:
                    yield folder / name

    def build_folders(self) -> list[Path]:
        """The configured builds in the project, up to two levels into what git ignores."""
        ends = [path for path, is_folder in self._walk() if is_folder]
        found = [self.top] * is_configured(self._listing(self.top))
        for _ in range(3):
            listings = {folder: self._listing(folder) for folder in ends}
            found += [folder for folder in listings if is_configured(listings[folder])]
            ends = [
                folder / name
                for folder, listing in listings.items()
                if folder not in found
                for name in listing
                if listing[name]
            ]
        return sorted(found)

    def is_built(self, path: Path) -> bool:
        """Whether it is, or lies in, a build folder of the repository."""
        return any(
            self._is_build_folder(folder)
            for folder in (path, *path.parents)
            if folder.is_relative_to(self.bounds) and not self.top.is_relative_to(folder)
        )

    def ignored(self, candidates: Collection[Path]) -> set[Path]:
        """Those that git ignores, whether they exist or not, and whoever the user is."""
        inside = (path for path in candidates if self.bounds in path.parents)
        # git stops at a path in a submodule or behind a link.
        names = [f"./{self._name(path)}" for path in inside if not self._is_nested(path.parent)]
        impersonal = ("-c", f"core.excludesFile={os.devnull}")
        return self._git(*impersonal, "check-ignore", "-z", "--stdin", given=null_ended(names))

    @cached_property
    def _ignored(self) -> set[Path]:
        options = ("--others", "--ignored", "--exclude-standard", "--directory")
        return self._git("ls-files", "-z", *options)

    def _walk(self) -> Iterator[tuple[Path, bool]]:
        """The files, and the folders at which the walk stops."""
        pending = [self.top]
        while pending:
            folder = pending.pop()
            for name, is_folder in self._listing(folder).items():
                path = folder / name
                if is_folder and (path in self._ignored or self._is_build_folder(path)):
                    yield path, True
                elif is_folder:
                    pending.append(path)
                elif path not in self._ignored:
                    yield path, False

    def _listing(self, folder: Path) -> dict[str, bool]:
        with suppress(ReadError):
            listing = self.snapshot.listing(folder)
            return {name: listing[name] for name in listing if name != ".git"}
        return {}

    def _is_build_folder(self, folder: Path) -> bool:
        """A folder that is built in place has sources too."""
        has = self.snapshot.has
        is_generated = has(folder, "CMakeCache.txt") or has(folder, "meson-info")
        return is_generated and not has(folder, "CMakeLists.txt")

    def _is_nested(self, folder: Path) -> bool:
        between = [f for f in (folder, *folder.parents) if self.bounds in f.parents]
        is_linked = self.snapshot.real(folder) != self.snapshot.real(self.bounds) / self._name(
            folder
        )
        return is_linked or any(self.snapshot.has(above, ".git") for above in between)

    def _name(self, path: Path) -> str:
        return "/".join(path.relative_to(self.bounds).parts)

    def _git(self, *arguments: str, given: bytes = b"") -> set[Path]:
        """The paths that git prints. There are none outside a repository."""
        if self.snapshot.has(self.bounds, ".git"):
            with suppress(GitError):
                # A checkout's own git config could name a program as its file system monitor.
                options = ("-c", "core.fsmonitor=false", "-C", str(self.snapshot.real(self.bounds)))
                printed = Repository().run(*options, *arguments, given=given).stdout
                return {self.bounds / name for name in os.fsdecode(printed).split("\0")[:-1]}
        return set()
