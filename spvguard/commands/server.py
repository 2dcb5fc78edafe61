"""`spvguard server`."""

import argparse
import multiprocessing
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from spvguard.commands import arguments
from spvguard.model.errors import SetupError
from spvguard.runs.work.installation import cache_folder
from spvguard.validation import memory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # Some clients pass it to every server.
    parser.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)
    arguments.add_running(parser)
    arguments.add_settings(parser)


def run(args: argparse.Namespace) -> int:
    if not (find_spec("pygls") and find_spec("tomlkit")):
        raise SetupError(
            "the language server needs pygls and tomlkit; install spvguard with its extra, "
            'as in `pip install ".[server]"` in its checkout'
        )
    from spvguard.commands.language_server import ShaderServer
    from spvguard.workflows.server.draft_cache import DraftCache

    overrides = arguments.overrides(args)
    overrides.layer()  # A wrong flag should stop the server at once.
    # A fork would inherit the locks that other threads hold.
    multiprocessing.set_start_method("spawn", force=True)
    # The protocol gets streams of its own, which no worker process can read or print into.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(sys.stderr.fileno(), 1)
    scheduler = arguments.scheduler(args)
    if scheduler.cache:
        scheduler.cache = DraftCache(Path(cache_folder(args.cache_dir)))
    memory.exempt_live_objects()
    return ShaderServer(overrides, scheduler).serve(requests, replies)
