"""`spvguard-val`: takes spirv-val's command line, reads no config, and exits with 0 or 1."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

from spvguard import __version__
from spvguard import report as formats
from spvguard.commands import arguments, output
from spvguard.commands.main import INTERRUPTED, Parser, guarded
from spvguard.config import names
from spvguard.config.project import Overrides, Project
from spvguard.runs.discovery import STANDARD_INPUT, discover
from spvguard.runs.runner import Runner
from spvguard.spirv.environment import NEWEST_UNIVERSAL


def main(argv: Sequence[str] | None = None) -> int:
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
    project = Project(Overrides(names.target_env(args.target_env), options=options, isolated=True))
    jobs = discover(project, [args.path], allow_empty=True)
    if os.path.isdir(args.path):
        jobs = [job for job in jobs if job.problem or job.path.suffix.lower() == ".spv"]
    report = Runner().run(project, jobs)
    output.write(formats.render(report, "full"), sys.stderr)
    return report.exit_code
