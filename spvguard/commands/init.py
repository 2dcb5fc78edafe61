"""`spvguard init`."""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import Final

from spvguard.commands import output
from spvguard.config.config_file import CONFIG_NAME, PYPROJECT_NAME, read_config
from spvguard.config.overrides import Overrides
from spvguard.config.project import Project
from spvguard.device.export import as_toml
from spvguard.model.errors import SetupError
from spvguard.report.requirements import reason_text
from spvguard.report.text import counted, printable
from spvguard.runs.discovery import discover
from spvguard.runs.scheduler import Scheduler
from spvguard.runs.survey import Survey
from spvguard.storage import paths, writing
from spvguard.storage.working_tree import WorkingTree
from spvguard.validation.requirements.least_device import least_device

_PROFILE: Final = "required"
_HEAD: Final = """\
# Settings for spvguard. `spvguard config PATH` shows those in force for a file.

# Files to pass over, written as in .gitignore.
# exclude = ["third_party/"]

"""
_WITH_PROFILE: Final = f"""\
# Every module must pass on each of these devices; `spvguard profiles` lists the built-in ones.
profiles = ["{_PROFILE}"]

# What the shaders needed when this file was written; `spvguard requires` says why. Make it what
# your application enables. Limits that it leaves out are the least that Vulkan guarantees.
"""
_WITHOUT_PROFILE: Final = """\
# The API that the modules are for; without it, each is held to the newest one of its kind.
# target-env = "vulkan1.3"

# Devices that every Vulkan module must pass on; `spvguard profiles` lists the built-in ones.
# profiles = ["VP_KHR_roadmap_2022"]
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
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", metavar="DIR", help="default: .")


def run(args: argparse.Namespace) -> int:
    folder = paths.absolute(args.folder)
    if not folder.is_dir():
        raise SetupError(f"{args.folder}: there is no such folder")
    _refuse_to_overwrite(folder)
    project = Project(Overrides())
    jobs = discover(project, [os.path.join(".", args.folder)], allow_empty=True)
    with output.progress_bar() as progress:
        survey = Survey(project, jobs, Scheduler(progress=progress))
    text = _WITHOUT_PROFILE
    if survey.modules:
        text = _WITH_PROFILE + as_toml(least_device(_PROFILE, survey.demands).device)
    writing.write_text(folder / CONFIG_NAME, _HEAD + text)
    written = printable(paths.display(folder / CONFIG_NAME))
    output.write(f"Wrote {written} for {counted(len(jobs), 'file')}.\n")
    if survey.invalid:
        first = reason_text(next(iter(survey.invalid.values())))
        output.write(
            f"No device would accept {len(survey.invalid)} of them, such as {first}\n"
            "`spvguard check` lists the errors, and `spvguard baseline` accepts them for now.\n"
        )
    output.write(_HOOK)
    return 0


def _refuse_to_overwrite(folder: Path) -> None:
    config, shared = folder / CONFIG_NAME, folder / PYPROJECT_NAME
    if shared.is_file() and read_config(shared, WorkingTree()):
        config = shared
    if os.path.lexists(config):
        raise SetupError(
            f"{paths.display(config)} already holds a config, which is left as it is; "
            "`spvguard requires --format toml` prints a profile to add to it"
        )
