"""A file's place is its path in the source tree, which is used in configs and baselines.

That is its own path, except for a generated file under --config-from and --build-dir.
"""

from __future__ import annotations

from pathlib import Path

from spvguard.storage import paths
from spvguard.storage.snapshot import Snapshot


class Places:
    def __init__(
        self, snapshot: Snapshot, config: Path | None, source: Path | None, build: Path | None
    ) -> None:
        """The paths are those of --config, --config-from and --build-dir."""
        self._snapshot = snapshot
        self._config = config
        self.source = paths.spelled_like(config, source) if config and source else source
        self.build = build or paths.absolute(".")

    def of_folder(self, folder: Path) -> Path:
        if self.source and (inside := self._snapshot.way_down(self.build, folder)) is not None:
            return self.source / inside
        return paths.spelled_like(self._config, folder) if self._config else folder

    def is_generated(self, file: Path) -> bool:
        """Whether it is in the build tree."""
        return self._snapshot.real(self.of_folder(file.parent)) != self._snapshot.real(file.parent)

    def locations(self, place: Path) -> list[Path]:
        """Where a file with this place can be: in the build tree, or in the source tree."""
        if self.source is None or not place.is_relative_to(self.source):
            return [place]
        return [self.build / place.relative_to(self.source), place]

    def path_of(self, place: Path) -> Path:
        """Where the file is, or else where it is expected."""
        locations = self.locations(place)
        found = next(filter(self._snapshot.exists, locations), locations[0])
        return self._snapshot.spelled(found)
