"""Works out which modules a commit puts in question."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from spvguard.config.project import Job, Project
from spvguard.model.errors import SetupError
from spvguard.runs.discovery import is_reached
from spvguard.storage import files


def affected_jobs(project: Project, names: Sequence[str]) -> list[Job]:
    """The modules among the changed files, and the tracked ones that the other changes govern."""
    top = Path.cwd()
    given = [files.absolute(name) for name in names]
    modules = {path for path in given if is_reached(project, top, path)}
    others = set(given).union(_deleted()) - modules
    if any(path.suffix.lower() in (".toml", ".json") for path in others):
        modules.update(_governed(project, top, others))
    for path in others:
        # A stage that is deleted or excluded is seen through its partners.
        partners = filter(os.path.exists, project.partners(path))
        modules.update(each for each in partners if is_reached(project, top, each))
    jobs = sorted((project.job(files.display(p), p) for p in modules), key=lambda job: job.name)
    if project.pipelines and jobs:
        project.pipelines.untracked.update(_git("ls-files", "-z", "--others", "--exclude-standard"))
    return jobs


def _governed(project: Project, top: Path, changed: set[Path]) -> list[Path]:
    by_folder: dict[Path, list[Path]] = {}
    for path in _git("ls-files", "-z"):
        by_folder.setdefault(path.parent, []).append(path)
    found = []
    for folder, paths in by_folder.items():
        if not changed.isdisjoint(project.inputs(folder)):
            # A sparse checkout lacks some tracked files, and a submodule is listed as one.
            modules = [p for p in paths if is_reached(project, top, p) and _is_a_file(p)]
            if modules:
                project.verify(folder)
            found += modules
    return found


def _is_a_file(path: Path) -> bool:
    return os.path.lexists(path) and not os.path.isdir(path)


def _deleted() -> list[Path]:
    """pre-commit passes no deleted file, so git has to be asked."""
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    span = ["--end-of-options", f"{start}...{end}"] if start and end else ["--cached"]
    return _git("diff", "-z", "--name-only", "--no-renames", "--relative", "--diff-filter=D", *span)


def _git(*arguments: str) -> list[Path]:
    try:
        done = subprocess.run(["git", *arguments], capture_output=True, check=False)
    except OSError as problem:
        raise SetupError(f"git cannot be run: {problem.strerror}") from None
    if done.returncode:
        cause = os.fsdecode(done.stderr).strip().partition("\n")[0]
        raise SetupError(f"the hook needs a git repository; git {arguments[0]} said: {cause}")
    return [files.absolute(os.fsdecode(name)) for name in done.stdout.split(b"\0") if name]
