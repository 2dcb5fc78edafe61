"""The one kind of work that a run schedules and caches."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from spvguard.engine import input_rules
from spvguard.model.cancellation import raise_if_cancelled
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.errors import SetupError
from spvguard.validation import memory

if TYPE_CHECKING:
    from spvguard.inputs.loading import Batchable

_Result = TypeVar("_Result")
#: To be sent to a worker process, it must be a `functools.partial` of a top-level function.
Task = Callable[[], _Result]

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


class Work(Generic[_Result]):
    """A task, and all that its result depends on. It holds no state of the run."""

    __slots__ = ("batchable", "contents", "may_cache", "settings", "task")

    def __init__(
        self,
        task: Callable[[], Task[_Result]],
        settings: Sequence[object],
        contents: Sequence[bytes | str],
        may_cache: Callable[[_Result], bool] = lambda result: True,
        batchable: "Batchable | None" = None,
    ) -> None:
        #: Called only on a cache miss, and before workers fork: the place to import the validator.
        self.task = task
        #: With `contents`, the cache key. The first names the kind of task.
        self.settings = settings
        self.contents = contents
        self.may_cache = may_cache
        #: For work on threads.
        self.batchable = batchable

    def then(self, receive: "Callable[[_Result | TaskFailure], object]") -> "WorkItem":
        return WorkItem(self, receive)


class WorkItem:
    """Made by `Work.then`, which checks that the two types agree."""

    __slots__ = ("receive", "work")

    def __init__(self, work: Work[Any], receive: Callable[[Any], object]) -> None:
        self.work = work
        self.receive = receive


def is_complete(diagnostics: Iterable[Diagnostic]) -> bool:
    """A check that could not be made is not cached, so the next run tries it again."""
    return not any(diagnostic.rule in input_rules.UNCHECKED for diagnostic in diagnostics)


def run_batch(tasks: Sequence[Task[object]]) -> list[object]:
    with memory.collector_paused():
        return [run_one(task) for task in tasks]


def run_one(task: Task[_Result]) -> "_Result | TaskFailure":
    """Runs a task, and turns any exception into a TaskFailure."""
    raise_if_cancelled()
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
