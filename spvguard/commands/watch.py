"""`spvguard watch`."""

from __future__ import annotations

import argparse
import multiprocessing
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Final

from spvguard import report as formats
from spvguard.commands import arguments, check, output, watch_views
from spvguard.engine import registry
from spvguard.runs import build_files
from spvguard.runs.discovery import expand_lists
from spvguard.runs.file_events import FileEvents
from spvguard.runs.watch import Watch
from spvguard.storage import files

#: What else `check` imports only on demand, and the first save should not have to wait for.
_WARMED: Final = ("runs.worker", "spirv.assembler", "validation.locator", "report.full")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    check.add_arguments(parser)
    about = "look for changes twice a second; for network drives and containers"
    parser.add_argument("--poll", action="store_true", help=about)


def run(args: argparse.Namespace) -> int:
    watch = Watch(check.begin(args), expand_lists(args.paths or ["."]), args.shard)
    runner, home = arguments.runner(args), Path.cwd()
    for option in check.FILE_OPTIONS:
        if given := getattr(args, option):
            setattr(args, option, str(home / given))
    _prepare_the_process()
    is_live = sys.stdout.isatty() and args.format in formats.STYLED_FORMATS
    view = watch_views.live if is_live else watch_views.lines
    with FileEvents(watch.tops, args.poll) as events:
        with output.progress_bar() as progress:
            update = watch.refresh(arguments.runner(args, progress), set(watch.tops))
        with view(watch, args) as show:
            while True:
                if update:
                    _write_files(args, watch)
                    show(update)
                touched = events.wait(watch.concerns) | watch.changed_out_of_sight()
                update = None
                if touched:
                    # The working directory may be the folder that was deleted or made again.
                    os.chdir(next(filter(os.path.isdir, (home, *home.parents))))
                    update = watch.refresh(runner, touched)


def _prepare_the_process() -> None:
    # A fork would inherit the locks that the threads of watchdog hold.
    multiprocessing.set_start_method("spawn", force=True)
    registry.load_all()
    for name in _WARMED:
        import_module(f"spvguard.{name}")


def _write_files(args: argparse.Namespace, watch: Watch) -> None:
    """They are about all the modules, as after a `check`."""
    report = watch.report
    if args.stamp:
        build_files.remove_stamp(Path(args.stamp))
    if args.output:
        report.files.sort(key=lambda file: file.path)
        files.write_text(Path(args.output), formats.render(report, args.format))
    jobs = list(watch.jobs.values())
    passed = not (watch.problems or report.exit_code) and bool(jobs or args.allow_empty)
    check.write_build_files(args, watch.project, jobs, passed)
