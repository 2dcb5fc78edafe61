"""Picks the subcommand, and turns whatever stops it into a message and an exit code."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.machinery import ExtensionFileLoader
from pathlib import Path
from typing import Final, NoReturn

from spvguard.commands import output
from spvguard.model.errors import SetupError, nearest
from spvguard.storage import paths
from spvguard.validation import memory
from spvguard.version import __version__

#: Each is a module of this package with `add_arguments(parser)` and `run(args) -> int`. It may
#: also have `prepare(argv)`, which rewrites the arguments, and `after_usage_error(argv)`.
COMMANDS: Final = {
    "check": "check files and folders",
    "watch": "check folders, then again whatever changes in them",
    "hook": "check what a commit changes; pre-commit runs this",
    "requires": "show the Vulkan version, features, extensions and limits that modules need",
    "inspect": "show what modules are to the application: bindings, layouts, sizes and needs",
    "diff": "compare what `inspect` shows for two files, folders, revisions or saved inspections",
    "header": "write a C header that checks the host's structs against the shaders' blocks",
    "extract": "write the modules of a Fossilize archive to files",
    "profiles": "list the device profiles, or show one resolved",
    "init": "write a first spvguard.toml that fits the modules found",
    "sync": "take the shader commands from a build, and write spvguard-sources.toml",
    "config": "show the settings in force for a path",
    "explain": "explain a rule, given its id, its VUID or the VUID's number",
    "rules": "list the rules",
    "baseline": "record today's errors, so that only new ones fail",
    "integration-dir": "show where the files for CMake or Meson are",
}
INTERRUPTED: Final = 130


def console_script() -> int:
    """The entry point of the `spvguard` program, which may tune the garbage collector."""
    if sys.argv[1:2] == ["watch"]:
        return main()
    with memory.short_lived_process():
        return main()


def main(argv: Sequence[str] | None = None) -> int:
    return guarded(lambda: _dispatch(list(sys.argv[1:] if argv is None else argv)))


def guarded(command: Callable[[], int]) -> int:
    """Runs a command, and turns any exception into a message and an exit code."""
    try:
        with paths.based_at(Path.cwd()):
            return command()
    except SetupError as problem:
        output.complain(str(problem))
    except KeyboardInterrupt:
        return INTERRUPTED
    except output.OutputError as problem:
        # Python would flush the failed stream again as it exits, and complain of that.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not problem.is_closed_pipe:
            output.complain(f"the output: {problem}")
    except OSError as problem:
        _report_system_error(problem)
    except Exception as problem:
        output.complain(f"internal error, please report it: {problem!r}")
    return 2


def _report_system_error(problem: OSError) -> None:
    if problem.filename:
        output.complain(f"{problem.filename}: {problem.strerror}")
    elif isinstance(problem, FileNotFoundError):
        output.complain("the working directory no longer exists")
    else:
        output.complain(f"the system refused an operation: {problem.strerror or problem}")


def _dispatch(argv: list[str]) -> int:
    if argv[:1] == ["--version"]:
        output.write(f"spvguard {__version__}{' (compiled)' if _is_compiled() else ''}\n")
        return 0
    if not argv or argv[0] in ("-h", "--help"):
        output.write(_overview(), sys.stdout if argv else sys.stderr)
        return 0 if argv else 2
    return _run_command(argv[0], argv[1:])


def _run_command(name: str, argv: list[str]) -> int:
    if name not in COMMANDS:
        raise SetupError(f"unknown command '{name}'{nearest(name, COMMANDS)}")
    command = import_module(f"spvguard.commands.{name.replace('-', '_')}")
    parser = Parser(prog=f"spvguard {name}", description=COMMANDS[name])
    command.add_arguments(parser)
    try:
        args = parser.parse_command(command.prepare(argv) if hasattr(command, "prepare") else argv)
    except SetupError:
        if hasattr(command, "after_usage_error"):
            with suppress(SetupError):
                command.after_usage_error(argv)
        raise
    code: int = command.run(args)
    return code


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str) -> None:
        # Asking for the terminal's width would import shutil on every run.
        formatter = partial(argparse.HelpFormatter, max_help_position=36, width=100)
        super().__init__(prog, None, description, formatter_class=formatter, allow_abbrev=False)

    def parse_command(self, argv: list[str]) -> argparse.Namespace:
        """Options and paths may come in any order; after `--` all are paths."""
        end = argv.index("--") if "--" in argv else len(argv)
        paths = [f"./{word}" if word.startswith(("-", "@")) else word for word in argv[end + 1 :]]
        args, unknown = self.parse_known_intermixed_args(argv[:end] + paths)
        if unknown:
            known = [option for action in self._actions for option in action.option_strings]
            hint = nearest(unknown[0], known) if unknown[0].startswith("-") else ""
            self.error(f"unknown argument '{unknown[0]}'{hint}")
        return args

    def error(self, message: str) -> NoReturn:
        raise SetupError(f"{message} (see `{self.prog} --help`)")


def _is_compiled() -> bool:
    spec = import_module("spvguard.spirv.grammar").__spec__
    return spec is not None and isinstance(spec.loader, ExtensionFileLoader)


def _overview() -> str:
    rows = "".join(f"  {name:<17}{purpose}\n" for name, purpose in COMMANDS.items())
    return (
        "usage: spvguard COMMAND [OPTIONS]\n\nValidates SPIR-V modules.\n\n"
        f"commands:\n{rows}\noptions:\n  {'--version':<17}show the version\n"
        f"  {'-h, --help':<17}show this, or after a command, its options\n"
    )
