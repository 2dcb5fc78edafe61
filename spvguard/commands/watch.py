"""`spvguard watch`."""

from __future__ import annotations

import argparse
import multiprocessing
import sys
from importlib import import_module
from typing import Final

from spvguard import report as formats
from spvguard.commands import arguments, check, output, path_lists, watch_views
from spvguard.engine import registry
from spvguard.runs.shards import parse_shard
from spvguard.runs.work.tidying import RUNS_PER_TIDYING, tidy_memory
from spvguard.storage.working_tree import WorkingTree
from spvguard.storage.writing import FileInUse
from spvguard.workflows.build.outputs import Outputs
from spvguard.workflows.watch.file_events import FileEvents
from spvguard.workflows.watch.watcher import Watch

#: What else `check` imports only on demand, and the first save should not have to wait for.
_WARMED: Final = ("validation.module", "spirv.assembler", "report.full")

after_usage_error = check.after_usage_error


def add_arguments(parser: argparse.ArgumentParser) -> None:
    check.add_shared_arguments(parser)
    about = "look for changes twice a second; for network drives and containers"
    parser.add_argument("--poll", action="store_true", help=about)


def run(args: argparse.Namespace) -> int:
    outputs = check.begin(args)
    folders = path_lists.expand(args.paths or ["."], WorkingTree())
    watch = Watch(arguments.overrides(args), folders, args.shard and parse_shard(args.shard))
    scheduler = arguments.scheduler(args)
    _prepare_the_process()
    is_live = sys.stdout.isatty() and args.format in formats.STYLED_FORMATS
    view = watch_views.live if is_live else watch_views.lines
    with FileEvents(watch.tops, args.poll) as events:
        with output.progress_bar() as progress:
            update = watch.refresh(arguments.scheduler(args, progress))
        with view(watch, args) as show:
            in_use, runs = "", 0
            while True:
                if update or in_use:
                    in_use = _try_writing_files(args, outputs, watch, in_use)
                if update:
                    show(update)
                    if (runs := runs + 1) % RUNS_PER_TIDYING == 0:
                        tidy_memory()
                update = None
                if events.wait(watch.concerns) or watch.has_external_change():
                    update = watch.refresh(scheduler)


def _prepare_the_process() -> None:
    # A fork would inherit the locks that the threads of watchdog hold.
    multiprocessing.set_start_method("spawn", force=True)
    registry.load_all()
    for name in _WARMED:
        import_module(f"spvguard.{name}")


def _try_writing_files(
    args: argparse.Namespace, outputs: Outputs, watch: Watch, last_problem: str
) -> str:
    """Gives the problem if a file is in use, and reports it only the first time."""
    try:
        _write_files(args, outputs, watch)
    except FileInUse as problem:
        if str(problem) != last_problem:
            output.complain(f"{problem}; it will be written once it is free")
        return str(problem)
    return ""


def _write_files(args: argparse.Namespace, outputs: Outputs, watch: Watch) -> None:
    """They are about all the modules, as after a `check`."""
    report = watch.report
    outputs.refuse_inputs(watch.dependencies)
    outputs.remove_stamp(())
    if outputs.has_report:
        report.files.sort(key=lambda file: file.path)
        outputs.write_report(formats.render(report, args.format))
    passed = not (watch.problems or report.exit_code) and bool(watch.jobs or args.allow_empty)
    outputs.write_build_files(watch.project, watch.dependencies, passed)
