"""The Python API. Users import these functions from `spvguard`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from spvguard.api_arguments import (
    ModuleArgument,
    ProfileArgument,
    StrPath,
    ValuesArgument,
    content_of,
    profiles_of,
    rule_names,
    specialization_of,
    texts,
)
from spvguard.config.overrides import Overrides
from spvguard.config.project import Project
from spvguard.inputs.broken_files import explained
from spvguard.inputs.ignore_comments import embedded_comments
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.errors import SetupError
from spvguard.model.reflection import Inspection
from spvguard.model.settings import Settings
from spvguard.runs import runner
from spvguard.runs.discovery import discover, folders_among
from spvguard.runs.module_task import check_content
from spvguard.runs.muting import Muting
from spvguard.runs.results import Report
from spvguard.runs.work.scheduler import Scheduler
from spvguard.storage.paths import based_at
from spvguard.validation import memory


def validate(
    module: ModuleArgument,
    *,
    target_env: str = "auto",
    profiles: Iterable[ProfileArgument] = (),
    options: Iterable[str] = (),
    specialization: ValuesArgument | None = None,
    ignore: Iterable[str | int] = (),
) -> list[Diagnostic]:
    """Check a binary or assembly text, without any config.

    `profiles` are built-in names, Vulkan Profiles JSON files or dicts with the keys of
    [profile.NAME]; `options` are spirv-val's. With `specialization`, the module is judged with
    those values alone. Raises SetupError for an unknown name or a value that does not fit.
    """
    if not isinstance(target_env, str):
        raise TypeError(f"target_env must be a name such as 'vulkan1.3', not {target_env!r}")
    content = content_of(module)
    values = specialization_of(specialization)
    names, tables = profiles_of(profiles)
    overrides = Overrides(
        target_env,
        profiles=names,
        options=texts(options, "options"),
        ignore=rule_names(ignore),
        isolated=True,
    )
    with based_at(here := Path.cwd()):
        project = Project(overrides)
        project.flags.origin = "spvguard.validate"
        if tables:
            from spvguard.config.profiles import PROFILE

            project.flags.set(PROFILE, tables)
        job = project.job("-", here / "-")
    if isinstance(content, list):
        return content
    settings = job.settings
    if values:
        settings = settings._replace(specializations=(values,))
    with memory.collector_paused():
        found = check_content("the module", content, settings)
    if found:
        found, _ = Muting().apply(job, embedded_comments(content), found)
    return job.policy.apply(found)[0]


def inspect(module: ModuleArgument, *, specialization: ValuesArgument | None = None) -> Inspection:
    """What a binary or assembly text is to the application, as `spvguard inspect` shows it.

    Raises SetupError if it cannot be read, and for an unknown name or a value that does not fit.
    """
    from spvguard.reflection.inspector import inspect_module
    from spvguard.reflection.phrases import problem_text

    content = content_of(module)
    values = specialization_of(specialization)
    if isinstance(content, list):
        raise SetupError(problem_text(content[0]))
    with memory.collector_paused():
        found = inspect_module("the module", content, Settings(), values)
    if isinstance(found, Diagnostic):
        raise SetupError(problem_text(explained(found, content)))
    return found


def check(paths: StrPath | Iterable[StrPath], *, jobs: int = 1) -> Report:
    """Check files and folders under their configs and baselines, as `spvguard check` does.

    Raises SetupError where the command would stop with a message. With more than one job, the
    calling script needs the `if __name__ == "__main__"` guard that multiprocessing asks for.
    """
    with based_at(Path.cwd()):
        project, given = Project(Overrides()), texts(paths, "paths")
        found = discover(project, given, for_verdict=True)
        report = runner.check(project, found, Scheduler(jobs), folders_among(project, given))
    # Callers keep and pickle reports, so leave out the snapshot and its record of every read.
    return report._replace(files=[file._replace(snapshot=None) for file in report.files])
