"""Turns the pipelines of some jobs into work for the runner, and gathers what comes of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from spvguard.config.pipelines import Instance, Pipelines
from spvguard.config.project import Job, Project
from spvguard.config.stage_pattern import NAME
from spvguard.engine import input_rules
from spvguard.model.application import Pipeline, StageName
from spvguard.model.diagnostic import Diagnostic, Excerpt, Related
from spvguard.model.errors import SetupError
from spvguard.rules.pipeline.stages import MISSING
from spvguard.runs.link_task import LinkTask
from spvguard.runs.work import Work
from spvguard.runs.worker import Task
from spvguard.storage import files
from spvguard.validation.specializer import merged


class Linking:
    def __init__(
        self,
        project: Project,
        pipelines: Pipelines,
        jobs: Sequence[Job],
        read: Callable[[Job], bytes],
    ) -> None:
        self.notices: set[str] = set()
        self._project = project
        self._pipelines = pipelines
        self._read = read
        self._asked = {job.place: job for job in jobs}
        #: With the partners that were not asked for.
        self._jobs = dict(self._asked)
        self._found: dict[Path, list[Diagnostic]] = {}

    def work(self) -> Iterator[Work]:
        groups: dict[tuple[Path, ...], list[Instance]] = {}
        for each in dict.fromkeys(i for place in self._asked for i in self._pipelines.of(place)):
            groups.setdefault(tuple(dict.fromkeys(each.places)), []).append(each)
        for places, instances in groups.items():
            jobs, tasks, causes = [self._job(place) for place in places], [], {}
            for job in jobs:
                try:
                    tasks.append(Task(job.name, self._read(job), job.settings))
                except SetupError as problem:
                    causes[job.name] = str(problem)
            if causes:
                self._not_linked(instances[0], jobs, causes)
            else:
                yield self._work(instances, jobs, tasks)

    def results(self) -> dict[Path, tuple[Job, list[Diagnostic]]]:
        """By path, each module that has a fault. Pipelines that share one report it once."""
        return {
            self._jobs[place].path: (self._jobs[place], merged(sorted(found, key=_order)))
            for place, found in self._found.items()
        }

    def _job(self, place: Path) -> Job:
        if place not in self._jobs:
            path = self._pipelines.path_of(place)
            job = self._project.job(files.display(path), path)
            if path in self._pipelines.untracked:
                job = job._replace(problem="it is not in the commit; run `git add` on it")
            self._jobs[place] = job
        return self._jobs[place]

    def _work(self, instances: list[Instance], jobs: list[Job], tasks: list[Task]) -> Work:
        task = LinkTask(tasks, [self._pipeline(each) for each in instances])
        by_name = {
            job.name: place
            for job, place in zip(jobs, dict.fromkeys(instances[0].places), strict=True)
        }

        def receive(diagnostics: list[Diagnostic]) -> None:
            for each in diagnostics:
                # A failure of the worker itself has no note.
                name = (each.related and each.related[0].path) or jobs[-1].name
                if each.rule == input_rules.NOT_SPIRV.id:
                    self._not_linked(instances[0], jobs, {name: each.message})
                else:
                    found = self._found.setdefault(by_name[name], [])
                    found.append(each._replace(related=each.related[1:]))

        settings = [(each.name, each.settings) for each in tasks], task.pipelines
        contents = [each.data for each in tasks]
        return Work(lambda: task, sum(map(len, contents)), settings, contents, receive)

    def _pipeline(self, instance: Instance) -> Pipeline:
        table, jobs = instance.table, [self._job(place) for place in instance.places]
        stages = [
            StageName(job.name, stage.entry.replace(NAME, instance.name))
            for job, stage in zip(jobs, table.stages, strict=True)
        ]
        profiles = None
        if table.profiles is not None:
            scope = self._project.scope(jobs[0].path.parent)
            profiles = self._project.devices(scope, table.profiles, table.layer)
        return Pipeline(table.origin, tuple(stages), profiles)

    def _not_linked(self, instance: Instance, jobs: list[Job], causes: dict[str, str]) -> None:
        """`causes` has the stages at fault. One that was asked for has an error of its own."""
        sound = [
            p for p in instance.named_places + instance.places if self._job(p).name not in causes
        ]
        is_due = any(job.needs_partners for job in jobs if job.place in self._asked)
        for job in jobs:
            if job.name not in causes or job.place in self._asked:
                continue
            if is_due and sound:
                message = (
                    f"the stage {job.name} of its pipeline cannot be linked: {causes[job.name]}"
                )
                note = Related(f"it is named by {instance.table.origin}", job.name)
                self._found.setdefault(sound[0], []).append(
                    input_rules.failure(MISSING, message)._replace(
                        related=[note], excerpt=Excerpt(fix=MISSING.fix)
                    )
                )
            elif not is_due:
                self.notices.add(
                    f"{instance.table.origin}: not linked with {job.name}: {causes[job.name]}"
                )


def _order(diagnostic: Diagnostic) -> tuple[str, list[str]]:
    """Workers finish in any order."""
    return diagnostic.message, diagnostic.profiles
