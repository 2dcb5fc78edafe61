"""Spreads batches over worker processes.

Each worker has its own pipe, so one that is killed loses only its batch. ProcessPoolExecutor and
loky fail all pending work then, and the former can hang before Python 3.11.5. loky also spawns
its workers, so each imports the validator again.
"""

from __future__ import annotations

import select
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Final

from spvguard.engine.input_rules import INTERNAL_ERROR
from spvguard.model.cancellation import raise_if_cancelled
from spvguard.model.errors import SetupError
from spvguard.runs.work.forking import ForkedProcess, fork_worker
from spvguard.runs.work.tasks import Task, TaskFailure, run_batch
from spvguard.validation import memory

if TYPE_CHECKING:
    from multiprocessing.process import BaseProcess

_Results = list[object]
_Receiver = Callable[[_Results], object]
#: One end of a pipe, whose class differs between platforms.
_Pipe = Any

#: Windows waits for at most 63 pipes at a time.
MOST_WORKERS: Final = 60 if sys.platform == "win32" else sys.maxsize


def can_start() -> bool:
    """A spawned process needs a working directory, and a watcher may outlive its own."""
    if _forks_directly():
        return True
    from multiprocessing import spawn

    with suppress(FileNotFoundError):
        return bool(spawn.get_preparation_data("worker"))
    return False


class Pool:
    """Starts a worker for each batch that finds none idle, up to its size. Call `close`.

    Results are delivered on the caller's thread, from within `send` and `drain`.
    """

    def __init__(self, size: int) -> None:
        self._size = min(size, MOST_WORKERS)
        self._workers: list[tuple[BaseProcess | ForkedProcess, _Pipe]] = []
        self._idle: list[_Pipe] = []
        self._busy: dict[_Pipe, tuple[_Receiver, int]] = {}
        self._finished: deque[tuple[_Receiver, _Results]] = deque()

    @property
    def is_complete(self) -> bool:
        """Whether it has started all the workers that it may."""
        return len(self._workers) == self._size

    def has_room(self) -> bool:
        """Whether `send` would not wait."""
        if self._busy and not self._idle:
            self._collect(timeout=0)
        return bool(self._idle) or not (self.is_complete and self._busy)

    def send(self, tasks: Sequence[Task[object]], receive: _Receiver) -> None:
        """Waits until a worker is free, so that few batches are held at a time."""
        if not (self._idle or self.is_complete):
            self._add_worker()
        while self._busy and not self._idle:
            self._collect()
        if self._idle:
            pipe = self._idle.pop()
            self._busy[pipe] = receive, len(tasks)
            with suppress(OSError):  # A dead worker shows when its answer is due.
                pipe.send(tasks)
        else:
            self._finished.append((receive, _lost(len(tasks))))
        # Only now, so that no worker waits while the caller takes these in.
        self._deliver()

    def drain(self) -> None:
        """Waits for all results."""
        self._deliver()
        while self._busy:
            self._collect()
            self._deliver()

    def kill(self) -> None:
        """May be called from any thread."""
        for process, _ in self._workers.copy():
            process.kill()

    def close(self) -> None:
        self.kill()
        for process, pipe in self._workers:
            pipe.close()
            process.join()

    def _add_worker(self) -> None:
        memory.before_forking()
        with _ctrl_c_ignored():
            self._workers.append(_start_worker())
        self._idle.append(self._workers[-1][1])
        raise_if_cancelled()  # `kill` may have come too early for this one.

    def _collect(self, timeout: float | None = None) -> None:
        for pipe in _readable(list(self._busy), timeout):
            receive, count = self._busy.pop(pipe)
            results = _receive(pipe)
            if results is not None:
                self._idle.append(pipe)
            self._finished.append((receive, _lost(count) if results is None else results))

    def _deliver(self) -> None:
        while self._finished:
            raise_if_cancelled()
            receive, results = self._finished.popleft()
            receive(results)


def _may_fork() -> bool:
    return sys.platform == "linux" and threading.active_count() == 1


def _forks_directly() -> bool:
    """A program that has imported multiprocessing may have chosen how its processes start."""
    return _may_fork() and "multiprocessing" not in sys.modules


def _start_worker() -> tuple[BaseProcess | ForkedProcess, _Pipe]:
    try:
        return fork_worker(_serve) if _forks_directly() else _start_by_multiprocessing()
    except OSError as problem:
        cause = f"a worker process cannot be started: {problem.strerror}"
        raise SetupError(f"{cause}; pass a lower --jobs, such as --jobs 1") from None


def _start_by_multiprocessing() -> tuple[BaseProcess, _Pipe]:
    import multiprocessing

    # Since Python 3.14, Linux has a fork server, whose workers import everything again. That only
    # guards against threads.
    is_served = multiprocessing.get_start_method() == "forkserver"
    context: Any = multiprocessing.get_context("fork" if _may_fork() and is_served else None)
    ours, theirs = multiprocessing.Pipe()
    process = context.Process(target=_serve_while_parent_lives, args=(theirs,), daemon=True)
    process.start()
    theirs.close()
    return process, ours


def _readable(pipes: list[_Pipe], timeout: float | None = None) -> list[_Pipe]:
    """Waits until any has data or is closed. A process's sentinel counts as a pipe."""
    if sys.platform == "linux":
        poll = select.poll()
        numbers = {pipe if isinstance(pipe, int) else pipe.fileno(): pipe for pipe in pipes}
        for number in numbers:
            poll.register(number, select.POLLIN)
        return [numbers[number] for number, _ in poll.poll(timeout and timeout * 1000)]
    from multiprocessing.connection import wait

    return wait(pipes, timeout)


@contextmanager
def _ctrl_c_ignored() -> Iterator[None]:
    """Workers inherit this, so that none prints a traceback; their parent ends them."""
    handler = signal.getsignal(signal.SIGINT)
    can_set = handler is not None and threading.current_thread() is threading.main_thread()
    if can_set:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        if can_set:
            signal.signal(signal.SIGINT, handler)


def _serve_while_parent_lives(pipe: _Pipe) -> None:
    """A worker that multiprocessing forks holds both ends of its pipe, which thus never closes."""
    import multiprocessing

    parent = multiprocessing.parent_process()
    assert parent is not None
    _serve(pipe, lambda: parent.sentinel not in _readable([pipe, parent.sentinel]))


def _serve(pipe: _Pipe, goes_on: Callable[[], bool] = lambda: True) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, OSError):
        while goes_on():
            tasks = pipe.recv()
            answer: _Results | Exception
            try:
                answer = run_batch(tasks)
            except Exception as problem:
                answer = problem
            pipe.send(answer)


def _receive(pipe: _Pipe) -> _Results | None:
    """None if the worker has died. Raises what the worker raised."""
    try:
        answer: _Results | Exception = pipe.recv()
    except (EOFError, OSError):
        return None
    if isinstance(answer, Exception):
        raise answer
    return answer


def _lost(count: int) -> _Results:
    message = "not checked: a worker process was killed, perhaps for lack of memory"
    return [TaskFailure(message, INTERNAL_ERROR.id)] * count
