"""The one runner behind every command and adapter: jobs go in, a report comes out."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from spvguard.config.project import Job, Project
from spvguard.engine import input_rules
from spvguard.inputs.kind import IgnoreComment, Unit
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.model.errors import SetupError
from spvguard.model.settings import AUTO
from spvguard.runs import results
from spvguard.runs.baselines.applying import Baselines
from spvguard.runs.file_queue import FileQueue
from spvguard.runs.loader import Loader
from spvguard.runs.module_checks import ModuleChecks
from spvguard.runs.results import FileReport, Report
from spvguard.runs.work.scheduler import Scheduler
from spvguard.runs.work.tasks import WorkItem
from spvguard.storage.dependencies import Dependencies
from spvguard.validation import memory

if TYPE_CHECKING:
    from spvguard.runs.idle_spec_ids import IdleSpecIds
    from spvguard.runs.muting import IdleComment, Muting
    from spvguard.runs.pipelines.shared_layouts import SharedLayouts


class Verdict(NamedTuple):
    """A file's report after `ignore`, `warn` and `error`, but before the baseline."""

    job: Job
    report: FileReport
    #: Whether it was not asked for, and only has the faults of its pipelines.
    is_partner: bool = False


class Run:
    """One check of some jobs. A fault of their pipelines counts in whichever stage it lies."""

    def __init__(
        self, project: Project, scheduler: Scheduler, queue: FileQueue | None = None
    ) -> None:
        """`queue` is one to which discovery has offered the jobs already."""
        self.project = project
        self._queue = queue or FileQueue(project, scheduler)
        self._scheduler = scheduler
        self._loader = Loader(project.snapshot, scheduler)
        self.baselines = Baselines(project)
        self.verdicts: list[Verdict] = []
        self.notices: list[str] = []
        # These three are by the path of a job.
        #: The fault in a config, baseline or compiler that kept a job from getting a verdict.
        self.problems: dict[Path, str] = {}
        self.dependencies: dict[Path, Dependencies] = {}
        self.faulty_partners: dict[Path, set[Path]] = {}
        self._checks: dict[Path, ModuleChecks] = {}
        self._idle_spec_ids: IdleSpecIds | None = None
        self._muting: Muting | None = None
        self._shared_layouts: SharedLayouts | None = None

    def check(
        self, jobs: Sequence[Job], findings: Mapping[Path, Sequence[Diagnostic]] | None = None
    ) -> None:
        """Call it once. `findings` are the caller's own, by path. Raises Cancelled."""
        self.dependencies = {job.path: Dependencies([job.dependencies]) for job in jobs}
        jobs = self._with_valid_baselines(jobs)
        more = {path: list(found) for path, found in (findings or {}).items()}
        with self._scheduler.keeping_workers():
            partners = self._run_checks(jobs, more)
            self._scheduler.dismiss_workers()
        for job in jobs:
            self._add_verdict(job, more.get(job.path, []))
        for job in partners:
            report = self._file_report(
                job, more[job.path], 1, self._loader.load(job).comments, True
            )
            self.verdicts.append(Verdict(job, report, True))
        self.verdicts.sort(key=lambda verdict: verdict.job.name)

    def _run_checks(self, jobs: Sequence[Job], more: dict[Path, list[Diagnostic]]) -> list[Job]:
        """Adds the faults that lie between files to `more`, and gives the partners with any."""
        for job in jobs:
            self._queue.offer(job)
        self._loader.prepare([job for job in jobs if not job.is_unguarded])
        is_specialized = any(job.settings.specializations for job in jobs)
        needed_again = is_specialized or self.project.pipelines is not None
        with memory.sharing_decodes() if needed_again else nullcontext():
            self._scheduler.run(self._all_requests(jobs), len(jobs))
            partners = self._check_pipelines(jobs, more)
        if self._shared_layouts:
            self._shared_layouts.add_peers(self._loader, self._scheduler, self.dependencies)
            for path, fault in self._shared_layouts.faults():
                more.setdefault(path, []).append(fault)
        return partners

    def raise_first_problem(self) -> None:
        for path in self.dependencies if self.problems else ():
            if path in self.problems:
                raise SetupError(self.problems[path])

    def report(self, walked: Sequence[Path] = ()) -> Report:
        """With the baselines applied. `walked` are the folders of which every module is a job."""
        files, notices = [], []
        for job, report, is_partner in self.verdicts:
            report, stale = self.baselines.apply(job, report)
            files.append(report)
            # A partner was not checked in full, so its other entries are not stale.
            notices += [] if is_partner else [f"{job.name}: {entry}" for entry in stale]
        gone = self.baselines.gone([verdict.job for verdict in self.verdicts], walked)
        notices = [f"{key}, which is gone" for _, key in gone] + notices
        remedy = "`spvguard baseline --prune` removes it"
        notices = [f"stale baseline entry for {what}; {remedy}" for what in notices]
        failing = [
            verdict.job for verdict, file in zip(self.verdicts, files, strict=True) if file.errors
        ]
        notices += self.baselines.misplaced(failing)
        idle = self.project.unmatched(walked)
        idle += self._idle_spec_ids.notices(walked) if self._idle_spec_ids else ()
        jobs = [verdict.job for verdict in self.verdicts]
        if walked and any(compilation.output for job in jobs for compilation in job.compilations):
            from spvguard.runs.coverage.binaries import idle_outputs

            idle += idle_outputs(self.project, jobs, walked)
        idle += [f"{file}:{line}: {text}" for _, file, line, text in self.idle_comments(walked)]
        return Report(files, notices + self.notices + idle)

    def idle_comments(self, walked: Sequence[Path] = ()) -> "list[IdleComment]":
        """The ignore comments that mute nothing."""
        if not self._muting:
            return []
        rules = {error.rule for verdict in self.verdicts for error in verdict.report.errors}
        is_whole = not self.problems and rules.isdisjoint(input_rules.IDS)
        return list(self._muting.idle(self.project, walked, is_whole))

    def _with_valid_baselines(self, jobs: Sequence[Job]) -> Sequence[Job]:
        """A job depends on its baseline already, so one job can stand for all that share it."""
        sharing = {job.folder.baseline: job for job in jobs}
        if all(self._has_valid_baseline(job, job.path) for job in sharing.values()):
            return jobs
        return [job for job in jobs if self._has_valid_baseline(job, job.path)]

    def _has_valid_baseline(self, job: Job, on_behalf_of: Path) -> bool:
        with self.project.snapshot.recording(self.dependencies[on_behalf_of]):
            try:
                self.baselines.of(job)
            except SetupError as problem:
                self.problems[on_behalf_of] = str(problem)
        return on_behalf_of not in self.problems

    def _all_requests(self, jobs: Sequence[Job]) -> Iterator[WorkItem]:
        """Once workers run, the files that they can load go to them whole."""
        for job in jobs:
            if queued := self._queue.take(job):
                self._checks[job.path] = queued.checks
                self.dependencies[job.path].parts.append(queued.dependencies)
            else:
                yield from self._requests(job)
        self._queue.send_taken()

    def _requests(self, job: Job) -> Iterator[WorkItem]:
        """Loads one part of the file at a time, and records no reads while it is suspended."""
        checks = self._checks[job.path] = ModuleChecks(self.project, job)
        if job.is_unguarded:
            return
        recording, units = self.project.snapshot.recording(self.dependencies[job.path]), None
        while True:
            with recording:
                try:
                    units = units or self._loader.stream(job)
                    if (unit := next(units, None)) is None:
                        return
                    requests = [*checks.requests(unit), *self._block_requests(job, unit)]
                    if job.folder.stack.outline.glob_layers:
                        requests += self._spec_id_requests(job, unit)
                except SetupError as problem:
                    self.problems[job.path] = str(problem)
                    return
            yield from requests

    def _spec_id_requests(self, job: Job, unit: Unit) -> Iterator[WorkItem]:
        from spvguard.runs.idle_spec_ids import IdleSpecIds

        self._idle_spec_ids = self._idle_spec_ids or IdleSpecIds(self.project)
        return self._idle_spec_ids.requests(job, unit)

    def _block_requests(self, job: Job, unit: Unit) -> list[WorkItem]:
        is_captured = any(module.uses for module in unit.modules)
        if not (is_captured or job.folder.stack.outline.named.get("layouts")):
            return []
        from spvguard.runs.pipelines.shared_layouts import SharedLayouts

        self._shared_layouts = self._shared_layouts or SharedLayouts(self.project)
        return list(self._shared_layouts.requests(job, unit))

    def _check_pipelines(
        self, jobs: Sequence[Job], findings: dict[Path, list[Diagnostic]]
    ) -> list[Job]:
        """Adds to `findings`, and gives the partners that have faults."""
        if self.project.pipelines is None:
            return []
        from spvguard.runs.pipelines.from_config import PipelineChecks

        checks = PipelineChecks(self.project, self.project.pipelines, self._loader, self._scheduler)
        outcome = checks.run(jobs)
        self.notices += outcome.notices
        self.problems = outcome.problems | self.problems
        self.faulty_partners = outcome.faulty_partners
        self.baselines.unlinked = outcome.unlinked
        for path, faults in outcome.faults.items():
            findings.setdefault(path, []).extend(faults)
        partners = {job.path: job for job in outcome.partners}
        sound: set[Path] = set()
        for path, dependencies in outcome.dependencies.items():
            self.dependencies[path].parts.append(dependencies)
            blamed = self.faulty_partners[path]
            sound.update(
                partner for partner in blamed if self._has_valid_baseline(partners[partner], path)
            )
        return [job for job in outcome.partners if job.path in sound]

    def _add_verdict(self, job: Job, more: list[Diagnostic]) -> None:
        if self.problems and job.path in self.problems:
            return
        checks = self._checks[job.path]
        try:
            found = checks.diagnostics()
        except SetupError as problem:
            self.problems[job.path] = str(problem)
            return
        if job.is_unguarded:
            found.append(_unguarded())
        found += job.findings
        if more:
            found += more
            order = {module: n for n, module in enumerate(dict.fromkeys(d.module for d in found))}
            found.sort(
                key=lambda diagnostic: (order[diagnostic.module], diagnostic.instruction or 0)
            )
        found = found and _without_confirmed(found)
        report = self._file_report(job, found, checks.module_count or 1, checks.comments)
        self.verdicts.append(Verdict(job, report))

    def _file_report(
        self,
        job: Job,
        found: list[Diagnostic],
        modules: int,
        comments: Sequence[IgnoreComment],
        is_partner: bool = False,
    ) -> FileReport:
        profiles = job.settings.profiles
        states_version = profiles and any(profile.api_version for profile in profiles)
        clean = FileReport(
            job.name,
            results.CHECKED,
            [],
            target_is_auto=job.settings.target_env == AUTO and not states_version,
            root=job.folder.root,
            modules=modules,
            snapshot=self.project.snapshot,
            profiles=tuple([profile.name for profile in profiles]),
        )
        if not (found or comments):
            return clean
        kept: list[Diagnostic] = []
        muted: list[Diagnostic] = []
        if comments:
            from spvguard.runs.muting import Muting

            self._muting = self._muting or Muting()
            # A partner is not checked in full, so nothing is learnt about its comments.
            found, muted = (Muting() if is_partner else self._muting).apply(job, comments, found)
        for module, diagnostics in groupby(found, lambda diagnostic: diagnostic.module):
            policy = self.project.module_job(job, module).policy
            remaining, ignored = policy.apply(
                _with_paths(diagnostic, job.name) for diagnostic in diagnostics
            )
            kept += remaining
            muted += ignored
        is_unreadable = any(diagnostic.rule == input_rules.UNREADABLE.id for diagnostic in kept)
        excused = muted + [diagnostic for diagnostic in kept if diagnostic.severity != ERROR]
        return clean._replace(
            status=results.UNREADABLE if is_unreadable else results.CHECKED,
            diagnostics=kept,
            muted=len(muted),
            is_partly_checked=any(diagnostic.hides_dependents for diagnostic in excused),
        )


