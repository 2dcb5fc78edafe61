"""`spvguard-val`: takes spirv-val's command line, reads no config, and exits with 0 or 1."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from spvguard import report as formats
from spvguard.commands import arguments, output, path_lists
from spvguard.commands.dispatch import Parser
from spvguard.commands.main import INTERRUPTED, as_whole_process, guarded
from spvguard.config.overrides import Overrides
from spvguard.config.project import Job, Project
from spvguard.inputs.kind import LARGEST_FILE
from spvguard.model.errors import SetupError
from spvguard.runs import runner
from spvguard.runs.discovery import STANDARD_INPUT, discover
from spvguard.runs.work.scheduler import Scheduler
from spvguard.spirv.environment import ENVIRONMENTS, NEWEST_UNIVERSAL
from spvguard.storage import paths, writing
from spvguard.version import __version__


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        return as_whole_process(lambda: main(sys.argv[1:]))
    code = guarded(lambda: _run(list(argv)))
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
    target = _environment(args.target_env)
    project = Project(Overrides(target, options=options, errors_only=True, isolated=True))
    jobs = [job for name in path_lists.with_wildcards(args.path) for job in _jobs(project, name)]
    report = runner.check(project, [job._replace(is_whole=True) for job in jobs], Scheduler())
    output.write(formats.render(report, "full"), sys.stderr)
    return report.exit_code


def _environment(text: str) -> str:
    """spirv-val takes whatever starts with a name that it knows, such as vulkan1.3.0."""
    return max(filter(text.startswith, ENVIRONMENTS), key=len, default=text)


def _jobs(project: Project, name: str) -> list[Job]:
    if name != STANDARD_INPUT and _is_stream(path := paths.absolute(name)):
        project.snapshot.lay_over(path, _read_stream(path))
    jobs = discover(project, [name], allow_empty=True)
    if os.path.isdir(name):
        return [job for job in jobs if job.problem or job.path.suffix.lower() == ".spv"]
    return jobs


def _is_stream(path: Path) -> bool:
    """Such as /dev/stdin, a named pipe, or what the shell makes of `<(command)`."""
    is_special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    return is_special or writing.descriptor_named(path) is not None


def _read_stream(path: Path) -> bytes:
    # A socket cannot be opened again by its name.
    descriptor = writing.descriptor_named(path)
    try:
        with open(path if descriptor is None else os.dup(descriptor), "rb") as stream:
            return stream.read(LARGEST_FILE + 1)
    except OSError as problem:
        raise SetupError(f"{paths.display(path)}: cannot be read: {problem.strerror}") from None
