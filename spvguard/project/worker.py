"""Checks the content of files. This is what runs in worker processes."""

from __future__ import annotations

import gc
from collections.abc import Sequence
from typing import NamedTuple

from spvguard.diagnostic import Diagnostic
from spvguard.project.content import Content, NotSpirvError, modules_in
from spvguard.rules import engine
from spvguard.rules.input import INTERNAL_ERROR, NOT_SPIRV, UNREADABLE, failure
from spvguard.settings import Settings
from spvguard.validator import validate


class Task(NamedTuple):
    name: str
    data: bytes
    settings: Settings


def check_batch(tasks: Sequence[Task]) -> list[list[Diagnostic]]:
    # A module is one big cycle of objects that all live until its end; collecting earlier is waste.
    was_enabled = gc.isenabled()
    if not was_enabled:
        gc.collect(0)  # The batch before this one.
    gc.disable()
    try:
        return [_check(task) for task in tasks]
    finally:
        if was_enabled:
            gc.enable()


def _check(task: Task) -> list[Diagnostic]:
    try:
        contents = modules_in(task.name, task.data)
        return [_placed(d, each) for each in contents for d in validate(each.source, task.settings)]
    except NotSpirvError as problem:
        return [failure(NOT_SPIRV, str(problem))]
    except MemoryError:
        return [failure(UNREADABLE, "there is not enough memory to check this module")]
    except Exception as problem:
        if engine.reraise:
            raise
        return [failure(INTERNAL_ERROR, f"spvguard failed on this module: {problem!r}")]


def _placed(diagnostic: Diagnostic, content: Content) -> Diagnostic:
    if content.line is None:
        return diagnostic
    label = f"in {content.label}: " if content.label else ""
    return diagnostic._replace(message=label + diagnostic.message, line=content.line, column=1)