def check(
    project: Project,
    jobs: Sequence[Job],
    scheduler: Scheduler,
    walked: Sequence[Path] = (),
    findings: Mapping[Path, Sequence[Diagnostic]] | None = None,
    queue: FileQueue | None = None,
) -> Report:
    """Raises SetupError if any job cannot get a verdict."""
    run = Run(project, scheduler, queue)
    run.check(jobs, findings)
    run.raise_first_problem()
    return run.report(walked)


def _without_confirmed(found: list[Diagnostic]) -> list[Diagnostic]:
    """Drops a module's warning about a VUID where a pipeline shows it to be an error."""

    def places(fault: Diagnostic) -> set[object]:
        place = fault.vuid, fault.module, fault.instruction, fault.entry_point
        return {(place, profile) for profile in fault.profiles or [""]}

    if not any(fault.vuid and fault.severity != ERROR for fault in found):
        return found
    certain = {place for fault in found if fault.severity == ERROR for place in places(fault)}
    return [
        fault
        for fault in found
        if fault.severity == ERROR or not (fault.vuid and places(fault) <= certain)
    ]


def _unguarded() -> Diagnostic:
    message = "no [[source]] table covers this shader, so nothing checks it"
    help = "add it to the `files` of a table, or to `exclude`"
    return input_rules.failure(input_rules.UNGUARDED_SOURCE, message)._replace(help=help)


def _with_paths(diagnostic: Diagnostic, name: str) -> Diagnostic:
    related = [note._replace(path=note.path or name) for note in diagnostic.related]
    return diagnostic._replace(related=related)
