"""All that a run learns of the machine, so that a later run can tell whether it would differ.

Most comes from the snapshot. Code that looks past the snapshot says so here: with `ask` or `note`
if the question can be asked again, and otherwise with `doubt`.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Final, TypeVar

_Answer = TypeVar("_Answer")

#: The doubt of a run that has asked git.
GIT: Final = "git"
#: That of one that has printed something, which a later run would have to print too.
PRINTING: Final = "printing"


def is_listed(path: str) -> bool:
    """In this very letter case."""
    try:
        return os.path.basename(path) in os.listdir(os.path.dirname(path))
    except OSError:
        return False


#: What `ask` takes, by name.
PROBES: Final[dict[str, Callable[[str], object]]] = {
    probe.__name__: probe
    for probe in (os.path.realpath, os.path.islink, os.path.isfile, os.path.isdir, is_listed)
}


class Evidence:
    def __init__(self) -> None:
        #: By the name of a probe, its answer to each question.
        self.facts: dict[str, dict[Any, Any]] = {}
        #: Why the facts may not be all that the run depends on.
        self.doubts: set[str] = set()
        #: What the command offers to later runs, in plain values. None if it offers nothing.
        self.outcome: Any = None


#: Not a context variable, since the threads of a run count too.
current: Evidence | None = None


@contextmanager
def collecting() -> Iterator[Evidence]:
    global current
    current = Evidence()
    try:
        yield current
    finally:
        current = None


def ask(probe: Callable[[str], _Answer], path: str | os.PathLike[str]) -> _Answer:
    """Calls one of `PROBES`, and notes the answer."""
    answer = probe(os.fspath(path))
    note(probe.__name__, os.fspath(path), answer)
    return answer


def note(probe: str, question: object, answer: object) -> None:
    if current and current.facts.setdefault(probe, {}).setdefault(question, answer) != answer:
        doubt("a change during the run")


def adopt(found: Evidence) -> None:
    """Adds what a worker process has collected."""
    for probe, answers in found.facts.items():
        for question, answer in answers.items():
            note(probe, question, answer)
    for cause in found.doubts:
        doubt(cause)


def offer(outcome: object) -> None:
    if current:
        current.outcome = outcome


def doubt(cause: str) -> None:
    if current:
        current.doubts.add(cause)


@contextmanager
def accounting_for(cause: str) -> Iterator[None]:
    """For a block whose caller makes up for this doubt in another way."""
    was_there = current is not None and cause in current.doubts
    yield
    if current and not was_there:
        current.doubts.discard(cause)
