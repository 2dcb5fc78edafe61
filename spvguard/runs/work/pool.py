"""Spreads batches over worker processes.

Each worker has its own pipe, so one that is killed loses only its batch. ProcessPoolExecutor and
loky fail all pending work then, and the former can hang before Python 3.11.5. loky also spawns
its workers, so each imports the validator again.
"""

from __future__ import annotations

import multiprocessing
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from multiprocessing import spawn
from multiprocessing.connection import wait
from typing import Any, Final, TypeVar

from spvguard.engine.input_rules import INTERNAL_ERROR
from spvguard.model.cancellation import on_cancel
from spvguard.model.errors import SetupError
from spvguard.runs.work.tasks import Task, TaskFailure, run_batch
from spvguard.validation import memory

_Label = TypeVar("_Label")
_Results = list[object]
#: One end of a pipe, whose class differs between platforms.
_Pipe = Any

#: Windows waits for at most 63 pipes at a time.
MOST_WORKERS: Final = 60 if sys.platform == "win32" else sys.maxsize


def can_start() -> bool:
    """A spawned process needs a working directory, and a watcher may outlive its own."""
    with suppress(FileNotFoundError):
        return bool(spawn.get_preparation_data("worker"))
    return False


def run_batches(
    batches: Iterable[tuple[_Label, Sequence[Task[object]]]], workers: int
) -> Iterator[tuple[_Label, _Results]]:
    """Each batch's label with its results, as they finish. Few batches are held at a time."""
    remaining = iter(batches)
    first = list(islice(remaining, min(workers, MOST_WORKERS)))
    busy: dict[_Pipe, tuple[_Label, int]] = {}
    with _workers(len(first)) as idle:

        def collect() -> Iterator[tuple[_Label, _Results]]:
            for pipe in wait(list(busy)):
                label, count = busy.pop(pipe)
                results = _receive(pipe)
                if results is not None:
                    idle.append(pipe)
                yield label, _lost(count) if results is None else results

        for label, tasks in chain(first, remaining):
            finished: list[tuple[_Label, _Results]] = []
            while busy and not idle:
                finished += collect()
            if idle:
                pipe = idle.pop()
                busy[pipe] = label, len(tasks)
                with suppress(OSError):  # A dead worker shows when its answer is due.
                    pipe.send(tasks)
            else:
                finished.append((label, _lost(len(tasks))))
            # Only now, so that no worker waits while the caller caches these and reads on.
            yield from finished
        while busy:
            yield from collect()


@contextmanager
def _workers(count: int) -> Iterator[list[_Pipe]]:
    memory.before_forking()
    processes: list[multiprocessing.Process] = []
    pipes = []

    def kill() -> None:
        for process in processes:
            process.kill()

    try:
        with _ctrl_c_ignored():
            for _ in range(count):
                process, pipe = _start_worker()
                processes.append(process)
                pipes.append(pipe)
        with on_cancel(kill):
            yield list(pipes)
    finally:
        kill()
        for process, pipe in zip(processes, pipes, strict=False):
            pipe.close()
            process.join()


def _start_worker() -> tuple[multiprocessing.Process, _Pipe]:
    try:
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.Process(target=_serve, args=(theirs,), daemon=True)
        process.start()
    except OSError as problem:
        cause = f"a worker process cannot be started: {problem.strerror}"
        raise SetupError(f"{cause}; pass a lower --jobs, such as --jobs 1") from None
    theirs.close()
    return process, ours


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


def _serve(pipe: _Pipe) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent is not None
    with suppress(EOFError, OSError):
        while parent.sentinel not in wait([pipe, parent.sentinel]):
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
