"""`spvguard init`."""

from __future__ import annotations

import argparse
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Final

from spvguard.commands import output
from spvguard.commands.init_summary import search_summary
from spvguard.config.config_file import CONFIG_NAME, PYPROJECT_NAME, read_config
from spvguard.config.overrides import Overrides
from spvguard.config.project import Job, Project
from spvguard.device.export import as_toml
from spvguard.engine.targets import newest_spirv
from spvguard.model.device import Device
from spvguard.model.errors import SetupError
from spvguard.model.settings import Settings
from spvguard.model.sources import SourceTable
from spvguard.reflection.requirements.least_device import least_device
from spvguard.reflection.requirements.of_module import Reason
from spvguard.report.requirements import reason_text
from spvguard.report.text import counted, safe_lines
from spvguard.runs.discovery import discover
from spvguard.runs.work.cache import Cache, default_folder
from spvguard.runs.work.scheduler import Scheduler
from spvguard.spirv.grammar import Version
from spvguard.storage import paths, writing
from spvguard.storage.working_tree import WorkingTree
from spvguard.workflows.init.exclusions import exclude_key
from spvguard.workflows.init.search import SourceSearch
from spvguard.workflows.init.tables import source_tables
from spvguard.workflows.requires.survey import Survey

_PROFILE: Final = "required"
_HEAD: Final = """\
# Settings for spvguard. `spvguard config PATH` shows those in force for a file.

# Files to pass over, written as in .gitignore.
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
_ABOUT_SOURCES: Final = """
# Shader sources, which are compiled and then checked. Give each table the `defines`, `variants`
# and `args` of your build. Headers need no entry.
"""
_HOOK: Final = """
To check every commit, add this to .pre-commit-config.yaml and run `pre-commit install`:

repos:
  - repo: local
    hooks:
      - id: spvguard
        name: spvguard
        entry: spvguard hook
        language: system
        types: []
        types_or: [file, symlink]
        always_run: true
        require_serial: true
        stages: [pre-commit, pre-merge-commit, pre-push, manual]
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", metavar="DIR", help="default: .")
    parser.add_argument(
        "--include-dir",
        "-I",
        action="append",
        default=[],
        metavar="DIR",
        help="a folder of headers outside the project; repeatable",
    )


def run(args: argparse.Namespace) -> int:
    folder, *include_dirs = map(_existing_folder, [args.folder, *args.include_dir])
    _refuse_to_overwrite(folder)
    project = Project(Overrides())
    with output.progress_bar() as progress:
        # The cache saves compiling each source again, both here and in the first `check`.
        scheduler = Scheduler(cache=Cache(default_folder()), progress=progress)
        search = SourceSearch(project, folder, include_dirs, scheduler)
        jobs = _jobs(project, os.path.join(".", args.folder), search.sources)
        device, invalid = _least_profile(project, jobs, scheduler, search.vulkan)
    tables = source_tables(folder, search.sources, search.inventory.files)
    text = _HEAD + exclude_key(project.snapshot, search) + "\n"
    text += _USE_PROFILE if device else _WITHOUT_PROFILE
    if tables:
        text += _ABOUT_SOURCES + tables.removesuffix("\n")
    if device:
        text += _ABOUT_PROFILE + as_toml(device)
    writing.write_text(folder / CONFIG_NAME, text)
    output.write(_summary(folder / CONFIG_NAME, jobs, search, invalid))
    return 0


def _summary(config: Path, jobs: list[Job], search: SourceSearch, invalid: list[Reason]) -> str:
    written = paths.display(config)
    if jobs:
        lines = [f"Wrote {written} for {counted(len(jobs), 'file')}."]
    else:
        lines = [
            "There is nothing to guard: no SPIR-V module, and no shader source that compiles.",
            f"Wrote {written}, but until it selects a file, a hook would pass every commit.",
        ]
    lines += search_summary(search)
    if invalid:
        lines += [
            f"No device would accept {counted(len(invalid), 'file')}, "
            f"such as {reason_text(invalid[0])}",
            "`spvguard check` lists the errors, and `spvguard baseline` accepts them for now.",
        ]
    return safe_lines(lines) + (_HOOK if jobs else "")


def _existing_folder(name: str) -> Path:
    if not os.path.isdir(name or "."):
        raise SetupError(f"{name}: there is no such folder")
    return paths.absolute(name)


def _jobs(project: Project, folder: str, sources: Mapping[Path, SourceTable]) -> list[Job]:
    """The jobs that `check` will find under the new config."""
    jobs = {job.path: job for job in discover(project, [folder], allow_empty=True)}
    for path, options in sources.items():
        jobs[path] = project.job(paths.display(path), path)._replace(
            compilations=options.compilations(path)
        )
    return list(jobs.values())


def _least_profile(
    project: Project, jobs: Sequence[Job], scheduler: Scheduler, vulkan: Version
) -> tuple[Device | None, list[Reason]]:
    """The least device, or None without Vulkan modules, and the first error of each bad file."""
    binaries = Survey.of(project, [job for job in jobs if not job.compilations], scheduler)
    device = least_device(_PROFILE, binaries.demands).device
    device = device._replace(api_version=max(device.api_version or vulkan, vulkan))
    # The profile decides the version that sources compile to, and that changes what they need.
    while True:
        target = Settings(profiles=(device,))
        on_device = [
            job._replace(settings=job.settings._replace(profiles=(device,)))
            for job in jobs
            if job.compilations
        ]
        sources = Survey.of(project, on_device, scheduler)
        device = least_device(_PROFILE, [*binaries.demands, *sources.demands]).device
        if newest_spirv(Settings(profiles=(device,))) <= newest_spirv(target):
            invalid = [*binaries.invalid.values(), *sources.invalid.values()]
            return device if binaries.modules or sources.modules else None, invalid


def _refuse_to_overwrite(folder: Path) -> None:
    config, shared = folder / CONFIG_NAME, folder / PYPROJECT_NAME
    if shared.is_file() and read_config(shared, WorkingTree()):
        config = shared
    if os.path.lexists(config):
        raise SetupError(
            f"{paths.display(config)} already holds a config, which is left as it is; "
            "`spvguard requires --format toml` prints a profile to add to it"
        )
