"""Works out a project's first config. Each draft is tried as `check` will read it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Final

from spvguard.config.config_file import CONFIG_NAME, SOURCES_NAME
from spvguard.config.overrides import Overrides
from spvguard.config.project import Job, Project
from spvguard.device.export import as_toml
from spvguard.device.values import written
from spvguard.inputs.sources.rewriting import encoded
from spvguard.model.diagnostic import Diagnostic
from spvguard.reflection.requirements.least_device import least_device
from spvguard.runs.discovery import discover
from spvguard.runs.loader import Loader
from spvguard.runs.pipelines.from_config import PipelineChecks
from spvguard.runs.work.scheduler import Scheduler
from spvguard.storage import paths
from spvguard.storage.working_tree import WorkingTree
from spvguard.workflows.init.declared import read_build, try_declared
from spvguard.workflows.init.glob_cover import file_glob
from spvguard.workflows.init.inventory import Inventory
from spvguard.workflows.init.omissions import LeftOut, Omission, exclude_key
from spvguard.workflows.init.pairing import Pairings, StagePairing, pipeline_tables
from spvguard.workflows.init.search import SourceSearch
from spvguard.workflows.init.tables import source_tables
from spvguard.workflows.requires.survey import Survey
from spvguard.workflows.sync.tables import toml_line

_PROFILE: Final = "required"
_HEAD: Final = """\
# Settings for spvguard. `spvguard config PATH` shows those in force for a file.

# Files that are not checked, written as in .gitignore.
"""
_USE_PROFILE: Final = f"""\
# Every module must pass on each of these devices; `spvguard profiles` lists the built-in ones.
profiles = ["{_PROFILE}"]
"""
_ABOUT_PROFILE: Final = """
# What the shaders needed when this file was written; `spvguard requires` says why. Make it what
# your application enables. Limits that it leaves out are the least that Vulkan guarantees.
"""
_WITHOUT_PROFILE: Final = """\
# The API that the modules are for; without it, each is held to the newest one of its kind.
# target-env = "vulkan1.3"

