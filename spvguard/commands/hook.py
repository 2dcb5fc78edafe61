"""`spvguard hook`: `check` for the files that pre-commit passes, which need not be modules."""

import argparse
import os

from spvguard.commands import check
from spvguard.runs.staged import affected_jobs


def prepare(argv: list[str]) -> list[str]:
    """pre-commit puts no `--` before the names, and a name may start with a dash."""
    is_file = [each.startswith("-") and os.path.lexists(each) for each in argv]
    return [f"./{each}" if file else each for each, file in zip(argv, is_file, strict=True)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    check.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    project = check.begin(args)
    return check.finish(args, project, affected_jobs(project, args.paths))
