"""Finds and merges the configs that govern a folder."""

from __future__ import annotations

import itertools
import os
from pathlib import Path
from typing import Any, Final, NamedTuple

from spvguard.config.config_file import CONFIG_NAME, PYPROJECT_NAME, ConfigFile, read_config
from spvguard.config.layer import Globs, Layer
from spvguard.model.errors import SetupError
from spvguard.storage import files

MODULE_SUFFIXES: Final = (".spv", ".spvasm")


class Scope:
    """The merged settings of the modules in one or more folders."""

    def __init__(self, configs: tuple[ConfigFile, ...], layers: tuple[Layer, ...]) -> None:
        #: Farthest first, as are the layers.
        self.configs = configs
        self.layers = layers
        self._includes: list[Globs] = self.every("include")
        self._excludes: list[Globs] = self.every("exclude")

    def setter(self, key: str) -> Layer | None:
        return next((layer for layer in reversed(self.layers) if key in layer.values), None)

    def last(self, key: str, default: Any = None) -> Any:
        layer = self.setter(key)
        return layer.values[key] if layer else default

    def every(self, key: str) -> list[Any]:
        return [layer.values[key] for layer in self.layers if key in layer.values]

    def excludes(self, path: Path, is_folder: bool = False) -> bool:
        return _matches(self._excludes, path, is_folder)

    def selects(self, path: Path) -> bool:
        is_module = path.name.lower().endswith(MODULE_SUFFIXES) or _matches(self._includes, path)
        return is_module and not self.excludes(path)


def _matches(globs: list[Globs], path: Path, is_folder: bool = False) -> bool:
    """The nearest patterns that say anything about the path decide."""
    for each in reversed(globs):
        if (verdict := each.verdict(path, is_folder)) is not None:
            return verdict
    return False


class Chain(NamedTuple):
    """What the look-up finds on the way down to a folder."""

    configs: tuple[ConfigFile, ...] = ()
    #: The [directory] tables that cover the folder, shallowest first.
    tables: tuple[Layer, ...] = ()
    #: Where the look-up stops, unless that is the file system's root.
    root: Path | None = None


class Lookup:
    """Reads each config once. With `only`, that file stands for all; with `isolated`, none does."""

    def __init__(self, flags: Layer, only: Path | None, isolated: bool) -> None:
        self._flags = flags
        self._searches = only is None and not isolated
        self._only = only
        self._given: ConfigFile | None = None
        self._chains: dict[Path, Chain] = {}
        self._scopes: dict[tuple[Layer, ...], Scope] = {}
        self._by_folder: dict[Path, Scope] = {}

    def scope(self, folder: Path) -> Scope:
        scope = self._by_folder.get(folder)
        if scope is None:
            chain = self.chain(folder)
            layers = (*[config.top for config in chain.configs], *chain.tables, self._flags)
            if layers not in self._scopes:
                self._scopes[layers] = Scope(chain.configs, layers)
            scope = self._by_folder[folder] = self._scopes[layers]
        return scope

    def lost_tables(self) -> dict[Path, list[Layer]]:
        """The [directory] tables of the configs read so far whose folders do not exist."""
        configs = {each.path: each for scope in self._scopes.values() for each in scope.configs}
        lost: dict[Path, list[Layer]] = {}
        for _, config in sorted(configs.items()):
            for folder, layers in config.directories.items():
                if not os.path.isdir(folder):
                    lost.setdefault(folder, []).extend(layers)
        return lost

    def candidates(self, folder: Path) -> list[Path]:
        """Where a config would govern the folder, whether one is there or not. Reads nothing."""
        if not self._searches:
            return [self._only] if self._only else []
        found = []
        for each in (folder, *folder.parents):
            found += [each / CONFIG_NAME, each / PYPROJECT_NAME]
            if each in self._chains and self._chains[each].root == each:
                break
        return found

    def chain(self, folder: Path) -> Chain:
        below: list[tuple[Path, ConfigFile | None, bool]] = []
        chain = None
        for each in () if folder in self._chains else itertools.chain([folder], folder.parents):
            if (chain := self._chains.get(each)) is not None:
                break
            config = self._config_in(each) if self._searches else None
            is_root = bool(config and config.content.root) or os.path.lexists(
                os.path.join(each, ".git")
            )
            below.append((each, config, is_root))
            if is_root and self._searches:
                break
        for each, config, is_root in reversed(below):
            chain = self._chains[each] = self._descend(chain, each, config, is_root)
        return self._chains[folder]

    def _descend(
        self, above: Chain | None, folder: Path, config: ConfigFile | None, is_root: bool
    ) -> Chain:
        configs, tables, root = above or Chain(self._given_configs())
        configs += (config,) if config else ()
        tables += tuple(layer for each in configs for layer in each.directories.get(folder, ()))
        return Chain(configs, tables, folder if is_root else root)

    def _given_configs(self) -> tuple[ConfigFile, ...]:
        if self._only and self._given is None:
            self._given = read_config(self._only)
            if self._given is None:
                raise SetupError(f"{files.display(self._only)}: has no [tool.spvguard] table")
        return (self._given,) if self._given else ()

    def _config_in(self, folder: Path) -> ConfigFile | None:
        for name in (CONFIG_NAME, PYPROJECT_NAME):
            if os.path.lexists(os.path.join(folder, name)):
                return read_config(folder / name)
        return None
