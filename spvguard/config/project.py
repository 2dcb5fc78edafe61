"""Resolves configs and flags into one job for each module."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Final, NamedTuple

from spvguard.config.layer import Layer
from spvguard.config.policy import Policy
from spvguard.config.scope import Lookup, Scope
from spvguard.model.device import Device
from spvguard.model.errors import SetupError
from spvguard.model.options import Options
from spvguard.model.settings import AUTO, Settings
from spvguard.spirv.grammar import Version
from spvguard.storage import files

if TYPE_CHECKING:
    from spvguard.config.pipelines import Pipelines
    from spvguard.config.specializations import Specializations

FLAGS: Final = "the command line"
BASELINE_NAME: Final = "spvguard-baseline.json"


class Overrides(NamedTuple):
    """What the command line or a caller says. Paths are absolute, names already checked."""

    target_env: str | None = None
    spirv_version: Version | None = None
    profiles: Sequence[str] | None = None
    options: Options = Options()
    ignore: Sequence[str] = ()
    error_on_warning: bool = False
    config: Path | None = None
    config_from: Path | None = None
    build_dir: Path | None = None
    isolated: bool = False


class Job(NamedTuple):
    #: As reports show it.
    name: str
    path: Path
    #: Where the module counts as lying, for every path in configs and baselines.
    place: Path
    settings: Settings
    policy: Policy
    #: The content, if it does not come from `path`.
    data: bytes | None = None
    #: Why it cannot be checked, if that is known before reading it.
    problem: str = ""
    #: Whether the other stages of its pipelines must exist; a build may not have made them yet.
    needs_partners: bool = True


class Project:
    """A view of the configs as they are now; make a new one when they may have changed."""

    def __init__(self, overrides: Overrides) -> None:
        if overrides.config and overrides.config_from:
            source = files.spelled_like(overrides.config, overrides.config_from)
            overrides = overrides._replace(config_from=source)
        self.overrides = overrides
        given = {
            "target-env": overrides.target_env,
            "spirv-version": overrides.spirv_version,
            "profiles": overrides.profiles,
            "ignore": overrides.ignore or None,
        }
        self.flags = Layer(FLAGS, Path.cwd(), {k: v for k, v in given.items() if v is not None})
        self.lookup = Lookup(self.flags, overrides.config, overrides.isolated)
        self._folders: dict[Path, Path] = {}
        self._resolved: dict[Scope, tuple[Settings, Policy]] = {}
        self._verified: set[Scope] = set()
        self._profile_files: dict[Scope, set[Path]] = {}
        self._devices: dict[object, tuple[Device, set[Path]]] = {}
        #: Each is None until a config has such a table.
        self.pipelines: Pipelines | None = None
        self.specializations: Specializations | None = None

    def folder_place(self, folder: Path) -> Path:
        """With --config-from, a folder of the build tree counts as its twin in the source tree."""
        config, source = self.overrides.config, self.overrides.config_from
        if not (config or source):
            return folder
        if folder not in self._folders:
            build, real = (self.overrides.build_dir or Path.cwd()).resolve(), folder.resolve()
            if source and real.is_relative_to(build):
                self._folders[folder] = source / real.relative_to(build)
            else:
                self._folders[folder] = files.spelled_like(config, folder) if config else folder
        return self._folders[folder]

    def place(self, path: Path) -> Path:
        is_moved = self.overrides.config or self.overrides.config_from
        return self.folder_place(path.parent) / path.name if is_moved else path

    def scope(self, folder: Path) -> Scope:
        return self.lookup.scope(self.folder_place(folder))

    def job(self, name: str, path: Path) -> Job:
        """Raises SetupError if a config or profile that governs the module is at fault."""
        scope, place = self.scope(path.parent), self.place(path)
        settings, policy = self._resolve(scope)
        if self.specializations:
            settings = self.specializations.applied(scope, place, settings)
        for entries in scope.every("per-file-ignores"):
            for globs, keys in entries:
                if globs.verdict(place):
                    policy = policy._replace(ignore=policy.ignore.union(keys))
        return Job(name, path, place, settings, policy)

    def verify(self, folder: Path) -> None:
        """Raises SetupError for any fault in a folder's configs, even in a profile not in use."""
        scope = self.scope(folder)
        if scope not in self._verified:
            self._resolve(scope)
            for config in scope.configs:
                # Further down, a parent may be replaced by one that does not suit an unused heir.
                home = self.lookup.scope(config.path.parent)
                self.devices(home, list(config.content.profile), config.top)
            self._verified.add(scope)

    def unmatched(self, walked: Sequence[Path]) -> list[str]:
        """Notices about the tables that point into these folders, and apply to nothing there."""
        places = [self.folder_place(folder) for folder in walked]
        # With --config-from, a folder may exist in the build tree alone.
        lost = self.lookup.lost_tables() if places and not self.overrides.config_from else {}
        notices = [
            f"{layer.origin}: there is no such folder"
            for folder, layers in lost.items()
            if any(map(folder.is_relative_to, places))
            for layer in layers
        ]
        for tables in (self.specializations, self.pipelines):
            notices += tables.unmatched(places) if tables else []
        return notices

    def partners(self, path: Path) -> set[Path]:
        """The other stages of a module's pipelines. Neither it nor they need exist."""
        scope = self.scope(path.parent)
        if any(config.content.pipeline for config in scope.configs):
            self._resolve(scope)
        return self.pipelines.partners(path) if self.pipelines else set()

    def root(self, folder: Path) -> Path:
        """The top of the project that a folder belongs to."""
        return self.lookup.chain(self.folder_place(folder)).root or self._home(folder)

    def baseline(self, folder: Path) -> Path | None:
        """Where the baseline for the modules of a folder is, or would be."""
        return None if self.overrides.isolated else self._home(folder) / BASELINE_NAME

    def _home(self, folder: Path) -> Path:
        chain = self.lookup.chain(self.folder_place(folder))
        if chain.configs:
            return chain.configs[0].path.parent
        return chain.root or self.overrides.config_from or Path.cwd()

    def inputs(self, folder: Path) -> set[Path]:
        """Every file that can change the verdicts in a folder, whether it exists or not.

        A broken config is no error here: it is among the files, and hides those that it names.
        """
        found: set[Path] = set()
        try:
            scope = self.scope(folder)
            found.update(filter(None, [self.baseline(folder)]))
            try:
                self._resolve(scope)
            finally:
                found |= self._profile_files.get(scope, set())
        except SetupError:
            pass
        return found.union(self.lookup.candidates(self.folder_place(folder)))

    def devices(self, scope: Scope, names: Sequence[str], layer: Layer) -> tuple[Device, ...]:
        """Resolve the profiles that a layer names."""
        read = self._profile_files.setdefault(scope, set())
        defining = tuple(config.top for config in scope.configs if config.content.profile)
        devices = []
        for name in dict.fromkeys(names):
            key = name, defining, layer.folder
            if key not in self._devices:
                from spvguard.config.profiles import resolve

                self._devices[key] = resolve(name, scope, layer, read), set(read)
            devices.append(self._devices[key][0])
            read |= self._devices[key][1]
        return tuple(devices)

    def _resolve(self, scope: Scope) -> tuple[Settings, Policy]:
        if scope not in self._resolved:
            self._read_tables(scope)
            self._resolved[scope] = self._settings(scope), self._policy(scope)
        return self._resolved[scope]

    def _read_tables(self, scope: Scope) -> None:
        devices = partial(self.devices, scope)
        if any(config.content.specialization for config in scope.configs):
            from spvguard.config.specializations import Specializations

            self.specializations = self.specializations or Specializations()
            self.specializations.read(scope, devices)
        if any(config.content.pipeline for config in scope.configs):
            from spvguard.config.pipelines import Pipelines

            self.pipelines = self.pipelines or Pipelines(self)
            self.pipelines.read(scope, devices)

    def _settings(self, scope: Scope) -> Settings:
        options: Options = scope.last("options", Options())
        for limits in scope.every("universal-limits"):
            options = options.overridden_by(Options(limits=limits))
        layer = scope.setter("profiles")
        return Settings(
            target_env=scope.last("target-env", AUTO),
            spirv_version=scope.last("spirv-version"),
            options=options.overridden_by(self.overrides.options),
            profiles=self.devices(scope, layer.values["profiles"], layer) if layer else (),
        )

    def _policy(self, scope: Scope) -> Policy:
        return Policy(
            frozenset().union(*scope.every("ignore")),
            frozenset(scope.last("warn", ())),
            frozenset(scope.last("error", ())),
            self.overrides.error_on_warning,
        )
