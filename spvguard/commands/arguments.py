"""The options that several commands share."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable
from pathlib import Path

from spvguard.config.overrides import Overrides
from spvguard.model import options
from spvguard.model.errors import SetupError
from spvguard.runs.work.scheduler import Scheduler
from spvguard.storage import evidence, paths


def add_paths(parser: argparse.ArgumentParser) -> None:
    about = "files and folders (default: .); - is standard input, @FILE lists paths"
    parser.add_argument("paths", nargs="*", metavar="PATH", help=about)


def add_settings(parser: argparse.ArgumentParser) -> None:
    """Adds the options that the function `overrides` reads."""
    add = parser.add_argument_group("settings").add_argument
    add("--target-env", metavar="ENV", help="auto (default), vulkan1.3, spv1.6, opencl2.2, ...")
    add("--spirv-version", metavar="1.N", help="the version of assembly")
    add("--profile", action="append", metavar="NAME|FILE", help="a device to pass on; repeatable")
    add("--config", metavar="FILE", help="use this config instead of looking for any")
    add("--config-from", metavar="DIR", help="the source folder that matches --build-dir")
    add("--build-dir", metavar="DIR", help="where generated modules are (default: .)")
    add("--isolated", action="store_true", help="read no config and no baseline")
    add("--ignore", action="append", default=[], metavar="RULE", help="mute a rule; repeatable")
    add("--error-on-warning", action="store_true", help="treat warnings as errors")
    add_validator_options(parser)


def add_validator_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options that the function `validator_options` reads."""
    add = parser.add_argument_group("options of spirv-val").add_argument
    for name, purpose in options.SWITCHES.items():
        add(f"--{name}", dest=name, action="store_true", help=purpose)
    for name, default in options.LIMITS.items():
        add(f"--{name}", dest=name, metavar="N", help=f"instead of the universal {default}")
    for name, kind in options.DESCRIPTOR_OPTIONS.items():
        add(f"--{name}", dest=name, metavar="SIZE:ALIGN", help=f"of {kind} descriptors in a heap")


def add_running(parser: argparse.ArgumentParser) -> None:
    """Adds the options that the function `scheduler` reads."""
    add = parser.add_argument_group("running").add_argument
    add("--jobs", "-j", type=int, metavar="N", help="worker processes (default: one for each CPU)")
    add("--no-cache", action="store_true", help="neither read nor write cached results")
    add("--cache-dir", metavar="DIR", help="keep cached results here, not in the user's cache")


def validator_options(args: argparse.Namespace) -> list[str]:
    given = vars(args)
    valued = [*options.LIMITS, *options.DESCRIPTOR_OPTIONS]
    switches = [name for name in options.SWITCHES if given[name]]
    return switches + [f"{name}={given[name]}" for name in valued if given[name] is not None]


def named_inputs(args: argparse.Namespace) -> list[str | None]:
    """The files that the command line tells a run to read."""
    files = [path.removeprefix("@") for path in args.paths]
    profiles = [name.partition("#")[0] for name in args.profile or ()]
    return [*files, args.config, *profiles]


def overrides(args: argparse.Namespace) -> Overrides:
    if "" in (args.config, args.config_from, args.build_dir):
        raise SetupError("--config, --config-from or --build-dir is given an empty path")
    if args.config and args.isolated:
        raise SetupError("--config and --isolated rule each other out")
    if args.build_dir and not args.config_from:
        raise SetupError("--build-dir has a meaning only with --config-from")
    if args.config_from and not evidence.ask(os.path.isdir, args.config_from):
        raise SetupError(f"--config-from {args.config_from}: there is no such folder")
    return Overrides(
        target_env=args.target_env,
        spirv_version=args.spirv_version or None,
        profiles=args.profile,
        options=validator_options(args),
        ignore=[name for given in args.ignore for name in given.split(",")],
        error_on_warning=args.error_on_warning,
        config=_path(args.config),
        config_from=_path(args.config_from),
        build_dir=_path(args.build_dir),
        isolated=args.isolated,
    )


def scheduler(
    args: argparse.Namespace, progress: Callable[[int, int], None] = lambda done, total: None
) -> Scheduler:
    if args.jobs is not None and args.jobs < 1:
        raise SetupError(f"--jobs takes a number of at least 1, not {args.jobs}")
    if args.no_cache:
        return Scheduler(args.jobs, None, progress)
    from spvguard.runs.work.cache import Cache
    from spvguard.runs.work.installation import cache_folder

    return Scheduler(args.jobs, Cache(Path(cache_folder(args.cache_dir))), progress)


def _path(given: str | None) -> Path | None:
    return None if given is None else paths.absolute(given)
