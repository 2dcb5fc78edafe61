"""Resolves configs and flags into one job for each file."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Final, NamedTuple

from spvguard.config.application import idle_layouts
from spvguard.config.config_file import BASELINE_NAME as BASELINE_NAME
from spvguard.config.layer import Draft, Layer
from spvguard.config.lookup import Lookup
from spvguard.config.overrides import Overrides
from spvguard.config.places import Places
from spvguard.config.policy import Policy
from spvguard.config.stack import LayerStack
from spvguard.model.device import Device
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.errors import naming
from spvguard.model.settings import Settings
from spvguard.storage import paths
from spvguard.storage.dependencies import Dependencies
from spvguard.storage.snapshot import Remembered, Snapshot
from spvguard.storage.working_tree import WorkingTree

if TYPE_CHECKING:
    from spvguard.config.pipeline_finder import PipelineFinder
    from spvguard.model.sources import Compilation

#: The keys that let a module pass.
_EXCUSES: Final = ("assume", "ignore", "warn", "options")


class Folder(NamedTuple):
    """What all files of a folder have in common."""

    #: Its path in the source tree; see `places`.
    place: Path
    stack: LayerStack
    #: The top of the project that it belongs to.
    root: Path
    #: Where its baseline is, or would be.
    baseline: Path | None


class BuiltFrom(NamedTuple):
    """The source of a binary. What the configs and the baseline say of it holds for the binary."""

    place: Path
    #: The name of the binary's variant, if that is known.
    variant: str | None = None
    #: Whether the source has no other variant, entry point or binary.
    is_only_binary: bool = False
    #: If its variant is unknown, those that have settings of their own.
    candidates: tuple[str, ...] = ()


class Job(NamedTuple):
    #: As reports show it.
    name: str
    path: Path
    place: Path
    folder: Folder
    settings: Settings
    policy: Policy
    #: From the [[source]] table that matches it; empty if none does.
    compilations: tuple["Compilation", ...]
    #: What `assume` names. The profiles in `settings` already have it.
    assumed: Sequence[str]
    #: What was read to find the file and its settings.
    dependencies: Dependencies
    #: Why it cannot be checked, if that is known before reading it.
    problem: str = ""
    #: Whether the other stages of its pipelines must exist; a build may not have made them yet.
    needs_partners: bool = True
    #: See `InputFile`.
    is_whole: bool = False
    #: Whether it is a source that no table covers. It is reported, and not compiled.
    is_unguarded: bool = False
    #: For a binary that is checked in place of its source.
    built_from: BuiltFrom | None = None
    #: What finding the file has shown, beside what its check will.
    findings: tuple[Diagnostic, ...] = ()


class Project:
    """A view of the configs in a snapshot. Its methods raise SetupError for a faulty one."""

    def __init__(self, overrides: Overrides, snapshot: Snapshot | None = None) -> None:
        self.overrides = overrides
        self.snapshot = snapshot = snapshot or WorkingTree()
        self.flags = overrides.layer()
        self.places = Places(snapshot, overrides.config, overrides.config_from, overrides.build_dir)
        #: None until a config has a [[pipeline]].
        self.pipelines: PipelineFinder | None = None
        self.folder = Remembered(snapshot, self._find_folder)
        #: Resolves every profile that a stack can name, also those that no file uses yet.
        self.verify = Remembered(snapshot, self._verify)
        self._lookup = Lookup(snapshot, overrides.config, overrides.isolated)
        self._stack_at = Remembered(snapshot, self._find_stack)
        self._baseline_in = Remembered(snapshot, self._find_baseline)
        self._resolved = Remembered(snapshot, self._resolve)
        self._device = Remembered(snapshot, self._find_device)
        self._stacks: dict[tuple[Layer, ...], LayerStack] = {}
        #: The stacks that some file has had so far, to find the tables that match nothing.
        self._in_use: set[LayerStack] = set()

    def job(self, name: str, path: Path) -> Job:
        return self.jobs_in(path.parent, [(name, path)])[0]

    def jobs_in(
        self, parent: Path, files: Iterable[tuple[str, Path]], *found_through: Dependencies
    ) -> list[Job]:
        """For files of one folder, each with its name in reports."""
        with self.snapshot.recording() as shared:
            folder = self.folder(parent)
        shared.parts += found_through
        is_in_place = folder.place is parent or folder.place == parent
        jobs = []
        for name, path in files:
            place = path if is_in_place else folder.place / path.name
            with self.snapshot.recording() as read:
                draft = self._draft(folder, place)
            read.parts.append(shared)
            settings, policy = draft.settings, draft.policy
            compilations = draft.source.compilations(path, place) if draft.source else ()
            jobs.append(
                Job(name, path, place, folder, settings, policy, compilations, draft.assumed, read)
            )
        return jobs

    def module_job(self, job: Job, module: str | None) -> Job:
        """The job with what the configs say about `file#module`."""
        if not (module and job.folder.stack.outline.glob_layers):
            return job
        return self.with_settings(job, module)

    def with_settings(self, job: Job, module: str | None = None) -> Job:
        """The job with its settings looked up again, those of its source included."""
        folder = job.folder
        if source := job.built_from:
            stack = self._stack_at(source.place.parent)
            place = source.place.as_posix()
            layers = [*stack.for_file(place, source.variant).layers]
            # It gets the benefit of the doubt, since the source is then checked in each variant.
            layers += dict.fromkeys(
                layer
                for variant in source.candidates
                for layer in stack.for_file(place, variant).layers
                if layer not in layers and all(key.name in _EXCUSES for key in layer.values)
            )
            folder = folder._replace(stack=folder.stack.extended(layers))
        draft = self._draft(folder, job.place, module)
        return job._replace(settings=draft.settings, policy=draft.policy, assumed=draft.assumed)

    def devices(self, stack: LayerStack, names: Sequence[str], layer: Layer) -> tuple[Device, ...]:
        """Resolve the profiles that a layer names."""
        tops = tuple(layer for layer in stack.layers if layer.value("profile"))
        defining = self._stack_of((*tops, self.flags))
        found = []
        for name in dict.fromkeys(names):
            # A message about a defined profile already names the config that defines it.
            is_defined = name in defining.outline.named.get("profile", ())
            with naming("" if is_defined else layer.origin):
                found.append(self._device((name, defining, layer.folder)))
        return tuple(found)

    def include_dirs(self) -> set[Path]:
        """Those of the [[source]] tables that some file has had so far."""
        tables = filter(None, (stack.outline.source for stack in self._in_use))
        return {
            folder
            for table in tables
            for folders in (table.include_dirs, *(build.include_dirs for build in table.builds))
            for folder in folders
        }

    def unmatched(self, walked: Sequence[Path]) -> list[str]:
        """Notices about the tables that point into these folders, and apply to nothing there."""
        if not walked:
            return []
        places = [self.folder(folder).place for folder in walked]
        used = {layer for stack in self._in_use for layer in stack.layers}
        idle = {
            f"{layer.origin}: no module matches {', '.join(globs.patterns)}"
            for stack in self._stacks.values()
            for globs, layer, must_match in stack.outline.glob_layers
            if must_match and layer not in used and any(map(layer.folder.is_relative_to, places))
        }
        idle.update(_replaced_sources(self._in_use, places))
        idle.update(idle_layouts(self._stacks.values(), places))
        # With --config-from, a folder may exist in the build tree alone.
        lost = self._lookup.idle_tables(places, check_folders=not self.overrides.config_from)
        return [*lost, *sorted(idle), *(self.pipelines.unmatched(places) if self.pipelines else ())]

    def _draft(self, folder: Folder, place: Path, module: str | None = None) -> Draft:
        stack = folder.stack
        if stack.outline.glob_layers:
            stack = stack.for_file(place.as_posix(), module)
            self._in_use.add(stack)
        return self._resolved(stack)

    def _find_folder(self, path: Path) -> Folder:
        place = self.places.of_folder(path)
        chain = self._lookup.chain(place)
        if chain.configs:
            home = chain.configs[0].top.folder
        else:
            home = chain.root or self.places.source or paths.base()
        baseline = None if self.overrides.isolated else self._baseline_in(home)
        return Folder(place, self._stack_at(place), chain.root or home, baseline)

    def _find_baseline(self, home: Path) -> Path:
        self.snapshot.depend_on(baseline := home / BASELINE_NAME)
        return baseline

    def _find_stack(self, place: Path) -> LayerStack:
        chain = self._lookup.chain(place)
        stack = self._stack_of(
            (*chain.borrowed, *[config.top for config in chain.configs], *chain.tables, self.flags)
        )
        if tables := stack.outline.listed.get("pipeline"):
            from spvguard.config.pipeline_finder import PipelineFinder

            self.pipelines = self.pipelines or PipelineFinder(
                self.snapshot, self.places, self._stack_at
            )
            self.pipelines.add(tables, may_reach_out=self.overrides.config is not None)
        return stack

    def _stack_of(self, layers: tuple[Layer, ...]) -> LayerStack:
        if layers not in self._stacks:
            self._stacks[layers] = LayerStack(layers)
        return self._stacks[layers]

    def _resolve(self, stack: LayerStack) -> Draft:
        return stack.draft(partial(self.devices, stack))

    def _find_device(self, wanted: tuple[str, LayerStack, Path]) -> Device:
        from spvguard.config.devices import resolve

        name, defining, folder = wanted
        return resolve(name, defining.outline, folder, self.snapshot)

    def _verify(self, stack: LayerStack) -> None:
        self._resolved(stack)
        for layer in stack.outline.glob_layers:
            if layer.must_match:
                self._resolved(stack.extended([layer.layer]))
        for table in stack.outline.listed.get("pipeline", ()):
            self.devices(stack, table.profiles or (), table.layer)
            table.layout_in(stack)
        for depth, top in enumerate(stack.layers):
            # Resolve each profile where it is defined. A nearer config may replace its parent with
            # one that does not suit it, which is no fault as long as nothing there uses it.
            if defined := top.value("profile"):
                home = self._stack_of((*stack.layers[: depth + 1], self.flags))
                self.devices(home, list(defined), top)


def _replaced_sources(in_use: set[LayerStack], places: Sequence[Path]) -> list[str]:
    """Notices about the [[source]] tables that count for none of the files that they match."""
    if not in_use:
        return []
    from spvguard.model.sources import SourceTable

    replaced_by: dict[Layer, Layer] = {}
    counting = set()
    for stack in in_use:
        tables = [layer for layer in stack.layers if isinstance(layer.value("source"), SourceTable)]
        counting.update(tables[-1:])
        for table in tables[:-1]:
            known = replaced_by.get(table, tables[-1])
            replaced_by[table] = min(known, tables[-1], key=lambda layer: layer.origin)
    return [
        f"{table.origin}: counts for no file, since {later.origin} replaces it; "
        + (
            "remove it"
            if table.is_fallback
            else "remove it, or make both the `builds` of one table"
        )
        for table, later in replaced_by.items()
        if table not in counting and any(map(table.folder.is_relative_to, places))
    ]
