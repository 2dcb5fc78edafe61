"""`spvguard extract`."""

from __future__ import annotations

import argparse

from spvguard.commands import arguments, output
from spvguard.config.project import Project
from spvguard.report.text import counted, safe_line
from spvguard.storage import paths
from spvguard.workflows.captures.extraction import extract


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("archive", metavar="ARCHIVE", help="a Fossilize archive")
    about = "a name as reports show it, its source, or the start of its hash (default: all)"
    add("modules", metavar="MODULE", nargs="*", help=about)
    add("--output", metavar="FOLDER", default=".", help="where to write NAME.spv (default: .)")
    arguments.add_settings(parser)


def run(args: argparse.Namespace) -> int:
    snapshot = Project(arguments.overrides(args)).snapshot
    archive, modules = args.archive, args.modules
    before, mark, after = archive.rpartition("#")
    if mark and not snapshot.exists(paths.absolute(archive)):
        archive, modules = before, [after, *modules]
    count, problems = extract(snapshot, archive, modules, paths.absolute(args.output))
    output.write(safe_line(f"wrote {counted(count, 'module')} to {args.output}") + "\n")
    for problem in problems:
        output.complain(f"{archive}: {problem}")
    return 2 if problems else 0