# Devices that every Vulkan module must pass on; `spvguard profiles` lists the built-in ones.
# profiles = ["VP_KHR_roadmap_2022"]
"""
_ABOUT_SOURCES: Final = f"""
# Sources for which no build command was found, so these tables are guesses. Give each the
# `defines`, `variants` and `args` of your build. With `fallback`, a table gives way once
# `spvguard sync` has written {SOURCES_NAME} for its files. Headers need no entry.
"""
_ABOUT_PIPELINES: Final = """
# Stages that share a name or a file, and fitted together when this file was written.
"""
_ABOUT_IGNORES: Final = """
# The sections of these files do not fit together. Correct each file, and delete its line.
[per-file-ignores]
"""


class FirstConfig:
    """Writes nothing. Raises SetupError."""

    def __init__(self, top: Path, include_dirs: Sequence[Path], scheduler: Scheduler) -> None:
        """`include_dirs` are the folders that the user has named with -I."""
        self.top = top
        self._scheduler = scheduler
        self._snapshot = WorkingTree()
        self._inventory = Inventory(self._snapshot, top)
        # One loader serves all drafts, so that a source is compiled once for them.
        self._loader = Loader(self._snapshot, scheduler)
        self._tables = self._pipelines = self._ignores = self._profile = ""
        #: The sources under `exclude`.
        self.excluded: dict[Path, LeftOut] = {}
        #: For each likely pipeline whose stages do not fit, the errors.
        self.misfits: dict[StagePairing, list[Diagnostic]] = {}
        self.linked: list[StagePairing] = []

        self.build, self.sources_text = read_build(self._inventory)
        if self.sources_text:
            self._snapshot.lay_over(top / SOURCES_NAME, encoded(self.sources_text))
        self.project, self.jobs = self._try_draft()
        self.declared = [job for job in self.jobs if job.compilations]
        unchecked, self.broken = try_declared(self.declared, self._loader)
        search = SourceSearch(self.project, self._inventory, self.declared, include_dirs, scheduler)
        self.guessed, self.left_out = search.sources, search.left_out | unchecked
        self._add_sources()
        survey = Survey.of(self.project, self.jobs, scheduler, self._loader)
        #: The first error of each file that compiles, and that no device would accept.
        self.invalid = [
            survey.invalid[job.name]
            for job in self.jobs
            if job.name in survey.invalid and job.path not in self.broken
        ]
        if survey.modules:
            self._profile = as_toml(least_device(_PROFILE, survey.demands).device)
        self._add_pipelines([job for job in self.jobs if job.name not in survey.invalid])

    @property
    def text(self) -> str:
        parts = [
            _HEAD + exclude_key(self._inventory, self.excluded) + "\n",
            _USE_PROFILE if self._profile else _WITHOUT_PROFILE,
            self._tables and _ABOUT_SOURCES + self._tables.removesuffix("\n"),
            self._pipelines and _ABOUT_PIPELINES + self._pipelines,
            self._ignores and _ABOUT_IGNORES + self._ignores,
            self._profile and _ABOUT_PROFILE + self._profile,
        ]
        return "".join(parts)

    def _try_draft(self) -> tuple[Project, list[Job]]:
        self._snapshot.lay_over(self.top / CONFIG_NAME, encoded(self.text))
        project = Project(Overrides(), self._snapshot)
        folder = f"{paths.display(self.top)}/"
        return project, discover(project, [folder], allow_empty=True, for_verdict=True)

    def _add_sources(self) -> None:
        # The globs may match these, so that deleting a line of `exclude` guards the file.
        rejected = {path for path, left_out in self.left_out.items() if left_out.may_be_broken}
        others = [path for path in self._inventory.files if path not in rejected]
        declared = [job.path for job in self.declared]
        self._tables = source_tables(self.top, self.guessed, others, declared)
        self.excluded = {
            path: left_out
            for path, left_out in self.left_out.items()
            if left_out.why not in (Omission.HEADER, Omission.NO_ENTRY_POINT)
        }
        # With a source excluded, a header that has `main` may count as a source in its turn.
        while True:
            self.project, self.jobs = self._try_draft()
            unguarded = {job.path for job in self.jobs if job.is_unguarded} - self.excluded.keys()
            if not unguarded:
                return
            for path in unguarded:
                unknown = LeftOut(Omission.UNCHECKED, "it is not known how to compile it")
                self.excluded[path] = self.left_out.setdefault(path, unknown)

    def _add_pipelines(self, jobs: Sequence[Job]) -> None:
        outputs = {compilation.output for job in jobs for compilation in job.compilations}
        kept = set(self._inventory.kept) - outputs
        pairings = Pairings(self.top, [job for job in jobs if job.path in kept], self._loader)
        self.misfits = self._misfits(pairings.found)
        # Perhaps they are not meant to meet, and a stage of another name lies between them.
        longer = {pair: found for pair in self.misfits if (found := pairings.completed(pair))}
        still_wrong = self._misfits(list(longer.values()))
        completed = {pair: found for pair, found in longer.items() if found not in still_wrong}
        self.misfits = {pair: self.misfits[pair] for pair in self.misfits if pair not in completed}
        self.linked = [pair for pair in pairings.found if pair not in self.misfits]
        names = [path.relative_to(self.top).as_posix() for path in self._inventory.files]
        # A file's sections surely go together, so it is linked, and only today's rules are muted.
        muted = [pair for pair, errors in self.misfits.items() if pair.is_all_sections and errors]
        for pair in muted:
            rules = sorted({error.vuid or error.rule for error in self.misfits[pair]})
            self._ignores += toml_line(written(file_glob(PurePosixPath(pair.files[0]))), rules)
        # A pattern gives way to these fuller tables.
        tables = [*pairings.patterns([*self.linked, *muted], names), *completed.values()]
        self._pipelines = pipeline_tables(tables)

    def _misfits(self, pairings: Sequence[StagePairing]) -> dict[StagePairing, list[Diagnostic]]:
        """Those that do not link, with their errors."""
        if not pairings:
            return {}
        self._pipelines = pipeline_tables(pairings)
        faults = self._link_faults()
        return {
            pairing: faults[self.top / file]
            for pairing in pairings
            for file in pairing.files
            if self.top / file in faults
        }

    def _link_faults(self) -> dict[Path, list[Diagnostic]]:
        """By stage, under the present draft. A stage that cannot be linked at all has none."""
        project, jobs = self._try_draft()
        if project.pipelines is None:
            return {}
        checks = PipelineChecks(project, project.pipelines, self._loader, self._scheduler)
        outcome = checks.run(jobs)
        faults: dict[Path, list[Diagnostic]] = {
            path: [] for path in (*outcome.unlinked, *outcome.problems)
        }
        for job in jobs:
            if errors := list(filter(job.policy.is_error, outcome.faults.get(job.path, ()))):
                faults[job.path] = errors
        return faults
