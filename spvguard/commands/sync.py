"""`spvguard sync`."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from spvguard.commands import output
from spvguard.config.config_file import SOURCES_NAME
from spvguard.model.errors import SetupError
from spvguard.report.sync import (
    build_type_lines,
    command_text,
    drift_lines,
    kept_lines,
    left_out_lines,
    readmission_lines,
    shortfall_lines,
    totals,
)
from spvguard.report.text import safe_lines
from spvguard.storage import paths, writing
from spvguard.storage.working_tree import WorkingTree
from spvguard.workflows.sync.exclusions import find_readmissions
from spvguard.workflows.sync.project_files import ProjectFiles
from spvguard.workflows.sync.reading import find_compilations, joined, read_command, read_input
from spvguard.workflows.sync.sources_file import (
    find_shortfall,
    home_of_sources,
    plan_update,
    sources_text,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--check] [--config-from DIR] (BUILD_DIR | FILE... | -- COMMAND...)"
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="a configured build folder, or a .vcxproj, .bat, .cmd or .sh file; none is run",
    )
    parser.add_argument(
        "--check", action="store_true", help=f"write nothing; exit 1 if {SOURCES_NAME} is outdated"
    )
    parser.add_argument(
        "--config-from",
        default=".",
        metavar="DIR",
        help="the folder from which the config is looked up; default: .",
    )
    parser.add_argument("--command", action="append", default=[], help=argparse.SUPPRESS)


def prepare(argv: list[str]) -> list[str]:
    """What follows `--` is a command here, and not a list of paths."""
    end = argv.index("--") if "--" in argv else len(argv)
    return [*argv[:end], *(f"--command=+{word}" for word in argv[end + 1 :])]


def run(args: argparse.Namespace) -> int:
    command = [word[1:] for word in args.command]
    start, here = paths.absolute(args.config_from), paths.base()
    if not os.path.isdir(start):
        raise SetupError(f"{args.config_from}: there is no such folder")
    top = home_of_sources(WorkingTree(), start)
    inputs = [paths.absolute(name) for name in args.paths]
    with paths.based_at(here if here.is_relative_to(top) else top):
        return _sync(top, inputs, command, here, args.check)


def _sync(top: Path, inputs: list[Path], command: list[str], here: Path, only_checks: bool) -> int:
    project = ProjectFiles(WorkingTree(), top)
    if not (inputs or command):
        raise SetupError(f"name a build folder, files, or `--` and a command{_hint(project)}")
    readings = [read_command(project, command, here)] if command else []
    reading = joined([*readings, *(read_input(project, path) for path in inputs)])
    output.write(safe_lines(left_out_lines(reading)))
    if not reading.compilations:
        raise SetupError(f"{_why_empty(inputs, bool(reading.left_out))}, so nothing was written")
    update = plan_update(project, reading.compilations, is_partial=_is_incremental(command))
    path = top / SOURCES_NAME
    name, is_new = paths.display(path), not project.snapshot.exists(path)
    lines = kept_lines(update) + ([] if is_new and not only_checks else drift_lines(update, top))
    readmissions = find_readmissions(project, update.compilations)
    lines += build_type_lines(update, reading) + readmission_lines(readmissions, only_checks)
    has_drift = only_checks and (update.is_needed or bool(readmissions))
    if has_drift:
        words = [*map(paths.display, inputs), *(["--", *command] if command else [])]
        state = "is missing" if is_new else "is out of date"
        outdated = name if update.is_needed else paths.display(readmissions[0].config)
        lines.append(f"{outdated} {state}; run `spvguard sync {command_text(words)}`.")
    elif not update.is_needed:
        lines.append(f"{name} is up to date: {totals(update)}.")
    else:
        writing.write_text(path, sources_text(project, update.compilations))
        lines.append(f"Wrote {name}: {totals(update)}.")
    for readmission in () if only_checks else readmissions:
        writing.write_text(readmission.config, readmission.text)
    output.write(safe_lines(lines))
    if not only_checks:
        paths.forget_spellings()
        # `check` reports a fault in another config; the tables are written either way.
        with suppress(SetupError):
            shortfall = find_shortfall(top, update.compilations)
            output.write(safe_lines(shortfall_lines(shortfall, top)))
    return int(has_drift)


def _is_incremental(command: Sequence[str]) -> bool:
    if not command:
        return False
    from spvguard.workflows.sync.recording import is_incremental

    return is_incremental(command)


def _hint(project: ProjectFiles) -> str:
    found = find_compilations(project).inputs
    return f"; here, try `spvguard sync {command_text(map(paths.display, found))}`" if found else ""


def _why_empty(inputs: Sequence[Path], has_left_out: bool) -> str:
    if has_left_out:
        return "no step that compiles a shader was understood"
    if inputs:
        return f"{', '.join(map(paths.display, inputs))}: no step compiles a shader to SPIR-V"
    return (
        "the command started no shader compiler from PATH or VULKAN_SDK (an up-to-date build "
        "starts none, and `spvguard sync BUILD_DIR` reads a configured one)"
    )
