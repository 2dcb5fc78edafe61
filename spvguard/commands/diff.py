"""`spvguard diff`."""

from __future__ import annotations

import argparse
import sys
from typing import Final

from spvguard.commands import arguments, output
from spvguard.model.errors import SetupError, nearest
from spvguard.reflection.comparison.change import ANY, INTERFACE, NEEDS
from spvguard.report.comparison import FORMATS
from spvguard.report.text import counted
from spvguard.runs.work.signals import unwinding_on_termination
from spvguard.storage import paths
from spvguard.workflows.review.diff import compare
from spvguard.workflows.review.diff_arguments import SideOpener
from spvguard.workflows.review.diff_sides import enter_submodules

_KINDS: Final = (NEEDS, INTERFACE, ANY)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("old", metavar="OLD", help="a file, a folder, a git revision or saved `inspect` JSON")
    add(
        "new", metavar="NEW", nargs="?", help="of the same kinds as OLD (default: the working tree)"
    )
    about = "exit 1 for a change of this kind; repeatable"
    add("--fail-on", action="append", default=[], metavar="|".join(_KINDS), help=about)
    add("--format", type=str.lower, choices=FORMATS, default="text", help="default: text")
    arguments.add_running(parser)
    arguments.add_settings(parser)


def run(args: argparse.Namespace) -> int:
    kinds = [kind.strip().lower() for given in args.fail_on for kind in given.split(",")]
    for kind in kinds:
        if kind not in _KINDS:
            raise SetupError(f"--fail-on: unknown kind of change '{kind}'{nearest(kind, _KINDS)}")
    opener = SideOpener(arguments.overrides(args))
    with unwinding_on_termination(), opener, output.progress_bar() as progress:
        old, new = opener.open(args.old, args.new)
        unreadable = enter_submodules(old, new)
        comparison = compare(old, new, arguments.scheduler(args, progress))
    write = output.write if args.format == "text" else output.write_for_programs
    write(FORMATS[args.format](comparison))
    if unreadable:
        names = ", ".join(map(paths.display, unreadable))
        output.write(f"spvguard: left out submodules that are not fetched: {names}\n", sys.stderr)
    if comparison.not_compared:
        output.complain(f"{counted(comparison.not_compared, 'module')} could not be compared")
        return 2
    return int(any(map(comparison.has, kinds)))
