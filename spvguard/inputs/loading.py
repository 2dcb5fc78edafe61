"""The protocol between a run and the kinds of file that hold modules."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from spvguard.inputs.kind import InputFile, Unit
from spvguard.storage.snapshot import Snapshot


class Batchable(NamedTuple):
    """How a slow part is run together with others, which is quicker than one by one."""

    #: Equal for the parts that can share a batch.
    key: Hashable
    item: Any
    #: Gives the unit of each item.
    run_all: Callable[[Sequence[Any]], list[Unit]]


class SlowPart(NamedTuple):
    """A part of a unit that takes long to get, such as one run of a compiler."""

    #: All that the result depends on, for the cache.
    identity: Sequence[bytes]
    #: May be called on another thread, so it must not use the snapshot. Raises SetupError.
    run: Callable[[], Unit]
    #: Completes the result from files that only the result names. It may use the snapshot, so a
    #: part that has one is run even where the caller only wants to know what is read.
    then: Callable[[Unit], Unit] | None = None
    batchable: Batchable | None = None
    #: Gives what `identity` lacks, by starting a program.
    ask_version: Callable[[], str] | None = None


class InputKind(Protocol):
    """A module of this package, listed in `kinds.py`."""

    #: Whether its slow parts wait for other programs, so that threads can run several at once.
    STARTS_PROGRAMS: bool

    def recognises(self, file: InputFile) -> bool:
        """Whether the file is of this kind, judged by its name and settings alone."""

    def may_read(self, other: Path) -> bool:
        """Whether `load` might read `other`. If not, a change to `other` needs no new check."""

    def load(self, file: InputFile, snapshot: Snapshot) -> Iterable[Unit | SlowPart]:
        """Makes every read that the parts depend on. A generator streams a large file.

        Raises ReadError if the file itself cannot be read, and SetupError for what stops a run.
        """
