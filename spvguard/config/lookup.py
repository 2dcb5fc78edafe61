"""Finds the configs and [directory] tables that govern a folder."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.config.config_file import (
    BASELINE_NAME,
    CONFIG_NAME,
    LARGEST_CONFIG,
    PYPROJECT_NAME,
    SOURCES_NAME,
    ConfigFile,
    read_config,
)
from spvguard.config.layer import Layer
from spvguard.model.errors import SetupError
from spvguard.storage import paths
from spvguard.storage.snapshot import Remembered, Snapshot

_SUBMODULE_PATH: Final = r'(?im)^[ \t]*path[ \t]*=[ \t]*(?:"([^"\n]*)"|([^#;\n]*))'


class ConfigChain(NamedTuple):
    """What the look-up finds on the way down to a folder."""

    #: The farthest first.
    configs: tuple[ConfigFile, ...] = ()
    #: The [directory] tables that cover the folder, the shallowest first.
    tables: tuple[Layer, ...] = ()
    #: Where the look-up stops, unless that is the file system's root.
    root: Path | None = None
    #: The submodule that the folder lies in, if the configs are those of its superproject.
    submodule: Path | None = None
    #: In a submodule with configs of its own, what its superproject says about its sources.
    borrowed: tuple[Layer, ...] = ()


class Lookup:
    """Reads each config once. With `only`, that file stands for all; with `isolated`, none does."""

    def __init__(self, snapshot: Snapshot, only: Path | None, isolated: bool) -> None:
        self._snapshot = snapshot
        self._searches = only is None and not isolated
        self._only = only
        self.chain = Remembered(snapshot, self._find_chain)

    def idle_tables(self, walked: list[Path], check_folders: bool) -> list[str]:
        """Notices about the tables in these folders that can apply to nothing."""
        configs = {c.top.config: c for chain in self.chain.values() for c in chain.configs}
        notices = []
        for _, config in sorted(configs.items()):
            home = config.top.folder
            if self._searches and any(map(home.is_relative_to, walked)):
                notices += self._shadowed_by(config.top.config)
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

    def _shadowed_by(self, config: Path) -> list[str]:
        shared = config.with_name(PYPROJECT_NAME)
        if config.name == CONFIG_NAME and self._snapshot.is_file(shared):
            with suppress(SetupError):
                if read_config(shared, self._snapshot):
                    cause = f"[tool.spvguard] does not count, since the folder has a {CONFIG_NAME}"
                    return [f"{paths.display(shared)}: {cause}"]
        return []

    def _find_chain(self, folder: Path) -> ConfigChain:
        config = self._config_in(folder) if self._searches else None
        is_checkout = self._snapshot.has(folder, ".git")
        is_submodule = is_checkout and self._searches and self._is_seen_as_submodule(folder)
        is_root = bool(config and config.is_root) or (is_checkout and not is_submodule)
        parent = folder.parent
        if parent == folder or (is_root and self._searches):
            chain = ConfigChain(self._given_configs())
        else:
            chain = self.chain(parent)
        submodule = folder if is_submodule and not is_root else chain.submodule
        own = (self._sources_in(folder) if self._searches else ()) + ((config,) if config else ())
        if submodule and (own or (is_submodule and self._snapshot.has(folder, BASELINE_NAME))):
            # Its own settings were made without the superproject, and must mean the same in it.
            borrowed = (*chain.borrowed, *(_selection_of(outer.top) for outer in chain.configs))
            chain, submodule = ConfigChain(root=submodule, borrowed=borrowed), None
        configs, root = chain.configs + own, folder if is_root else chain.root
        tables = chain.tables
        for config in configs:
            tables += tuple(config.directories.get(folder, ()))
        return ConfigChain(configs, tables, root, submodule, chain.borrowed)

    def _is_seen_as_submodule(self, folder: Path) -> bool:
        """As for git, it is a repository of its own to a command that is run inside it."""
        snapshot, here = self._snapshot, paths.base()
        if here.is_relative_to(folder) or snapshot.way_down(folder, here) is not None:
            return False
        return is_in_gitmodules(snapshot, folder)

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


def is_in_gitmodules(snapshot: Snapshot, folder: Path) -> bool:
    """Whether the repository around a folder lists it as a submodule."""
    top = next((above for above in folder.parents if snapshot.has(above, ".git")), None)
    if top is None or not snapshot.is_file(top / ".gitmodules"):
        return False
    listed = os.fsdecode(snapshot.read(top / ".gitmodules", LARGEST_CONFIG))
    names = (quoted or bare.strip() for quoted, bare in re.findall(_SUBMODULE_PATH, listed))
    return any(top / name == folder for name in names)


def _selection_of(top: Layer) -> Layer:
    """Only the keys that say which sources are compiled, and how."""
    layer = Layer(top.origin, top.config)
    for key in top.values:
        if key.name in ("source", "exclude"):
            layer.values[key], layer.written[key] = top.values[key], top.written[key]
    return layer
