"""Writing to the terminal."""

import errno
import io
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Final, NamedTuple, TextIO

from spvguard.storage import evidence

#: Windows gives a pipe its ANSI code page, though git, pre-commit, Ninja and CI logs expect UTF-8.
PIPES_HAVE_A_CODE_PAGE: Final = os.name == "nt"

_SECONDS_BEFORE_A_BAR: Final = 1.0


class OutputError(Exception):
    """Standard output or standard error cannot be written."""

    @property
    def is_closed_pipe(self) -> bool:
        """Windows reports that as an invalid argument."""
        code = getattr(self.__cause__, "errno", None)
        return code == errno.EPIPE or (os.name == "nt" and code == errno.EINVAL)


@contextmanager
def _writing() -> Iterator[None]:
    evidence.doubt(evidence.PRINTING)
    try:
        yield
    except OSError as problem:
        raise OutputError(problem.strerror) from problem


@_writing()
def write(text: str, stream: TextIO | None = None) -> None:
    """Escapes the characters that the stream cannot encode."""
    stream = stream or sys.stdout
    is_chosen = "PYTHONIOENCODING" in os.environ
    if PIPES_HAVE_A_CODE_PAGE and not is_chosen and isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8")
    encoding = stream.encoding or "utf-8"
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()


@_writing()
def write_for_programs(text: str) -> None:
    """Always in UTF-8, and with LF."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode("utf-8", "surrogateescape"))
    sys.stdout.buffer.flush()


@_writing()
def write_styled(spans: list[tuple[str, str]]) -> None:
    if sys.stdout.isatty() and any(style for _, style in spans):
        from spvguard.commands.terminal import print_styled

        print_styled(spans)
    else:
        write("".join(text for text, _ in spans))


class Printout(NamedTuple):
    """What a check prints, before it is fitted to the terminal."""

    #: The report is one of these two, unless it goes to a file.
    spans: list[tuple[str, str]]
    for_programs: str
    closing_lines: str
    closes_on_stdout: bool

    def show(self) -> None:
        if self.spans:
            write_styled(self.spans)
        if self.for_programs:
            write_for_programs(self.for_programs)
        if self.closing_lines:
            write(self.closing_lines, sys.stdout if self.closes_on_stdout else sys.stderr)


def complain(message: str) -> None:
    from spvguard.report.text import safe_line

    write(safe_line(f"spvguard: error: {message}") + "\n", sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the files done and their total. A short run shows nothing."""
    due = time.monotonic() + _SECONDS_BEFORE_A_BAR
    bar = None

    def update(done: int, total: int) -> None:
        nonlocal bar
        if total and time.monotonic() >= due and sys.stderr.isatty():
            from spvguard.commands.terminal import ProgressBar

            bar = bar or ProgressBar()
            bar.update(done, total)

    try:
        yield update
    finally:
        if bar:
            bar.stop()
