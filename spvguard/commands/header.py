"""`spvguard header`."""

from __future__ import annotations

import argparse

from spvguard.commands import arguments, output, path_lists
from spvguard.config.project import Project
from spvguard.model.errors import SetupError
from spvguard.runs.discovery import discover
from spvguard.storage import paths, writing
from spvguard.workflows.build.depfile import Depfile
from spvguard.workflows.build.outputs import Outputs
from spvguard.workflows.header.generation import generate, write_if_changed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_paths(parser)
    add = parser.add_argument
    add("--output", metavar="FILE", help="write here, if it changes, instead of to standard output")
    add("--stamp", metavar="FILE", help="write this too in every run, as the target for Make")
    add("--depfile", metavar="FILE", help="write what --output depends on, in Make's syntax")
    arguments.add_running(parser)
    arguments.add_settings(parser)


def run(args: argparse.Namespace) -> int:
    if (args.depfile or args.stamp) and not args.output:
        raise SetupError("--depfile and --stamp need --output")
    # The header has a guard of its own, since Outputs spares every .h.
    guard = Outputs(stamp=args.stamp, depfile=args.depfile)
    guard.begin([*arguments.named_inputs(args), args.output])
    project = Project(arguments.overrides(args))
    header = paths.absolute(args.output) if args.output else None
    jobs = discover(project, path_lists.expand(args.paths or ["."], project.snapshot))
    with output.progress_bar() as progress:
        shaders = [job for job in jobs if job.path != header]
        text = generate(project, shaders, arguments.scheduler(args, progress))
    if header is None:
        output.write_for_programs(text)
        return 0
    reads = list(project.snapshot.dependencies)
    guard.refuse_inputs(reads)
    write_if_changed(header, text)
    if args.depfile:
        written = [paths.absolute(name) for name in (args.output, args.depfile, args.stamp) if name]
        Depfile(args.depfile, args.stamp or args.output, None).write(project, reads, written)
    if args.stamp:
        writing.write_text(paths.absolute(args.stamp), "")
    return 0
