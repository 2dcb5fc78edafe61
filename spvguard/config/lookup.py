"""Finds the configs and [directory] tables that govern a folder."""

from pathlib import Path
from typing import NamedTuple

from spvguard.config.config_file import (
    CONFIG_NAME,
    PYPROJECT_NAME,
    SOURCES_NAME,
    ConfigFile,
    read_config,
)
from spvguard.config.layer import Layer
from spvguard.model.errors import SetupError
from spvguard.storage import paths
from spvguard.storage.snapshot import Remembered, Snapshot


class ConfigChain(NamedTuple):
    """What the look-up finds on the way down to a folder."""

    #: The farthest first.
    configs: tuple[ConfigFile, ...] = ()
    #: The [directory] tables that cover the folder, the shallowest first.
    tables: tuple[Layer, ...] = ()
    #: Where the look-up stops, unless that is the file system's root.
    root: Path | None = None


class Lookup:
    """Reads each config once. With `only`, that file stands for all; with `isolated`, none does."""

    def __init__(self, snapshot: Snapshot, only: Path | None, isolated: bool) -> None:
        self._snapshot = snapshot
        self._searches = only is None and not isolated
        self._only = only
        self.chain = Remembered(snapshot, self._find_chain)

    def idle_tables(self, walked: list[Path], check_folders: bool) -> list[str]:
        """Notices about the [directory] tables in these folders that can apply to nothing."""
        configs = {c.top.config: c for chain in self.chain.values() for c in chain.configs}
        notices = []
        for _, config in sorted(configs.items()):
            home = config.top.folder
            for folder, layers in config.directories.items():
                if self._searches and not folder.is_relative_to(home):
                    where, cause = home, "it lies outside this config's folder"
                elif check_folders and not self._snapshot.is_folder(folder):
                    where, cause = folder, "there is no such folder"
                else:
                    continue
                if any(map(where.is_relative_to, walked)):
                    notices += [f"{layer.origin}: {cause}" for layer in layers]
        return notices

    def _find_chain(self, folder: Path) -> ConfigChain:
        config = self._config_in(folder) if self._searches else None
        is_root = bool(config and config.is_root) or self._snapshot.has(folder, ".git")
        if folder.parent == folder or (is_root and self._searches):
            configs, tables, root = ConfigChain(self._given_configs())
        else:
            configs, tables, root = self.chain(folder.parent)
        configs += self._sources_in(folder) if self._searches else ()
        configs += (config,) if config else ()
        tables += tuple(layer for config in configs for layer in config.directories.get(folder, ()))
        return ConfigChain(configs, tables, folder if is_root else root)

    def _given_configs(self) -> tuple[ConfigFile, ...]:
        if self._only is None:
            return ()
        config = read_config(self._only, self._snapshot)
        if config is None:
            raise SetupError(f"{paths.display(self._only)}: has no [tool.spvguard] table")
        if self._only.name.lower() == SOURCES_NAME:
            return (config,)
        return (*self._sources_in(self._only.parent), config)

    def _sources_in(self, folder: Path) -> tuple[ConfigFile, ...]:
        """It goes before the folder's config, whose tables thus outrank its own."""
        if not self._snapshot.has(folder, SOURCES_NAME):
            return ()
        sources = read_config(folder / SOURCES_NAME, self._snapshot)
        return (sources,) if sources else ()

    def _config_in(self, folder: Path) -> ConfigFile | None:
        for name in (CONFIG_NAME, PYPROJECT_NAME):
            if self._snapshot.has(folder, name):
                return read_config(folder / name, self._snapshot)
        return None
