"""Checks the open files as a check of their folders would, again whenever that can differ."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.config.overrides import Overrides
from spvguard.config.project import Job, Project
from spvguard.inputs.compilers.choice import installed_compilers
from spvguard.inputs.sources import names
from spvguard.inputs.sources.directives import scan
from spvguard.model.errors import SetupError
from spvguard.runs.coverage.unguarded import SourceRole, has_source_suffix, role_of
from spvguard.runs.discovery import discover, is_reached, walk
from spvguard.runs.loader import kind_for
from spvguard.runs.results import FileReport
from spvguard.runs.runner import Run
from spvguard.runs.work.scheduler import Scheduler
from spvguard.storage import paths
from spvguard.storage.dependencies import CONTENT, Changes, Dependencies, Read
from spvguard.storage.snapshot import ReadError
from spvguard.storage.working_tree import WorkingTree, stream_on_disk
from spvguard.workflows.server.config_faults import ConfigFault, fault_above, is_config
from spvguard.workflows.server.draft_cache import DraftCache
from spvguard.workflows.server.includers import Includers
from spvguard.workflows.server.kept_answers import KeptAnswers
from spvguard.workflows.server.notices import Notice, idle_settings

#: A header's first diagnostics wait for only so many of the sources that include it.
_FIRST_INCLUDERS: Final = 4
_INCLUDERS_AT_A_TIME: Final = 32
_MARK: Final = "\ufeff"


class CheckedFile(NamedTuple):
    job: Job
    report: FileReport


class _Outcome(NamedTuple):
    dependencies: Dependencies
    #: The job's own verdict, and those of the partners that its pipelines find at fault.
    files: list[CheckedFile]
    problem: str
    idle_comments: list[Notice]


class OpenFiles:
    """Not thread-safe. After Cancelled, `refresh` goes on where it was stopped."""

    def __init__(self, overrides: Overrides, scheduler: Scheduler) -> None:
        self.snapshot = WorkingTree()
        self.project = Project(overrides, self.snapshot)
        self.scheduler = scheduler
        self.drafts = scheduler.cache if isinstance(scheduler.cache, DraftCache) else None
        #: Those of the editor. A header's sources are looked for in them, even without a config.
        self.folders: Sequence[Path] = ()
        #: For each open file, the jobs whose findings it shows: its own, or its includers.
        self.jobs: dict[Path, list[Job]] = {}
        self._texts: dict[Path, bytes] = {}
        self._outcomes: dict[Path, _Outcome] = {}
        self._includers = Includers()
        self._faults = KeptAnswers(self.snapshot, lambda folder: fault_above(self.project, folder))
        self._idle = KeptAnswers(self.snapshot, lambda config: idle_settings(self.project, config))
        self._unguarded = KeptAnswers(self.snapshot, self._find_unguarded)
        self._job_problems: list[str] = []
        self._compilers = installed_compilers()
        #: The edits since the last refresh, and whether each leaves the file's includes alone.
        self._edits: dict[Read, bool] = {}
        self.is_stale = False

    @property
    def checked(self) -> list[CheckedFile]:
        """A file's own verdict goes before the one that it has as a partner."""
        outcomes = self._outcomes.values()
        partners = {file.job.path: file for outcome in outcomes for file in outcome.files[1:]}
        own = {file.job.path: file for outcome in outcomes for file in outcome.files[:1]}
        return sorted((partners | own).values(), key=lambda file: file.job.name)

    @property
    def config_faults(self) -> list[ConfigFault]:
        return list(dict.fromkeys(filter(None, self._faults.values())))

    @property
    def idle_settings(self) -> list[Notice]:
        """For the open configs."""
        return [notice for notices in self._idle.values() for notice in notices]

    @property
    def idle_comments(self) -> list[Notice]:
        """Their lines follow `#line`."""
        outcomes = self._outcomes.values()
        return sorted({notice for outcome in outcomes for notice in outcome.idle_comments})

    @property
    def problems(self) -> Mapping[str, str]:
        """What else keeps files from being checked: one message for each cause."""
        found = {problem: problem for problem in self._job_problems}
        for job in self._wanted().values():
            if job.path in self._outcomes and (problem := self._outcomes[job.path].problem):
                found.setdefault(problem.replace(job.name, ""), problem)
        return found

    def edit(self, path: Path, text: str | None) -> None:
        """None closes the file."""
        before = self._texts.pop(path, None)
        if text is not None:
            self._texts[path] = _as_saved(path, text)
        after, read = self._texts.get(path), (CONTENT, str(self.snapshot.real(path)))
        self._lay_texts_over()
        if self.drafts:
            self.drafts.note_edit(is_typing=None not in (before, after) and before != after)
        if before is None or after is None:
            self.look_at_the_disk()
        else:
            is_local = names.is_source_or_header(path.name) and scan(before) == scan(after)
            self._edits[read] = is_local and self._edits.get(read, True)
        self.is_stale = True

    def look_at_the_disk(self) -> None:
        """Notices changes to whatever was read, and to the installed compilers."""
        self._accept(self.snapshot.changes())
        if (compilers := installed_compilers()) != self._compilers:
            self._compilers, self._outcomes, self.is_stale = compilers, {}, True
            self._includers = Includers()

    def refresh(self) -> Iterator[None]:
        """Yields whenever there is more to show. Raises Cancelled."""
        self._accept(self.snapshot.changes(self._edits))
        if not self.is_stale:
            return
        self._find_jobs()
        wanted = self._wanted()
        self._outcomes = {path: known for path, known in self._outcomes.items() if path in wanted}
        due = [job for path, job in wanted.items() if path not in self._outcomes]
        closed = [job for job in due if job.path not in self._texts]
        self._check([job for job in due if job.path in self._texts] + closed[:_FIRST_INCLUDERS])
        self._find_idle_settings()
        yield
        for start in range(_FIRST_INCLUDERS, len(closed), _INCLUDERS_AT_A_TIME):
            self._check(closed[start : start + _INCLUDERS_AT_A_TIME])
            yield
        self.is_stale = False

    def _lay_texts_over(self) -> None:
        """A file can be open under two names, and a link can come to lead elsewhere."""
        texts = {self.snapshot.real(path): text for path, text in self._texts.items()}
        for real in {*map(Path, self.snapshot.overlay), *texts}:
            self.snapshot.edit(real, texts.get(real))

    def _wanted(self) -> dict[Path, Job]:
        return {job.path: job for jobs in self.jobs.values() for job in jobs}

    def _accept(self, changes: Changes) -> None:
        local, self._edits = {read for read, is_local in self._edits.items() if is_local}, {}
        if not changes.reads:
            return
        self.is_stale = True
        self.snapshot.forget(changes)
        is_project_new = any(what != CONTENT for what, _ in changes.reads)
        is_project_new = is_project_new or changes.affect(self.snapshot.remembered)
        if is_project_new:
            self.snapshot.start_over()
            self._unguarded.keep_only(())
            self.project = Project(self.project.overrides, self.snapshot)
            self._lay_texts_over()
        self._includers.forget(Changes(changes.reads - local), is_project_new)
        outcomes = self._outcomes.items()
        self._outcomes = {
            p: known for p, known in outcomes if not changes.affect(known.dependencies)
        }
        for answers in (self._faults, self._idle, self._unguarded):
            answers.forget(changes)

    def _find_idle_settings(self) -> None:
        configs = [path for path in self._texts if is_config(self.project, path)]
        self._idle.keep_only(configs)
        for config in configs:
            self._idle(config)

    def _find_jobs(self) -> None:
        self._faults.keep_only({path.parent for path in self._texts})
        self._unguarded.keep_only(self._texts)
        self.jobs, self._job_problems = {}, []
        others = []
        for path in self._texts:
            with self._noting_problems():
                if self._faults(path.parent) or path.suffix.lower() == ".toml":
                    continue
                if job := self._own_job(path):
                    self.jobs[path] = [job]
                else:
                    others.append(path)
        sources = list(self._wanted().values())
        for path in others:
            with self._noting_problems():
                self.jobs[path] = self._including(path, sources) or self._unguarded(path)

    @contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except SetupError as problem:
            self._job_problems.append(str(problem))

    def _own_job(self, path: Path) -> Job | None:
        """Where no config has a [[source]] table, a shader is checked as if it had been named."""
        job = self.project.job(paths.display(path), path)
        if is_reached(self.project, job.folder.root, path):
            return job
        stack = job.folder.stack
        if stack.source_folders or stack.excludes(job.place.as_posix()):
            return None
        is_source = names.suffix_of(path.name) in names.LANGUAGES and self._may_be_source(path)
        return job if is_source else None

    def _may_be_source(self, path: Path) -> bool:
        return role_of(self.snapshot, path) is not SourceRole.NO_SOURCE

    def _including(self, header: Path, open_sources: list[Job]) -> list[Job]:
        folder = self.project.folder(header.parent)
        tops = [top for top in self.folders if header.is_relative_to(top)]
        if folder.stack.source_folders:
            tops.append(folder.root)
        candidates = {job.path: job for job in open_sources}
        if tops:
            top = min(tops, key=lambda top: len(top.parts))
            candidates |= {j.path: j for j in self._includers.sources_below(self.project, top)}
        return self._includers.of(self.project, header, list(candidates.values()))

    def _find_unguarded(self, path: Path) -> list[Job]:
        folder = self.project.folder(path.parent)
        if not (folder.stack.source_folders and has_source_suffix(path.name)):
            return []
        found = walk(self.project, paths.display(folder.root), folder.root)
        jobs = found if self._may_be_source(path) else ()
        return [job for job in jobs if isinstance(job, Job) and job.path == path]

    def _with_partners(self, jobs: list[Job]) -> list[Job]:
        """Checked alone, a stage is blamed for a broken partner, whose own errors are shown."""
        places = {job.place for job in jobs}
        for job in jobs:
            with suppress(SetupError):
                linked = self.project.pipelines.of(job.place) if self.project.pipelines else []
                places.update(place for pipeline in linked for place in pipeline.places)
        return [job for job in self._wanted().values() if job.place in places]

    def _check(self, jobs: list[Job]) -> None:
        jobs = self._with_partners(jobs)
        if self.scheduler.cache:
            self.scheduler.cache.forget_settings()
        run = Run(self.project, self.scheduler)
        named = [job.name for job in jobs if not job.is_unguarded]
        complete = discover(self.project, named, for_verdict=True)
        complete += [job for job in jobs if job.is_unguarded]
        run.check([job._replace(needs_partners=True) for job in complete])
        reports = zip(run.verdicts, run.report().files, strict=True)
        files = {verdict.job.path: CheckedFile(verdict.job, file) for verdict, file in reports}
        # Assembly and arrays may embed source under any name, and its comments are not theirs.
        sources = {job.path for job in jobs if kind_for(job).STARTS_PROGRAMS}
        idle_comments = [comment for comment in run.idle_comments() if comment.seen_by in sources]
        for path, dependencies in run.dependencies.items():
            stages = [path, *sorted(run.faulty_partners.get(path, ()))] if path in files else []
            own = [files[stage] for stage in stages if stage in files]
            idle = [
                Notice(paths.absolute(comment.file), comment.message, comment.line)
                for comment in idle_comments
                if comment.seen_by == path
            ]
            self._outcomes[path] = _Outcome(dependencies, own, run.problems.get(path, ""), idle)


def _as_saved(path: Path, text: str) -> bytes:
    """Editors keep a file's encoding and byte order mark, which a compiler may refuse."""
    start = b""
    with suppress(ReadError, OSError):
        if path.is_file():
            with stream_on_disk(str(path)) as file:
                start = file.read(3)
    for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
        if start.startswith(_MARK.encode(encoding)):
            return (_MARK + text.removeprefix(_MARK)).encode(encoding, "replace")
    return text.encode(errors="replace")
