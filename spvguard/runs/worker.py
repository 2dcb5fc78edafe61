"""Checks the content of files. This is what runs in worker processes."""

from __future__ import annotations

import gc
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from spvguard.engine import run_order
from spvguard.engine.input_rules import INTERNAL_ERROR, NOT_SPIRV, UNREADABLE, failure
from spvguard.inputs.content import Content, NotSpirvError, modules_in
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.errors import SetupError
from spvguard.model.settings import Settings
from spvguard.validation.validator import validate

if TYPE_CHECKING:
    from spvguard.runs.link_task import LinkTask


class Task(NamedTuple):
    name: str
    data: bytes
    settings: Settings

    def run(self) -> list[Diagnostic]:
        contents = modules_in(self.name, self.data)
        return [placed(d, each) for each in contents for d in self._validate(each.source)]

    def _validate(self, source: bytes | str) -> list[Diagnostic]:
        if not self.settings.specializations:
            return validate(source, self.settings)
        from spvguard.validation import specializer

        return specializer.validate(self.name, source, self.settings)


def check_batch(tasks: Sequence[Task | LinkTask]) -> list[list[Diagnostic]]:
    """Raises SetupError where a config names what a module does not have."""
    # The objects of a module all live until its end; collecting earlier is waste.
    was_enabled = gc.isenabled()
    if not was_enabled:
        gc.collect(0)  # What the batch before this one left.
    gc.disable()
    try:
        return [_check(task) for task in tasks]
    finally:
        if was_enabled:
            gc.enable()


def _check(task: Task | LinkTask) -> list[Diagnostic]:
    try:
        return task.run()
    except SetupError:
        raise
    except NotSpirvError as problem:
        return [failure(NOT_SPIRV, str(problem))]
    except MemoryError:
        return [failure(UNREADABLE, "there is not enough memory to check this module")]
    except Exception as problem:
        if run_order.reraise:
            raise
        return [failure(INTERNAL_ERROR, f"spvguard failed on this module: {problem!r}")]


def placed(diagnostic: Diagnostic, content: Content) -> Diagnostic:
    if content.line is None:
        return diagnostic
    label = f"in {content.label}: " if content.label else ""
    return diagnostic._replace(message=label + diagnostic.message, line=content.line, column=1)
