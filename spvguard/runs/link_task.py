"""Links the content of files. This is what runs in worker processes."""

from __future__ import annotations

from typing import NamedTuple

from spvguard.engine.input_rules import NOT_SPIRV, failure
from spvguard.inputs.content import Content, NotSpirvError, modules_in
from spvguard.model.application import Pipeline
from spvguard.model.diagnostic import Diagnostic, Related
from spvguard.model.errors import SetupError
from spvguard.runs.worker import Task, placed
from spvguard.validation.pipeline import StageError, StageModule, check_pipelines


class LinkTask(NamedTuple):
    """All the pipelines that are made of the same files."""

    files: list[Task]
    pipelines: list[Pipeline]

    def run(self) -> list[Diagnostic]:
        """The first note of each diagnostic only says which file it is in.

        A file that cannot be linked gives a single not-spirv, whatever the cause.
        """
        try:
            contents = {file.name: _only_module(file) for file in self.files}
            modules = {f.name: StageModule(contents[f.name].source, f.settings) for f in self.files}
            found = [
                (name, placed(diagnostic, contents[name]))
                for name, diagnostic in check_pipelines(self.pipelines, modules)
            ]
        except StageError as problem:
            found = [(problem.file, failure(NOT_SPIRV, problem.cause))]
        return [each._replace(related=[Related("", name), *each.related]) for name, each in found]


def _only_module(file: Task) -> Content:
    try:
        contents = modules_in(file.name, file.data)
    except NotSpirvError as problem:
        raise StageError(file.name, str(problem)) from None
    if len(contents) > 1:
        raise SetupError(f"{file.name}: holds several modules, so it cannot be a pipeline's stage")
    return contents[0]
