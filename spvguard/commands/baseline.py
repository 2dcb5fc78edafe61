"""`spvguard baseline`."""

import argparse

from spvguard.commands import arguments, output, path_lists
from spvguard.config.project import Project
from spvguard.model.errors import SetupError
from spvguard.report.text import counted, safe_line
from spvguard.runs.discovery import discover, folders_among
from spvguard.runs.runner import Run
from spvguard.storage import paths
from spvguard.workflows.baseline.update import update


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_paths(parser)
    about = "only remove the entries that no longer apply; add none"
    parser.add_argument("--prune", action="store_true", help=about)
    arguments.add_running(parser)
    arguments.add_settings(parser)


def run(args: argparse.Namespace) -> int:
    if args.isolated:
        raise SetupError("--isolated reads no baseline, so it cannot make one")
    project = Project(arguments.overrides(args))
    given = path_lists.expand(args.paths or ["."], project.snapshot)
    jobs = discover(project, given, allow_empty=args.prune, for_verdict=True)
    with output.progress_bar() as progress:
        checked = Run(project, arguments.scheduler(args, progress))
        checked.check(jobs)
    checked.raise_first_problem()
    for path, total in update(checked, folders_among(project, given), args.prune).items():
        name = paths.display(path)
        if total is None:
            output.write(safe_line(f"There are no errors, so {name} is not needed.") + "\n")
        else:
            output.write(safe_line(f"{name} holds {counted(total, 'known error')}.") + "\n")
    return 0
