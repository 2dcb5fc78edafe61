"""Reads the structs of some files, and writes the header if it has changed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path

from spvguard.config.project import Job, Project
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.model.errors import SetupError
from spvguard.reflection.phrases import problem_text
from spvguard.runs.loader import Loader
from spvguard.runs.work.scheduler import Scheduler
from spvguard.runs.work.tasks import Task, TaskFailure, Work, WorkItem
from spvguard.storage import paths, writing
from spvguard.workflows.header.header_text import FIRST_LINE, header_text
from spvguard.workflows.header.host_structs import HostStruct, structs_in
from spvguard.workflows.header.macro_names import ModulePath, macro_names

_Result = list[HostStruct] | Diagnostic


def generate(project: Project, jobs: Sequence[Job], scheduler: Scheduler) -> str:
    """Raises SetupError if any module cannot be read, since its structs would go unchecked."""
    loader = Loader(project.snapshot, scheduler)
    loader.prepare(jobs)
    # Without the folders that all files share, the header is the same in every checkout.
    levels = zip(*(job.path.parent.parts for job in jobs), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    found: dict[HostStruct, set[ModulePath]] = {}
    problems: list[str] = []

    def receive(job: Job, module: str | None, result: _Result | TaskFailure) -> None:
        if isinstance(result, list):
            file = (
                job.path.stem if job.path.suffix.lower() in (".spv", ".spvasm") else job.path.name
            )
            for struct in result:
                path = (*job.path.parent.parts[shared:], file, module or "")
                found.setdefault(struct, set()).add(path)
        else:
            fault = result.diagnostic() if isinstance(result, TaskFailure) else result
            problems.append(f"{job.name}{f'#{module}' if module else ''}: {problem_text(fault)}")

    def requests() -> Iterator[WorkItem]:
        for job in jobs:
            for unit in loader.stream(job):
                for fault in unit.diagnostics:
                    if fault.severity == ERROR:
                        receive(job, fault.module, fault)
                for module in unit.modules:
                    task: Task[_Result] = partial(structs_in, module.content, job.settings)
                    work = Work(partial(_ready, task), ("structs", job.settings), [module.content])
                    yield work.then(partial(receive, job, module.name))

    scheduler.run(requests(), len(jobs))
    if problems:
        raise SetupError(min(problems))
    return header_text(macro_names(found))


def _ready(task: Task[_Result]) -> Task[_Result]:
    return task


def write_if_changed(path: Path, text: str) -> None:
    """An unchanged header keeps its mtime, so nothing is compiled again. Raises SetupError."""
    if writing.descriptor_named(path) is None and path.is_file():
        old = path.read_bytes().decode("utf-8-sig", "replace").replace("\r\n", "\n")
        if old == text:
            return
        if old.strip() and not old.startswith(FIRST_LINE):
            cause = "this would write over a file that `spvguard header` did not write"
            raise SetupError(f"--output {paths.display(path)}: {cause}")
    writing.write_text(path, text)
