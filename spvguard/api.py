"""The Python API; `spvguard` itself offers these names."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from spvguard.config import names
from spvguard.config.project import Overrides, Project
from spvguard.engine.input_rules import NOT_SPIRV, failure
from spvguard.inputs.content import NotSpirvError, modules_in
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.options import parse_options
from spvguard.runs.discovery import discover, folders_among
from spvguard.runs.results import Report
from spvguard.runs.runner import Runner
from spvguard.validation import validator

StrPath = str | os.PathLike[str]


def validate(
    module: bytes | bytearray | memoryview | str,
    *,
    target_env: str = "auto",
    profiles: Iterable[StrPath] = (),
    options: Iterable[str] = (),
) -> list[Diagnostic]:
    """Check a binary or assembly text, without any config.

    `profiles` are built-in names or Vulkan Profiles JSON files; `options` are spirv-val's.
    Raises SetupError for an unknown name.
    """
    overrides = Overrides(
        names.target_env(target_env),
        profiles=_texts(profiles),
        options=parse_options(_texts(options)),
        isolated=True,
    )
    job = Project(overrides).job("-", Path.cwd() / "-")
    try:
        if isinstance(module, str):
            source: bytes | str = module.removeprefix("\ufeff")
        else:
            source = modules_in("module.spv", bytes(module))[0].source
    except NotSpirvError as problem:
        return [failure(NOT_SPIRV, str(problem))]
    return job.policy.apply(validator.validate(source, job.settings))[0]


def check(paths: StrPath | Iterable[StrPath], *, jobs: int = 1) -> Report:
    """Check files and folders under their configs and baselines, as `spvguard check` does.

    Raises SetupError where the command would stop with a message. With more than one job, the
    calling script needs the `if __name__ == "__main__"` guard that multiprocessing asks for.
    """
    project, given = Project(Overrides()), _texts(paths)
    return Runner(jobs).run(project, discover(project, given), folders_among(given))


def _texts(given: StrPath | Iterable[StrPath]) -> list[str]:
    return [
        os.fspath(each) for each in ([given] if isinstance(given, (str, os.PathLike)) else given)
    ]
