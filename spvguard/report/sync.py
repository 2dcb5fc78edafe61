"""What `sync` says about a build, and about the tables that it writes."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from spvguard.model.sources import Compilation, relative
from spvguard.report.text import counted
from spvguard.storage import paths
from spvguard.validation.locator import shortened
from spvguard.workflows.init.glob_cover import file_glob
from spvguard.workflows.sync.configurations import build_types
from spvguard.workflows.sync.exclusions import Readmission
from spvguard.workflows.sync.sources_file import Shortfall, SourcesUpdate
from spvguard.workflows.sync.tables import toml_line
from spvguard.workflows.sync.translation import Reading


def command_text(words: Iterable[str], for_windows: bool = os.name == "nt") -> str:
    """As the user would type it."""
    if not for_windows:
        return shlex.join(words)
    # These end an argument in cmd.exe or PowerShell, and list2cmdline quotes only for blanks.
    return " ".join(
        f'"{word}"'
        if re.fullmatch(r"[^\s\"]*[&|<>^();,'{}][^\s\"]*(?<!\\)", word)
        else subprocess.list2cmdline([word])
        for word in words
    )


def left_out_lines(reading: Reading) -> list[str]:
    lines = [f"Left out {counted(len(reading.left_out), 'step')}:"] if reading.left_out else []
    for origin, command, reason in reading.left_out:
        lines.append(f"  {origin}: {reason}")
        lines += [f"      {shortened(command)}"] if command else []
    if reading.optimized:
        lines.append(
            f"The build runs spirv-opt in {counted(reading.optimized, 'step')}. "
            "Each source is checked as its compiler leaves it."
        )
    return lines


def kept_lines(update: SourcesUpdate) -> list[str]:
    lines = []
    if kept := update.kept_for_compiler:
        compilers = " and ".join(sorted({compilation.compiler for compilation in kept}))
        lines.append(
            f"Kept {counted(len(kept), 'compilation')} by {compilers}, which this machine lacks."
        )
    if kept := update.kept_as_built:
        lines.append(f"Kept {counted(len(kept), 'compilation')} that this build did not repeat.")
    if kept := update.kept_for_others:
        names = " and ".join(sorted({name for other in kept for name in other.configurations}))
        lines.append(f"Kept {counted(len(kept), 'compilation')} of the configuration {names}.")
    return lines


def drift_lines(update: SourcesUpdate, top: Path) -> list[str]:
    changes = [("-", c) for c in update.removed] + [("+", c) for c in update.added]
    changes.sort(key=lambda change: change[1].source)
    lines = [f"{sign} {_described(compilation, top)}" for sign, compilation in changes]
    return lines + [f"- {glob}: matches no source" for glob in update.stale_globs]


def build_type_lines(update: SourcesUpdate, reading: Reading) -> list[str]:
    """Nothing tells a change in the build from a difference between two of its folders."""
    is_unmarked = any(not compilation.configurations for compilation in update.removed)
    if is_unmarked and len(build_types(reading.compilations)) == 1:
        return ["If another build type still has the `-` lines, give `sync` both folders once."]
    return []


def readmission_lines(readmissions: Sequence[Readmission], only_checks: bool) -> list[str]:
    verb = "is still in" if only_checks else "was taken out of"
    return [
        f"{paths.display(source)} {verb} `exclude` in {paths.display(config)}, "
        "where `init` put it for lack of its command."
        for config, _, sources in readmissions
        for source in sources
    ]


def shortfall_lines(shortfall: Shortfall, top: Path) -> list[str]:
    overruled, unguarded, has_config = shortfall
    lines = []
    if overruled:
        lines.append(f"The config overrules the build for {counted(len(overruled), 'source')}:")
        lines += [f"  {paths.display(source)}: {cause}" for source, cause in overruled.items()]
    head = f"No table covers {counted(len(unguarded), 'further source')}."
    if unguarded and has_config:
        globs = [file_glob(PurePosixPath(relative(source, top))) for source in unguarded]
        lines.append(
            f"{head} `spvguard check` fails until the config has each in `exclude`, or this table:"
        )
        lines += ["", "[[source]]", *toml_line("files", globs).splitlines(), "fallback = true"]
    elif unguarded:
        command = command_text(["spvguard", "init", *[paths.display(top)] * (top != paths.base())])
        lines.append(f"{head} Run `{command}` next, which guesses a table for each:")
        lines += [f"  {paths.display(source)}" for source in unguarded]
    return lines


def totals(update: SourcesUpdate) -> str:
    sources = {compilation.source for compilation in update.compilations}
    count = counted(len(update.compilations), "compilation")
    return f"{count} of {counted(len(sources), 'source')}"


def _described(compilation: Compilation, top: Path) -> str:
    words = [
        *(compilation.compiler, compilation.target_env, compilation.stage, compilation.entry),
        *compilation.args,
        *(f"-I{relative(folder, top)}" for folder in compilation.include_dirs),
        *(f"-D{name}={value}".removesuffix("=") for name, value in compilation.defines.items()),
        *(["-o", relative(compilation.output, top)] if compilation.output else []),
    ]
    return f"{relative(compilation.source, top)}: {shlex.join(filter(None, words))}"
