"""The files that a script names, found as the script's own system would find them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Final

from spvguard.inputs.sources.directives import is_path, text_of
from spvguard.model.errors import SetupError, naming
from spvguard.storage import paths
from spvguard.storage.snapshot import ReadError, Snapshot
from spvguard.workflows.sync.steps import is_known

LARGEST_SCRIPT: Final = 16 << 20
LARGEST_BUILD_FILE: Final = 512 << 20
_MOST_WORK: Final = 2_000_000


class ScriptFiles:
    def __init__(self, snapshot: Snapshot, bounds: Path, build: Path | None = None) -> None:
        """`bounds` is the repository. No search leaves it, and no script outside it or the
        `build` folder is followed.
        """
        self.snapshot = snapshot
        self.bounds = bounds
        #: The files that a script redirects output to. What they hold now is from an earlier run.
        self.written: set[Path | None] = set()
        self._work = 0
        self._spellings: dict[Path, Mapping[str, str]] = {}
        self._build = (build and self.locate(None, str(build))) or build or bounds

    def spend(self, work: int = 1) -> None:
        """Counts commands, words and names. Raises SetupError, which ends any endless script."""
        self._work += work
        if self._work > _MOST_WORK:
            raise SetupError(f"following it takes more than the limit of {_MOST_WORK:,} steps")

    def allow(self, work: int) -> None:
        """Raises the limit for a generated file, whose size says how large the build is."""
        self._work -= work

    def text(self, path: Path, largest: int = LARGEST_SCRIPT) -> str:
        """Raises SetupError."""
        with naming(paths.display(path)):
            return text_of(self.snapshot.read(path, largest))

    def may_follow(self, path: Path) -> bool:
        is_inside = path.is_relative_to(self.bounds) or path.is_relative_to(self._build)
        return is_inside and self.snapshot.is_file(path)

    def locate(self, folder: Path | None, word: str) -> Path | None:
        """None for a path that is unknown, or in a home, drive or server of some other machine."""
        name = word.replace("\\", "/")
        is_foreign = name.startswith(("//", "~/")) or (
            os.name != "nt" and re.match("[A-Za-z]:", name)
        )
        if is_foreign or not (is_known(name) and is_path(name)):
            return None
        if folder is None and not os.path.isabs(name):
            return None
        path = Path(os.path.normpath(os.path.join(folder or "", name)))
        if not path.is_relative_to(self.bounds):
            # CMake may know the project by a path through a link.
            path = paths.spelled_like(self.bounds / "-", path)
        return self._spelled(path) if path.is_relative_to(self.bounds) else path

    def listing(self, folder: Path | None) -> Mapping[str, bool]:
        names: Mapping[str, bool] = {}
        if folder is not None and folder.is_relative_to(self.bounds):
            with suppress(ReadError):
                names = self.snapshot.listing(folder)
        self.spend(len(names) // 8 + 1)
        return {name: names[name] for name in sorted(names) if name != ".git"}

    def walk(self, top: Path | None) -> Iterator[tuple[str, bool]]:
        """The relative name of everything below a folder, and whether it is a folder."""
        pending = [""]
        while top and pending:
            below = pending.pop()
            for name, is_folder in self.listing(top / below).items():
                self.spend()
                yield below + name, is_folder
                if is_folder:
                    pending.append(f"{below}{name}/")

    def matches(self, folder: Path | None, pattern: str, ignores_case: bool = False) -> list[str]:
        """The names that a glob gives, spelled as it is. `**` stands for any folders."""
        found = [""]
        *parents, last = pattern.split("/")
        for part in parents:
            found = [
                f"{name}/" if name or part != "**" else ""
                for start in found
                for name in self._expand(folder, start, part, ignores_case)
            ]
        found = [
            name for start in found for name in self._expand(folder, start, last, ignores_case)
        ]
        return [name for name in found if self._exists(folder, name)]

    def _expand(self, folder: Path | None, start: str, part: str, ignores_case: bool) -> list[str]:
        self.spend()
        if not re.search(r"[*?\[]", part):
            return [start + part]
        here = self.locate(folder, start)
        if part == "**":
            below = (start + name for name, is_folder in self.walk(here) if is_folder)
            return [start.removesuffix("/"), *below]
        fold = str.lower if ignores_case else str
        return [
            start + name
            for name in self.listing(here)
            if fnmatchcase(fold(name), fold(part)) and (name[0] != "." or part[0] == ".")
        ]

    def _exists(self, folder: Path | None, name: str) -> bool:
        path = self.locate(folder, name)
        exists = self.snapshot.is_folder if name.endswith("/") else self.snapshot.exists
        return path is not None and exists(path)

    def _spelled(self, path: Path) -> Path:
        """In the letter case on disk, which a script from Windows need not have."""
        found = self.bounds
        for name in path.parts[len(found.parts) :]:
            if found not in self._spellings:
                names = self.listing(found)
                other = {key: name for name in names for key in _other_spellings(name)}
                self._spellings[found] = other | {name: name for name in names}
            spellings = self._spellings[found]
            found /= spellings.get(name) or spellings.get(name.lower(), name)
        return found


def _other_spellings(name: str) -> list[str]:
    """In lower case, and as a script reads that is saved in a Western code page."""
    pages = () if name.isascii() else ("cp1252", "cp850")
    saved = [name.encode(page, "replace").decode(errors="surrogateescape") for page in pages]
    return [spelling.lower() for spelling in (name, *saved)]
