"""The Python API; `spvguard` itself offers these names."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from spvguard.config.overrides import Overrides
from spvguard.config.project import Project
from spvguard.inputs import binary
from spvguard.model.diagnostic import Diagnostic
from spvguard.runs import runner
from spvguard.runs.discovery import discover, folders_among
from spvguard.runs.results import Report
from spvguard.runs.scheduler import Scheduler
from spvguard.validation import memory
from spvguard.validation.module import check_module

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
        target_env,
        profiles=_texts(profiles),
        options=_texts(options),
        isolated=True,
    )
    job = Project(overrides).job("-", Path.cwd() / "-")
    if isinstance(module, str):
        source: bytes | str = module.removeprefix("\ufeff")
    else:
        unit = binary.unit_of(bytes(module))
        if not unit.modules:
            return list(unit.diagnostics)
        source = unit.modules[0].content
    with memory.collector_paused():
        return job.policy.apply(check_module(job.name, source, job.settings))[0]


def check(paths: StrPath | Iterable[StrPath], *, jobs: int = 1) -> Report:
    """Check files and folders under their configs and baselines, as `spvguard check` does.

    Raises SetupError where the command would stop with a message. With more than one job, the
    calling script needs the `if __name__ == "__main__"` guard that multiprocessing asks for.
    """
    project, given = Project(Overrides()), _texts(paths)
    found = discover(project, given)
    report = runner.check(project, found, Scheduler(jobs), folders_among(project, given))
    # Callers keep and pickle reports, which should not drag every read along.
    return report._replace(files=[each._replace(snapshot=None) for each in report.files])


def _texts(given: StrPath | Iterable[StrPath]) -> list[str]:
    return [
        os.fspath(each) for each in ([given] if isinstance(given, (str, os.PathLike)) else given)
    ]
