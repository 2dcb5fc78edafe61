"""Finds a project's shader sources, and for each the options with which it compiles."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.config.project import Job, Project
from spvguard.inputs.compilers.choice import COMPILERS, candidates
from spvguard.inputs.compilers.compiler import GLSL
from spvguard.inputs.compilers.programs import Programs
from spvguard.inputs.sources import names
from spvguard.inputs.sources.directives import code_of, scan, text_of
from spvguard.inputs.sources.entry_points import entry_points_of
from spvguard.inputs.sources.headers import Headers
from spvguard.inputs.sources.includes import LARGEST_SOURCE, SourceTree
from spvguard.inputs.sources.planning import language_of
from spvguard.inputs.sources.sections import MARKERS
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.sources import Compilation, SourceTable
from spvguard.reflection.phrases import problem_text
from spvguard.runs.coverage.source_reads import headers_of
from spvguard.runs.coverage.unguarded import SourceRole, has_source_suffix, role_of
from spvguard.runs.loader import Loader
from spvguard.runs.work.scheduler import Scheduler
from spvguard.spirv.grammar import Version
from spvguard.storage import paths
from spvguard.storage.snapshot import ReadError
from spvguard.workflows.init.inventory import Inventory
from spvguard.workflows.init.omissions import LeftOut, Omission

#: Vulkan 1.4 takes the same SPIR-V as 1.3.
_VULKAN_VERSIONS: Final = ((1, 0), (1, 1), (1, 2), (1, 3))


class _Candidate(NamedTuple):
    tree: SourceTree
    language: str
    include_dirs: tuple[Path, ...]
    #: The dialect in which it marks its stages; empty if it does not.
    sections: str


class SourceSearch:
    def __init__(
        self,
        project: Project,
        inventory: Inventory,
        declared: Sequence[Job],
        include_dirs: Sequence[Path],
        scheduler: Scheduler,
    ) -> None:
        """Passes over the `declared` sources. The user has named `include_dirs` with -I."""
        self.inventory = inventory
        self.sources: dict[Path, SourceTable] = {}
        self.left_out: dict[Path, LeftOut] = {}
        #: The version that the build scripts name, or a newer one if some source needs it.
        self.vulkan = min(self.inventory.vulkan_in_scripts(), _VULKAN_VERSIONS[-1])
        self._project = project
        self._include_dirs = tuple(include_dirs)
        self._scheduler = scheduler
        self._programs = Programs(project.folder(inventory.top).root)
        self._headers = Headers(project.snapshot)
        self._found: dict[Path, _Candidate] = {}
        known = {job.path for job in declared}
        for path in self.inventory.kept:
            if path not in known:
                self._consider(path)
        self._share_include_dirs()
        self._included = headers_of(project.snapshot, declared) | {
            file
            for source in self._found.values()
            for file in source.tree.files
            if file != source.tree.source
        }
        self._try_compilers()
        self._add_outputs()
        for path, options in self.sources.items():
            self.sources[path] = options._replace(target_env=_target_env(self.vulkan))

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
        sections = _dialect_of(tree)
        language = language_of(Compilation(path, sections=sections), tree)
        self._found[path] = _Candidate(tree, language, folders, sections)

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
            tree = SourceTree(self._project.snapshot, path, folders, (), self._headers)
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
                tree = SourceTree(self._project.snapshot, path, shared, (), self._headers)
                if tree.files == found.tree.files:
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
        tree, language, include_dirs, sections = self._found[path]
        fitting = self._compilers_for(tree, language)
        installed = [name for name in fitting if self._programs.find([COMPILERS[name]])]
        found = [
            SourceTable(
                compiler=name,
                include_dirs=include_dirs,
                entry_points=entries,
                sections=sections,
            )
            for name in installed or fitting
            if (entries := {} if sections else entry_points_of(tree, language, COMPILERS[name]))
            is not None
        ]
        is_included = self._is_header(tree)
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
        target = _target_env(vulkan)
        jobs = [
            self._project.job(paths.display(path), path)._replace(
                compilations=options._replace(target_env=target).compilations(path)
            )
            for path, options in batch.items()
        ]
        loader = Loader(self._project.snapshot, self._scheduler)
        loader.prepare(jobs)
        return {job.path: found[0] for job in jobs if (found := loader.load(job).diagnostics)}

    def _failure(self, path: Path, error: Diagnostic) -> LeftOut:
        tree = self._found[path].tree
        if self._is_header(tree):
            return LeftOut(Omission.HEADER)
        if include := tree.missing_include_in(error.message):
            return LeftOut(Omission.MISSING_INCLUDE, include)
        return LeftOut(Omission.FAILS, problem_text(error))

    def _is_header(self, tree: SourceTree) -> bool:
        if tree.source not in self._included:
            return False
        return role_of(self._project.snapshot, tree.source) is not SourceRole.SOURCE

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


def _target_env(vulkan: Version) -> str:
    return "vulkan{}.{}".format(*vulkan)


def _dialect_of(tree: SourceTree) -> str:
    """The value for `sections`."""
    for dialect, marker in MARKERS.items():
        # Only RetroArch lets a stage start in an included file.
        for content in tree.files.values() if dialect == "retroarch" else [tree.content]:
            has_hint = re.search(rb"#(?:\[|type|pragma stage)", content.replace(b"\0", b""))
            lines = code_of(content).split("\n") if has_hint else []
            if any(re.fullmatch(marker, line) for line in lines if "#" in line):
                return dialect
    return ""
