"""A project in memory, so that no path in a fuzzed file leads to a real one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Final

from spvguard.storage.dependencies import ABSENT
from spvguard.storage.snapshot import FILE, FOLDER, Snapshot, check_size

TOP: Final = Path("/project").absolute()


class MemoryTree(Snapshot):
    def __init__(self, files: Mapping[str, bytes]) -> None:
        """The file names are relative to TOP."""
        super().__init__()
        self._files = {str(TOP / name): content for name, content in files.items()}
        self._listings: dict[str, dict[str, bool]] = {}
        for file in map(Path, self._files):
            for path in (file, *file.parents[:-1]):
                self._listings.setdefault(str(path.parent), {})[path.name] = path != file

    def _kind(self, real: str) -> str:
        return FILE if real in self._files else FOLDER if real in self._listings else ABSENT

    def _target(self, real: str) -> str:
        return ""

    def _content(self, real: str, largest: int) -> bytes:
        check_size(len(self._files[real]), largest)
        return self._files[real]

    def _names(self, real: str) -> Mapping[str, bool]:
        return self._listings[real]
