"""Picks the subcommand, and parses its arguments."""

from __future__ import annotations

import argparse
import sys
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.machinery import ExtensionFileLoader
from typing import Final, NoReturn

from spvguard.commands import output
from spvguard.model.errors import SetupError, nearest
from spvguard.version import __version__

#: Each is a module of this package with `add_arguments(parser)` and `run(args) -> int`. It may
#: also have `prepare(argv)`, which rewrites the arguments, and `after_usage_error(argv)`.
COMMANDS: Final = {
    "check": "check files and folders",
    "watch": "check folders, then again whatever changes in them",
    "server": "show findings in an editor, through the Language Server Protocol",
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


def dispatch(argv: list[str]) -> int:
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
        # Without a usage, argparse would format one on every run, in case of an error.
        self.usage = None if {"-h", "--help"}.intersection(argv[:end]) else self.prog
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
