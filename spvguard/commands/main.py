"""The entry points, which turn whatever stops a command into a message and an exit code."""

import atexit
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Final

from spvguard.commands import output
from spvguard.model.errors import SetupError
from spvguard.storage import paths
from spvguard.validation import memory

INTERRUPTED: Final = 130


def console_script() -> int:
    """The entry point of the `spvguard` program, which has the process to itself."""
    argv = sys.argv[1:]
    if argv[:1] in (["watch"], ["server"]):
        return main(argv)
    return as_whole_process(partial(guarded, partial(_run_or_recall, argv)))


def main(argv: Sequence[str] | None = None) -> int:
    return guarded(partial(_run, list(sys.argv[1:] if argv is None else argv)))


def as_whole_process(command: Callable[[], int]) -> int:
    """Runs it without the garbage collector, and spares Python taking its modules apart."""
    code = None

    def leave() -> None:
        if code is not None:
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(code)

    # The first to be registered is the last to run, so libraries still clean up.
    atexit.register(leave)
    with memory.short_lived_process():
        code = command()
    return code


def _run_or_recall(argv: list[str]) -> int:
    if argv[:1] not in (["check"], ["hook"]) or "--no-cache" in argv:
        return _run(argv)
    from spvguard.commands import shortcuts

    return shortcuts.run(argv[0], argv[1:], partial(_run, argv))


def _run(argv: list[str]) -> int:
    from spvguard.commands.dispatch import dispatch

    return dispatch(argv)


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
