"""`spvguard init`."""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import Final

from spvguard.commands import arguments, output
from spvguard.commands.init_summary import summary_lines
from spvguard.config.config_file import CONFIG_NAME, PYPROJECT_NAME, SOURCES_NAME, read_config
from spvguard.model.errors import SetupError
from spvguard.report.text import safe_lines
from spvguard.runs.coverage.gaps import find_gaps
from spvguard.storage import paths, writing
from spvguard.storage.working_tree import WorkingTree
from spvguard.workflows.init.first_config import FirstConfig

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
    arguments.add_running(parser)


def run(args: argparse.Namespace) -> int:
    folder, *include_dirs = map(_existing_folder, [args.folder, *args.include_dir])
    _refuse_to_overwrite(folder)
    with output.progress_bar() as progress:
        config = FirstConfig(folder, include_dirs, arguments.scheduler(args, progress))
    gaps = find_gaps(config.project, [folder])
    if config.sources_text:
        writing.write_text(folder / SOURCES_NAME, config.sources_text)
    writing.write_text(folder / CONFIG_NAME, config.text)
    output.write(safe_lines(list(summary_lines(config, gaps))) + (_HOOK if config.jobs else ""))
    return 0


def _existing_folder(name: str) -> Path:
    if not os.path.isdir(name or "."):
        raise SetupError(f"{name}: there is no such folder")
    return paths.absolute(name)


def _refuse_to_overwrite(folder: Path) -> None:
    config, shared = folder / CONFIG_NAME, folder / PYPROJECT_NAME
    if shared.is_file() and read_config(shared, WorkingTree()):
        config = shared
    if os.path.lexists(config):
        raise SetupError(
            f"{paths.display(config)} already holds a config, which is left as it is; "
            "`spvguard requires --format toml` prints a profile to add to it"
        )
