"""Finds a project's shader sources, and for each the options with which it compiles."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.config.project import Project
from spvguard.inputs.compilers.choice import COMPILERS, candidates
from spvguard.inputs.compilers.compiler import GLSL
from spvguard.inputs.compilers.programs import Programs
from spvguard.inputs.sources import names
from spvguard.inputs.sources.directives import scan, text_of
from spvguard.inputs.sources.entry_points import entry_points_of
from spvguard.inputs.sources.includes import LARGEST_SOURCE, SourceTree
from spvguard.inputs.sources.planning import language_of
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.settings import Settings
from spvguard.model.sources import Compilation, SourceTable
from spvguard.reflection.phrases import problem_text
from spvguard.runs.coverage.unguarded import has_source_suffix
from spvguard.runs.loader import Loader
from spvguard.runs.work.scheduler import Scheduler
from spvguard.spirv.grammar import Version
from spvguard.storage import paths
from spvguard.storage.snapshot import ReadError
from spvguard.workflows.init.inventory import Inventory

#: Vulkan 1.4 takes the same SPIR-V as 1.3.
_VULKAN_VERSIONS: Final = ((1, 0), (1, 1), (1, 2), (1, 3))


class Omission(Enum):
    VENDORED = auto()
    HEADER = auto()
    NO_ENTRY_POINT = auto()
    NO_COMPILER = auto()
    MISSING_INCLUDE = auto()
    FAILS = auto()


class LeftOut(NamedTuple):
    why: Omission
    #: The first error, the missing include, or the compilers that would do.
    details: str = ""


class _Candidate(NamedTuple):
    tree: SourceTree
    language: str
    include_dirs: tuple[Path, ...]


class SourceSearch:
    def __init__(
        self, project: Project, top: Path, include_dirs: Sequence[Path], scheduler: Scheduler
    ) -> None:
        """`include_dirs` are the folders that the user has named with -I."""
        self.inventory = Inventory(project.snapshot, top)
        self.sources: dict[Path, SourceTable] = {}
        self.left_out: dict[Path, LeftOut] = {}
        #: The version that the build scripts name, or a newer one if some source needs it.
        self.vulkan = min(self.inventory.vulkan_in_scripts(), _VULKAN_VERSIONS[-1])
        self._project = project
        self._include_dirs = tuple(include_dirs)
        self._scheduler = scheduler
        self._programs = Programs(project.folder(top).root)
        self._found: dict[Path, _Candidate] = {}
        for path in self.inventory.kept:
            self._consider(path)
        self._share_include_dirs()
        self._included = {
            file
            for source in self._found.values()
            for file in source.tree.files
            if file != source.tree.source
        }
        self._try_compilers()
        self._add_outputs()

    def _consider(self, path: Path) -> None:
        if not self._looks_like_source(path):
            return
        if self.inventory.is_vendored(path):
            self.left_out[path] = LeftOut(Omission.VENDORED)
            return
        try:
            tree, folders = self._with_include_dirs(path)
        except ReadError as problem:
            self.left_out[path] = LeftOut(Omission.FAILS, str(problem))
            return
        self._found[path] = _Candidate(tree, language_of(Compilation(path), tree), folders)

    def _looks_like_source(self, path: Path) -> bool:
        suffix = names.suffix_of(path.name)
        if has_source_suffix(path.name):
            with suppress(ReadError):
                content = self._project.snapshot.read(path, LARGEST_SOURCE)
                if "\0" not in text_of(content):
                    facts = scan(content)
                    return suffix in names.LANGUAGES or facts.has_version or facts.has_semantics
        return False

    def _with_include_dirs(self, path: Path) -> tuple[SourceTree, tuple[Path, ...]]:
        """Adds folders for as long as they supply a missing include."""
        folders = self._include_dirs
        while True:
            tree = SourceTree(self._project.snapshot, path, folders, ())
            wanted = (self.inventory.include_dir_for(path, name) for name in sorted(tree.missing))
            more = next((folder for folder in wanted if folder and folder not in folders), None)
            if more is None:
                return tree, folders
            folders += (more,)

    def _share_include_dirs(self) -> None:
        """Gives sources one list of folders if it finds the same headers, so they share a table."""
        uses = Counter(folder for found in self._found.values() for folder in found.include_dirs)
        shared = tuple(folder for folder, _ in uses.most_common())
        if not shared:
            return
        for path, found in self._found.items():
            with suppress(ReadError):
                if SourceTree(self._project.snapshot, path, shared, ()).files == found.tree.files:
                    self._found[path] = found._replace(include_dirs=shared)

    def _try_compilers(self) -> None:
        """A source that one compiler rejects gets the next that is installed."""
        untried = {path: self._options_to_try(path) for path in self._found}
        while batch := {path: options.pop(0) for path, options in untried.items() if options}:
            errors = self._errors_on_any_version(batch)
            for path, options in batch.items():
                if path in errors:
                    self.left_out.setdefault(path, self._failure(path, errors[path]))
                else:
                    self.sources[path] = options
                    self.left_out.pop(path, None)
                    del untried[path]

    def _options_to_try(self, path: Path) -> list[SourceTable]:
        """Empty if the file is left out."""
        tree, language, include_dirs = self._found[path]
        fitting = self._compilers_for(tree, language)
        installed = [name for name in fitting if self._programs.find([COMPILERS[name]])]
        found = [
            SourceTable(compiler=name, include_dirs=include_dirs, entry_points=entry_points)
            for name in installed or fitting
            if (entry_points := entry_points_of(tree, language, COMPILERS[name])) is not None
        ]
        is_included = tree.source in self._included
        # An included GLSL file with `main` but no stage in its name is completed by its includers.
        is_body = language == GLSL and any(source.entry_points for source in found)
        if is_included and (is_body or not found):
            self.left_out[path] = LeftOut(Omission.HEADER)
        elif not found:
            self.left_out[path] = LeftOut(Omission.NO_ENTRY_POINT)
        elif not installed:
            self.left_out[path] = LeftOut(Omission.NO_COMPILER, " or ".join(fitting))
        return [] if path in self.left_out else found

    def _compilers_for(self, tree: SourceTree, language: str) -> list[str]:
        """The compilers that suit a source. Those that more build scripts name come first."""
        guessed = entry_points_of(tree, language, COMPILERS["glslang"]) or {}
        stages = guessed.values() or [names.stage_in(tree.source.name)]
        fitting = [compiler.name for compiler in candidates("", language, (), stages)]
        if "dxc" in fitting and self.inventory.scripts_naming("dxc"):
            # The others take only older HLSL, and would one day reject what the build accepts.
            return ["dxc"]
        return sorted(fitting, key=self.inventory.scripts_naming, reverse=True)

    def _errors_on_any_version(self, batch: Mapping[Path, SourceTable]) -> dict[Path, Diagnostic]:
        """The sources that fail on the newest Vulkan. Raises `vulkan` until the rest compile."""
        too_old = self._errors(batch, self.vulkan)
        errors = self._errors({path: batch[path] for path in too_old}, _VULKAN_VERSIONS[-1])
        waiting = {path: batch[path] for path in too_old if path not in errors}
        for version in _VULKAN_VERSIONS[_VULKAN_VERSIONS.index(self.vulkan) + 1 :]:
            if waiting:
                self.vulkan = version
                waiting = {path: batch[path] for path in self._errors(waiting, version)}
        return errors

    def _errors(self, batch: Mapping[Path, SourceTable], vulkan: Version) -> dict[Path, Diagnostic]:
        settings = Settings("vulkan{}.{}".format(*vulkan))
        jobs = [
            self._project.job(paths.display(path), path)._replace(
                compilations=options.compilations(path), settings=settings
            )
            for path, options in batch.items()
        ]
        loader = Loader(self._project.snapshot, self._scheduler)
        loader.prepare(jobs)
        return {job.path: found[0] for job in jobs if (found := loader.load(job).diagnostics)}

    def _failure(self, path: Path, error: Diagnostic) -> LeftOut:
        tree = self._found[path].tree
        if tree.source in self._included:
            return LeftOut(Omission.HEADER)
        if include := tree.missing_include_in(error.message):
            return LeftOut(Omission.MISSING_INCLUDE, include)
        return LeftOut(Omission.FAILS, problem_text(error))

    def _add_outputs(self) -> None:
        """Sets `output` for each source. A binary that two sources claim counts for neither."""
        nearest = {path: next(self.inventory.outputs_for(path), None) for path in self._found}
        claims = Counter(header.path for header in nearest.values() if header)
        outputs = {
            path: found.output
            for path in self.sources
            if (found := nearest[path]) and claims[found.path] == 1
        }
        uses = Counter((self.sources[path].compiler, output) for path, output in outputs.items())
        usual = dict(pair for pair, _ in reversed(uses.most_common()))
        for path, options in self.sources.items():
            # Without a binary `output` has no effect, so the source can share the usual table.
            output = outputs.get(path, "" if nearest[path] else usual.get(options.compiler, ""))
            self.sources[path] = options._replace(output=output)
