"""`spvguard-val`: takes spirv-val's command line, reads no config, and exits with 0 or 1."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from spvguard import report as formats
from spvguard.commands import arguments, output
from spvguard.commands.main import INTERRUPTED, Parser, guarded
from spvguard.config.overrides import Overrides
from spvguard.config.project import Project
from spvguard.runs import runner
from spvguard.runs.discovery import STANDARD_INPUT, discover
from spvguard.runs.scheduler import Scheduler
from spvguard.spirv.environment import NEWEST_UNIVERSAL
from spvguard.validation import memory
from spvguard.version import __version__


def main(argv: Sequence[str] | None = None) -> int:
    with memory.short_lived_process() if argv is None else nullcontext():
        code = guarded(lambda: _run(list(sys.argv[1:] if argv is None else argv)))
    return code if code == INTERRUPTED else min(code, 1)


def _run(argv: list[str]) -> int:
    parser = Parser(prog="spvguard-val", description="stands in for spirv-val")
    add = parser.add_argument
    add("path", nargs="?", default=STANDARD_INPUT, help="a module, a folder, or - (the default)")
    add("--target-env", default=NEWEST_UNIVERSAL.name, metavar="ENV", help="default: %(default)s")
    add("--version", action="version", version=f"spvguard {__version__}")
    arguments.add_validator_options(parser)
    args = parser.parse_command(argv)
    options = arguments.validator_options(args)
    project = Project(Overrides(args.target_env, options=options, errors_only=True, isolated=True))
    jobs = discover(project, [args.path], allow_empty=True)
    if os.path.isdir(args.path):
        jobs = [job for job in jobs if job.problem or job.path.suffix.lower() == ".spv"]
    report = runner.check(project, [job._replace(is_whole=True) for job in jobs], Scheduler())
    output.write(formats.render(report, "full"), sys.stderr)
    return report.exit_code
