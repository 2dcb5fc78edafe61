"""`spvguard check`."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Final

from spvguard import report as formats
from spvguard.commands import arguments, output
from spvguard.config.project import Job, Project
from spvguard.model.errors import SetupError
from spvguard.report.summary import summary
from spvguard.runs import build_files
from spvguard.runs.discovery import discover, expand_lists, folders_among, shard
from spvguard.runs.results import Report
from spvguard.storage import files

#: The options that name a file to write.
FILE_OPTIONS: Final = ("stamp", "output", "depfile")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_paths(parser)
    add = parser.add_argument
    add("--format", type=str.lower, choices=formats.FORMATS, default="full", help="default: full")
    add("--output", metavar="FILE", help="write the report here instead of to standard output")
    add("--quiet", "-q", action="store_true", help="print no summary")
    add("--allow-empty", action="store_true", help="accept a folder without modules")
    add("--shard", metavar="K/N", help="check only the Kth of N stable parts")
    add("--stamp", metavar="FILE", help="a file that exists only after a pass")
    add("--depfile", metavar="FILE", help="list the files that were read, for Make or Ninja")
    arguments.add_running(parser)
    arguments.add_settings(parser)


def run(args: argparse.Namespace) -> int:
    project = begin(args)
    paths = expand_lists(args.paths or ["."])
    if not paths and not args.allow_empty:
        raise SetupError(f"{args.paths[0][1:]}: the list is empty; pass --allow-empty to accept it")
    jobs = discover(project, paths, args.allow_empty)
    return finish(args, project, jobs, folders_among(paths))


def begin(args: argparse.Namespace) -> Project:
    """Removes the stamp before anything can fail."""
    for option in FILE_OPTIONS:
        if given := getattr(args, option):
            build_files.refuse_to_overwrite_an_input(files.absolute(given), f"--{option}")
            if option == "stamp":
                build_files.remove_stamp(files.absolute(given))
    return Project(arguments.overrides(args))


def finish(
    args: argparse.Namespace, project: Project, jobs: list[Job], folders: Sequence[Path] = ()
) -> int:
    if args.shard:
        jobs, folders = shard(project, jobs, args.shard), ()
    with output.progress_bar() as progress:
        report = arguments.runner(args, progress).run(project, jobs, folders)
    _present(args, report)
    write_build_files(args, project, jobs, not report.exit_code)
    return report.exit_code


def write_build_files(
    args: argparse.Namespace, project: Project, jobs: list[Job], passed: bool
) -> None:
    if args.depfile:
        read = {job.path for job in jobs if job.data is None}
        partners = {each for path in read for each in project.partners(path)}
        read |= partners
        for folder in {path.parent for path in partners}.union(job.path.parent for job in jobs):
            read |= project.inputs(folder)
        target = args.stamp or args.output or args.depfile
        text = build_files.depfile_text(target, filter(os.path.exists, read))
        files.write_text(files.absolute(args.depfile), text)
    if args.stamp and passed:
        files.write_text(files.absolute(args.stamp), "")


def _present(args: argparse.Namespace, report: Report) -> None:
    if args.output:
        files.write_text(files.absolute(args.output), formats.render(report, args.format))
    elif args.format in formats.STYLED_FORMATS:
        output.write_styled(formats.spans(report, args.format))
    else:
        output.write_for_programs(formats.render(report, args.format))
    # A build that passes has nothing to say.
    has_news = report.notices or any(file.diagnostics for file in report.files)
    if not args.quiet and (has_news or not args.stamp):
        output.write(summary(report), sys.stdout if args.format == "full" else sys.stderr)
