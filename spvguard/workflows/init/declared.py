"""The sources that the project's build, or a config that it already has, says how to compile."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from spvguard.config.project import Job
from spvguard.engine.input_rules import UNCHECKED
from spvguard.model.errors import SetupError
from spvguard.reflection.phrases import problem_text
from spvguard.runs.loader import Loader
from spvguard.storage.build_trees import is_tool_folder
from spvguard.workflows.init.inventory import Inventory
from spvguard.workflows.init.omissions import LeftOut, Omission
from spvguard.workflows.sync.configurations import merged
from spvguard.workflows.sync.project_files import ProjectFiles
from spvguard.workflows.sync.reading import Found, find_compilations
from spvguard.workflows.sync.sources_file import present_home, sources_text
from spvguard.workflows.sync.translation import Reading


class Trial(NamedTuple):
    #: The sources that cannot be checked on this machine.
    left_out: dict[Path, LeftOut]
    #: The first error of each source that the compiler rejects. These stay guarded.
    broken: dict[Path, str]


def read_build(inventory: Inventory) -> tuple[Found, str]:
    """What `sync` would find, and the text of its file. Nothing if that file exists."""
    snapshot, top = inventory.snapshot, inventory.top
    if present_home(snapshot, top):
        return Found([], Reading([], [])), ""

    def is_foreign(path: Path) -> bool:
        folders = (folder for folder in path.parents if top in folder.parents)
        is_in_tools = snapshot.is_file(path) and any(is_tool_folder(snapshot, f) for f in folders)
        return is_in_tools or inventory.is_vendored(path)

    project = ProjectFiles(snapshot, top)
    inputs, reading = find_compilations(project, is_foreign)
    compilations, _ = merged(reading.compilations)
    text = sources_text(project, compilations) if compilations else ""
    return Found(inputs, reading._replace(compilations=compilations)), text


def try_declared(jobs: list[Job], loader: Loader) -> Trial:
    """Compiles them. Their commands are no guess, so an error is the source's own."""
    trial = Trial({}, {})
    loader.prepare(jobs)
    for job in jobs:
        try:
            errors = loader.load(job).diagnostics
        except SetupError as problem:
            cause = str(problem).removeprefix(f"{job.name}: ")
            trial.left_out[job.path] = LeftOut(Omission.UNCHECKED, cause)
            continue
        if unchecked := [error for error in errors if error.rule in UNCHECKED]:
            trial.left_out[job.path] = LeftOut(Omission.UNCHECKED, unchecked[0].message, True)
        elif rejections := list(filter(job.policy.is_error, errors)):
            trial.broken[job.path] = problem_text(rejections[0])
    return trial
