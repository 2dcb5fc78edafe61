"""`spvguard baseline`."""

import argparse

from spvguard.commands import arguments, output
from spvguard.config.project import Project
from spvguard.engine import input_rules
from spvguard.model.errors import SetupError
from spvguard.report.text import counted, printable
from spvguard.runs.baseline import Baselines, count_errors
from spvguard.runs.discovery import discover, expand_lists, folders_among
from spvguard.storage import files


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
    paths = expand_lists(args.paths or ["."])
    jobs = discover(project, paths, allow_empty=args.prune)
    baselines = Baselines(project, jobs, folders_among(paths))
    with output.progress_bar() as progress:
        judged = arguments.runner(args, progress).judge(project, jobs)
    for job, report, digest in judged:
        for error in report.errors:
            if error.rule in input_rules.UNCHECKED:
                raise SetupError(f"{job.name}: {error.message}; the baseline is left as it was")
        if baseline := baselines.of(job):
            baseline.record(job, count_errors(report, digest), args.prune)
    for baseline, key in baselines.gone:
        del baseline.entries[key]
    for baseline in baselines.all.values():
        total = sum(counts.total() for counts in baseline.entries.values())
        name = printable(files.display(baseline.path))
        if total or baseline.path.exists():
            baseline.save()
            output.write(f"{name} holds {counted(total, 'known error')}.\n")
        else:
            output.write(f"There are no errors, so {name} is not needed.\n")
    return 0
