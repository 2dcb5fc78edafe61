"""What the runner schedules."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from spvguard.model.diagnostic import Diagnostic

if TYPE_CHECKING:
    from spvguard.runs.link_task import LinkTask
    from spvguard.runs.worker import Task


class Work(NamedTuple):
    """One task for a worker, and what is to become of its diagnostics."""

    #: Called only if the cache does not have them.
    task: Callable[[], Task | LinkTask]
    size: int
    #: What the diagnostics depend on, as `Cache.key` takes it.
    settings: object
    contents: Sequence[bytes]
    receive: Callable[[list[Diagnostic]], None]
