"""How `spvguard watch` shows its updates. Each view yields a function that shows one update."""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Final

from rich.live import Live
from rich.text import Text

from spvguard import report as formats
from spvguard.commands import output
from spvguard.report.text import Span, counted, safe_line
from spvguard.runs.results import Report
from spvguard.workflows.watch.watcher import Update, Watch

_Show = Callable[[Update], None]

_MOST_RECENT_EVENTS: Final = 3


@contextmanager
def lines(watch: Watch, args: argparse.Namespace) -> Iterator[_Show]:
    """A log, for pipes. With a machine format, the status lines go to standard error."""
    is_for_people = args.format in formats.STYLED_FORMATS
    remarks = sys.stdout if is_for_people else sys.stderr
    write_report = output.write if is_for_people else output.write_for_programs

    def show(update: Update) -> None:
        for problem in update.new_problems:
            output.complain(problem)
        if not args.output:
            write_report(formats.render(update.checked, args.format))
        status = [] if args.quiet else [_status(watch, update)]
        output.write("".join(f"{line}\n" for line in _events(update) + status), remarks)

    yield show


@contextmanager
def live(watch: Watch, args: argparse.Namespace) -> Iterator[_Show]:
    """One screen of what fails now, the latest first."""

    def show(update: Update) -> None:
        report, console = watch.report, screen.console
        colour = "red" if watch.problems or report.exit_code else "green"
        head: list[Span] = [
            (f"{time.strftime('%X')} ", "dim"),
            (f"{_status(watch, update)}\n", f"bold {colour}"),
            *((f"{line}\n", "green") for line in _events(update)[:_MOST_RECENT_EVENTS]),
            *((f"{safe_line(problem)}\n", "red") for problem in watch.problems),
            ("\n", ""),
        ]
        found = [file for file in report.files if file.diagnostics][: console.height]
        # Show every file in full if that fits the screen, and otherwise only the latest.
        for detailed in (len(found), 1):
            spans = formats.spans(Report(found[:detailed], []), args.format)
            spans += formats.spans(Report(found[detailed:], []), "concise")
            rows = list(Text.assemble(*head, *spans).wrap(console, console.width))
            if len(rows) <= console.height:
                break
        else:
            rows[console.height - 1 :] = [Text("... `spvguard check` lists the rest", "dim")]
        screen.update(Text("\n").join(rows), refresh=True)

    with Live(screen=True, auto_refresh=False) as screen:
        yield show


def _events(update: Update) -> list[str]:
    events = [f"{name}: fixed" for name in update.fixed] + [f"{name}: gone" for name in update.gone]
    return [safe_line(line) for line in events + update.checked.notices]


def _status(watch: Watch, update: Update) -> str:
    verdicts = watch.report.files
    errors = [len(file.errors) for file in verdicts if file.errors]
    state = "no errors"
    if errors:
        state = f"{counted(sum(errors), 'error')} in {counted(len(errors), 'file')}"
    if watch.problems:
        state += ", but what a broken file governs is not checked"
    checked = sum(file.modules for file in update.checked.files)
    modules = sum(file.modules for file in verdicts)
    return f"Checked {checked}, watching {counted(modules, 'module')}: {state}."
