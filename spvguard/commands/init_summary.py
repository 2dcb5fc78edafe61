"""Says what `init` has found, and what it has left out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Final

from spvguard.config.config_file import CONFIG_NAME, SOURCES_NAME
from spvguard.engine.input_rules import NEWER_SPIRV
from spvguard.report.coverage import gap_lines, some_of
from spvguard.report.requirements import reason_text
from spvguard.report.sync import command_text
from spvguard.report.text import counted
from spvguard.runs.coverage.gaps import Gaps
from spvguard.storage import paths
from spvguard.workflows.init.first_config import FirstConfig
from spvguard.workflows.init.omissions import Omission

_MOST_NAMES: Final = 3
_MOST_CAUSES: Final = 10
_MOST_REMARKS: Final = 5
_AGAIN: Final = "delete the config and run `spvguard init` again"
#: The reason for each omission, and what the user can do about it.
_EXPLANATIONS: Final = {
    Omission.HEADER: ("that other sources include", ""),
    Omission.NO_ENTRY_POINT: ("without an entry point", ""),
    Omission.VENDORED: ("of third parties", ""),
    Omission.NO_COMPILER: (
        "for lack of a compiler",
        f"Install the Vulkan SDK or put the compiler on PATH, then {_AGAIN}.",
    ),
    Omission.UNCHECKED: (
        "that could not be checked here",
        "Once they can be, delete their lines from `exclude`.",
    ),
    Omission.MISSING_INCLUDE: (
        "for lack of a header",
        f"If it lies outside the project, {_AGAIN} with `-I FOLDER`.",
    ),
    Omission.FAILS: (
        "that failed to compile",
        "Correct them or declare their `defines`, then delete their lines from `exclude`.",
    ),
}


def summary_lines(config: FirstConfig, gaps: Gaps) -> Iterator[str]:
    written = paths.display(config.top / CONFIG_NAME)
    if config.jobs:
        yield f"Wrote {written} for {counted(len(config.jobs), 'file')}."
    else:
        yield "There is nothing to guard: no SPIR-V module, and no shader source that compiles."
        yield f"Wrote {written}, but until it selects a file, a hook would pass every commit."
    yield from _origins(config)
    yield from _pipelines(config)
    yield from _omissions(config)
    yield from gap_lines(gaps, _MOST_REMARKS)
    yield from _warnings(config)


def _origins(config: FirstConfig) -> Iterator[str]:
    inputs, reading = config.build
    if config.declared:
        count = counted(sum(len(job.compilations) for job in config.declared), "compilation")
        totals = f"{count} of {counted(len(config.declared), 'source')}"
        if inputs:
            yield f"Wrote {paths.display(config.top / SOURCES_NAME)}: {totals}."
            names = command_text(map(paths.display, inputs))
            yield f"  When the build changes, run `spvguard sync {names}`."
        else:
            yield f"The [[source]] tables that were there declare {totals}."
    if steps := reading.left_out:
        yield f"Left out {counted(len(steps), 'build step')}:"
        origins: dict[str, list[str]] = {}
        for step in steps:
            origins.setdefault(step.reason, []).append(step.origin)
        yield from _by_cause(origins, _MOST_REMARKS)
    for compiler, sources in Counter(table.compiler for table in config.guessed.values()).items():
        yield f"{compiler} compiles {counted(sources, 'source')}, with guessed options."


def _pipelines(config: FirstConfig) -> Iterator[str]:
    if config.linked:
        yield f"Linked {counted(len(config.linked), 'pipeline')} by name or file."
    if config.misfits:
        yield f"Found {counted(len(config.misfits), 'pipeline')} that did not link:"
        stages: dict[str, list[str]] = {}
        for pairing, errors in config.misfits.items():
            fault = errors[0].message if errors else "its entry points make no single pipeline"
            stages.setdefault(fault, []).append(paths.display(config.top / pairing.files[-1]))
        yield from _by_cause(stages, _MOST_REMARKS)
        yield "  `check` will not report these. They are faults if the stages run together."


def _omissions(config: FirstConfig) -> Iterator[str]:
    for why, (reason, advice) in _EXPLANATIONS.items():
        files: dict[str, list[str]] = {}
        for path, left_out in sorted(config.left_out.items()):
            if left_out.why is why:
                files.setdefault(left_out.details, []).append(paths.display(path))
        if not files:
            continue
        head = f"Left out {counted(sum(map(len, files.values())), 'file')} {reason}:"
        if advice:
            yield from (head, *_by_cause(files, _MOST_CAUSES), f"  {advice}")
        else:
            yield f"{head} {some_of(files[''], _MOST_NAMES)}"


def _warnings(config: FirstConfig) -> Iterator[str]:
    """These come last, where they are read."""
    doubtful = [
        paths.display(path)
        for path, left_out in sorted(config.excluded.items())
        if left_out.may_be_broken or left_out.why is Omission.NO_ENTRY_POINT
    ]
    if doubtful:
        yield (
            f"Warning: `exclude` hides {counted(len(doubtful), 'source')} that may be broken, and "
            f"that neither `check` nor the hook will report: {some_of(doubtful, _MOST_NAMES)}"
        )
    if config.broken:
        yield f"The build's own command fails for {counted(len(config.broken), 'source')}:"
        files: dict[str, list[str]] = {}
        for path, error in config.broken.items():
            files.setdefault(error, []).append(paths.display(path))
        yield from _by_cause(files, _MOST_REMARKS)
    if newer := [reason for reason in config.invalid if reason.rule == NEWER_SPIRV.id]:
        count = counted(len(newer), "file")
        yield f"The needs of {count} are not all known, such as {reason_text(newer[0])}"
    if invalid := [reason for reason in config.invalid if reason.rule != NEWER_SPIRV.id]:
        count = counted(len(invalid), "file")
        yield f"No device would accept {count}, such as {reason_text(invalid[0])}"
    if config.broken or config.invalid:
        yield "`spvguard check` lists the errors, and `spvguard baseline` accepts them for now."


def _by_cause(names: Mapping[str, list[str]], most: int) -> Iterator[str]:
    for cause in sorted(names, key=lambda cause: -len(names[cause]))[:most]:
        yield f"  {some_of(names[cause], 1)}: {cause}"
    if len(names) > most:
        yield f"  and others, for {counted(len(names) - most, 'more cause')}"
