"""The work of checking the [[pipeline]] tables that some files are stages of."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.config.pipeline_finder import PipelineFinder
from spvguard.config.pipeline_table import Instance
from spvguard.config.project import Job, Project
from spvguard.engine.wording import either
from spvguard.model.diagnostic import ERROR, Diagnostic, Related
from spvguard.model.errors import SetupError
from spvguard.model.pipeline import Pipeline
from spvguard.runs.loader import Loader
from spvguard.runs.pipelines.linking import (
    LinkResult,
    Unlinkable,
    distinct_faults,
    link,
    missing_stage,
)
from spvguard.runs.pipelines.stage_modules import Choice, module_choices, unpaired_variants
from spvguard.runs.work.scheduler import Scheduler
from spvguard.runs.work.tasks import TaskFailure, WorkItem
from spvguard.storage import paths
from spvguard.storage.dependencies import Dependencies

#: The partners that are tried for a variant without a counterpart.
_MOST_ATTEMPTS: Final = 256


class _Group:
    """The pipelines that are made of the same files, and the results of checking them."""

    def __init__(self, places: tuple[Path, ...]) -> None:
        self.places = places
        self.instances: list[Instance] = []
        self.dependencies = Dependencies()
        #: Each with the place of the stage that it is reported in.
        self.faults: list[tuple[Path, Diagnostic]] = []
        #: The stages that cannot be linked, each with the cause.
        self.unlinkable: dict[Path, str] = {}
        #: The message of the SetupError that stopped the check, if any.
        self.problem = ""
        self.notices: list[str] = []

    def receive(self, places: dict[str, Path], result: LinkResult) -> None:
        if isinstance(result, Unlinkable):
            self.unlinkable[places[result.stage]] = result.cause
        elif isinstance(result, list):
            self.faults += [(job.place, fault) for job, fault in result]
        elif isinstance(result, TaskFailure) and result.rule:
            self.faults.append((self.places[-1], result.diagnostic()))
        else:
            self.problem = result.message


class _Attempts:
    """The links of one variant with each that may be its partner. Only the best one counts."""

    def __init__(self, group: _Group, count: int) -> None:
        self._group = group
        self._count = count
        self._results: dict[int, tuple[dict[str, Path], LinkResult]] = {}

    def receive(self, number: int, places: dict[str, Path], result: LinkResult) -> None:
        self._results[number] = places, result
        if len(self._results) == self._count:
            self._group.receive(*self._results[min(sorted(self._results), key=self._errors)])

    def _errors(self, number: int) -> int:
        """A link that could not be checked comes first, since it must not pass."""
        _, result = self._results[number]
        if not isinstance(result, list):
            return -1
        return sum(fault.severity == ERROR for _, fault in result)


class _StageGroups(NamedTuple):
    """The groups that one file is a stage of."""

    groups: list[_Group]
    #: What was read to find them.
    lookup: Dependencies


class PipelineOutcome(NamedTuple):
    #: By path. A fault that several pipelines share is here once.
    faults: dict[Path, list[Diagnostic]]
    #: The stages that have faults, but are not among the jobs that were asked for.
    partners: list[Job]
    notices: list[str]
    #: The next three are by the path of a job that was asked for.
    dependencies: dict[Path, Dependencies]
    problems: dict[Path, str]
    faulty_partners: dict[Path, set[Path]]
    #: The paths of the stages of the pipelines that could not be linked.
    unlinked: set[Path]


class PipelineChecks:
    def __init__(
        self, project: Project, finder: PipelineFinder, loader: Loader, scheduler: Scheduler
    ) -> None:
        self._project = project
        self._finder = finder
        self._loader = loader
        self._scheduler = scheduler
        self._jobs: dict[Path, Job] = {}
        self._groups: dict[tuple[Path, ...], _Group] = {}
        self._groups_of: dict[Path, _StageGroups] = {}

    def run(self, jobs: Sequence[Job]) -> PipelineOutcome:
        asked = {job.place: job for job in jobs}
        sources = [(job.built_from, job) for job in jobs if job.built_from]
        # A source with several binaries is compiled for its pipelines, to tell them apart.
        asked = {source.place: job for source, job in sources if source.is_only_binary} | asked
        self._jobs |= asked
        notices: set[str] = set()
        for group in self._check([*asked, *(source.place for source, _ in sources)]):
            notices.update(self._report_unlinkable(group, asked))
            notices.update(group.notices)
        faulty = {place for group in self._groups.values() for place, _ in group.faults}
        partners = sorted(faulty - asked.keys())
        # A baseline counts a file's faults, so a partner's report needs all of its pipelines.
        self._check(partners)
        faults: dict[Path, list[Diagnostic]] = {}
        for group in self._groups.values():
            for place, fault in group.faults:
                if place in faulty or place in asked:
                    faults.setdefault(self._jobs[place].path, []).append(fault)
        unlinked = [group for group in self._groups.values() if group.unlinkable]
        outcome = PipelineOutcome(
            faults={path: distinct_faults(found) for path, found in faults.items()},
            partners=[self._jobs[place] for place in partners],
            notices=sorted(notices),
            dependencies={},
            problems={},
            faulty_partners={},
            unlinked={self._jobs[place].path for group in unlinked for place in group.places},
        )
        for job in jobs:
            self._record(job, asked, outcome)
        return outcome

    def _record(self, job: Job, asked: dict[Path, Job], outcome: PipelineOutcome) -> None:
        """Adds a job's dependencies, faulty partners and problem to the outcome."""
        places = [job.place, job.built_from.place] if job.built_from else [job.place]
        own = [self._groups_of[place] for place in places]
        faults = [fault for stage in own for group in stage.groups for fault in group.faults]
        partners = {place for place, _ in faults} - asked.keys()
        stages = [*own, *(self._groups_of[place] for place in partners)]
        groups = [group for stage in stages for group in stage.groups]
        parts = [stage.lookup for stage in stages] + [group.dependencies for group in groups]
        outcome.dependencies[job.path] = Dependencies(parts)
        outcome.faulty_partners[job.path] = {self._jobs[place].path for place in partners}
        if problems := [group.problem for group in groups if group.problem]:
            outcome.problems[job.path] = problems[0]

    def _check(self, places: list[Path]) -> list[_Group]:
        """Check the pipelines of these stages that are not checked yet."""
        new: dict[tuple[Path, ...], _Group] = {}
        for place in places:
            with self._project.snapshot.recording() as lookup:
                self._groups_of[place] = _StageGroups(self._find_groups(place, new), lookup)
        self._groups |= new
        stages = {job.path: job for group in new.values() for job in self._stages(group)}
        self._loader.prepare(list(stages.values()))
        self._scheduler.run(work for group in new.values() for work in self._work(group))
        for group in new.values():
            if group.faults:
                self._withhold_doubtful_faults(group)
        return list(new.values())

    def _find_groups(self, place: Path, new: dict[tuple[Path, ...], _Group]) -> list[_Group]:
        """Adds to `new` the groups that have not been seen before."""
        try:
            return list(
                dict.fromkeys(self._group(instance, new) for instance in self._finder.of(place))
            )
        except SetupError as problem:
            failed = _Group((place,))
            failed.problem = str(problem)
            return [failed]

    @contextmanager
    def _working_on(self, group: _Group) -> Iterator[Dependencies]:
        """Records the block's reads for the group. A SetupError ends the block as its problem."""
        with self._project.snapshot.recording() as read:
            group.dependencies.parts.append(read)
            try:
                yield read
            except SetupError as problem:
                group.problem = str(problem)

    def _withhold_doubtful_faults(self, group: _Group) -> None:
        """Replaces the faults with a notice if another stage may belong between these."""
        between = []
        with self._working_on(group):
            between = list(filter(None, map(self._finder.stage_between, group.instances)))
        if len(between) == len(group.instances):
            group.faults.clear()
            names = either([self._jobs[place].name for place in group.places], "and")
            unlisted = paths.display(self._project.places.path_of(between[0]))
            group.notices.append(
                f"{group.instances[0].table.layer.origin}: {names} are not linked, since "
                f"{unlisted} may belong between them; add a table with all the stages"
            )

    def _group(self, instance: Instance, new: dict[tuple[Path, ...], _Group]) -> _Group:
        places = tuple(dict.fromkeys(instance.places))
        group = self._groups.get(places) or new.setdefault(places, _Group(places))
        if instance not in group.instances:
            group.instances.append(instance)
        return group

    def _stages(self, group: _Group) -> list[Job]:
        """The job of each stage. Empty if the config of one is faulty."""
        with self._working_on(group) as read:
            for place in group.places:
                path = self._project.places.path_of(place)
                if place not in self._jobs:
                    self._jobs[place] = self._project.job(paths.display(path), path)
                read.parts.append(self._jobs[place].dependencies)
        return [] if group.problem else [self._jobs[place] for place in group.places]

    def _work(self, group: _Group) -> list[WorkItem]:
        work = []
        if not group.problem:
            with self._working_on(group):
                work = list(self._links(group))
        return work

    def _links(self, group: _Group) -> Iterator[WorkItem]:
        jobs = {self._jobs[place].name: self._jobs[place] for place in group.places}
        modules = {}
        for name, job in jobs.items():
            unit = self._loader.load(job)
            modules[name] = [module for module in unit.modules if not module.is_unlisted]
            if not modules[name]:
                causes = [diagnostic.message for diagnostic in unit.diagnostics]
                group.unlinkable[job.place] = causes[0] if causes else "it has no entry point"
        if group.unlinkable:
            return
        pipelines = [found for instance in group.instances for found in self._declared(instance)]
        for choice in module_choices(pipelines, modules):
            yield self._link(jobs, *choice, group.receive)
        for file, variant in unpaired_variants(pipelines, modules):
            group.notices.append(
                f"{pipelines[0].origin}: {file}#{variant} has no counterpart, since another stage "
                "has no variant with these values; add one, or name the variants in `stages`"
            )
            # It may be meant for another pipeline. If there is none, it must fit into this one.
            if all(instance in group.instances for instance in self._finder.of(jobs[file].place)):
                alone = [module for module in modules[file] if module.name == variant]
                others = module_choices(pipelines, modules | {file: alone})
                choices = list(islice(others, _MOST_ATTEMPTS + 1))
                attempts = _Attempts(group, len(choices))
                for number, choice in enumerate(choices if len(choices) <= _MOST_ATTEMPTS else ()):
                    yield self._link(jobs, *choice, partial(attempts.receive, number))

    def _link(
        self,
        jobs: dict[str, Job],
        pipelines: list[Pipeline],
        chosen: Choice,
        receive: Callable[[dict[str, Path], LinkResult], None],
    ) -> WorkItem:
        stages = {key: (jobs[file], module) for key, (file, module) in chosen.items()}
        places = {key: job.place for key, (job, _) in stages.items()}
        return link(self._project, pipelines, stages, partial(receive, places))

    def _declared(self, instance: Instance) -> list[Pipeline]:
        table, jobs = instance.table, [self._jobs[place] for place in instance.places]
        stack, profiles = jobs[0].folder.stack, None
        if table.profiles is not None:
            profiles = self._project.devices(stack, table.profiles, table.layer)
        return instance.declared([job.name for job in jobs], profiles, table.layout_in(stack))

    def _report_unlinkable(self, group: _Group, asked: dict[Path, Job]) -> Iterator[str]:
        """Reports each partner that cannot be linked: as a fault, or else as a yielded notice.

        A stage that was asked for is passed over, since its own check reports it.
        """
        instance = group.instances[0]
        origin = instance.table.layer.origin
        sound = [p for p in instance.named_places + instance.places if p not in group.unlinkable]
        is_due = any(asked[place].needs_partners for place in group.places if place in asked)
        for place, cause in group.unlinkable.items():
            name = self._jobs[place].name
            if place not in asked and not is_due:
                yield f"{origin}: not linked with {name}: {cause}"
            elif place not in asked and sound:
                message = f"the stage {name} of its pipeline cannot be linked: {cause}"
                note = Related(f"it is named by {origin}", name)
                fault = missing_stage(message)._replace(related=[note])
                group.faults.append((sound[0], fault))
