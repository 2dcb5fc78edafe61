"""A task is a piece of work that can be sent to a worker process."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from spvguard.engine import input_rules
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.errors import SetupError
from spvguard.validation import memory

#: A `functools.partial` of a top-level function. It returns plain data, as the cache takes it.
Task = Callable[[], object]
_Result = TypeVar("_Result")

#: Tests set this, so that a task that raises shows its traceback.
reraise = False


class TaskFailure(NamedTuple):
    message: str
    #: `unreadable` or `internal-error`; None if the config is at fault.
    rule: str | None = None

    def diagnostic(self) -> Diagnostic:
        """Raises SetupError if the config is at fault."""
        if self.rule is None:
            raise SetupError(self.message)
        return Diagnostic(self.rule, None, input_rules.INTERNAL_ERROR.severity, self.message)


def run_batch(tasks: Sequence[Task]) -> list[object]:
    with memory.collector_paused():
        return [run_one(task) for task in tasks]


def run_one(task: Callable[[], _Result]) -> _Result | TaskFailure:
    """Runs a task, and turns any exception into a TaskFailure."""
    try:
        return task()
    except SetupError as problem:
        return TaskFailure(str(problem))
    except MemoryError:
        message = "there is not enough memory to check this module"
        return TaskFailure(message, input_rules.UNREADABLE.id)
    except Exception as problem:
        if reraise:
            raise
        message = f"spvguard failed on this module: {problem!r}"
        return TaskFailure(message, input_rules.INTERNAL_ERROR.id)
