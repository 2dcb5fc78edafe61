"""The kind of input that a compiler turns into modules."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from spvguard.engine.input_rules import COMPILE_ERROR, failure
from spvguard.inputs.embedded import embedded_file
from spvguard.inputs.kind import LARGEST_FILE, InputFile, Unit
from spvguard.inputs.loading import Batchable, SlowPart
from spvguard.inputs.sources import names
from spvguard.inputs.sources.batches import batch_key, run_together
from spvguard.inputs.sources.compiler_run import CompilerRun
from spvguard.inputs.sources.directives import scan
from spvguard.inputs.sources.includes import LARGEST_SOURCE
from spvguard.inputs.sources.planning import MissingCompilerError, UnknownStageError, compiler_runs
from spvguard.inputs.sources.sections import SectionError
from spvguard.inputs.sources.unlisted import suspects_among, with_unlisted
from spvguard.spirv.header import has_magic
from spvguard.storage.snapshot import Snapshot

STARTS_PROGRAMS = True


def recognises(file: InputFile) -> bool:
    return names.is_source(file.path.name, has_table=bool(file.compilations))


def may_read(other: Path) -> bool:
    """`#include` takes a file of any name."""
    return True


def load(file: InputFile, snapshot: Snapshot) -> Sequence[Unit | SlowPart]:
    if _holds_modules(file, snapshot):
        return embedded_file.load(file, snapshot)
    if file.compilations and _is_part_of_module(file, snapshot):
        return [Unit()]
    try:
        return _parts(file, compiler_runs(file, snapshot))
    except MissingCompilerError as problem:
        # A commit that touches no shader loads the sources too, and needs no compiler.
        return [SlowPart([b"no compiler"], partial(_raise, problem))]
    except SectionError as problem:
        error = failure(COMPILE_ERROR, str(problem))
        return [Unit(diagnostics=[error._replace(line=problem.line, column=problem.line and 1)])]
    except UnknownStageError:
        unknown = failure(COMPILE_ERROR, "cannot determine the shader stage")
        help = (
            "put the stage in its name, as in lit.frag.glsl, or in the `entry-points` of its "
            "[[source]] table; leave a header out of `files`"
        )
        return [Unit(diagnostics=[unknown._replace(help=help)])]


def _parts(file: InputFile, runs: Sequence[CompilerRun]) -> list[SlowPart]:
    parts = list(map(_part, runs))
    checks_unlisted = any(compilation.checks_unlisted for compilation in file.compilations)
    if checks_unlisted and (suspects := suspects_among(runs)):
        trials = [trial for suspect in suspects for trial in suspect.trials]
        identity = [piece for run in (runs[0], *trials) for piece in run.identity()]
        run = partial(with_unlisted, runs[0], suspects)
        parts[0] = parts[0]._replace(identity=identity, run=run, batchable=None)
    return parts


def _part(run: CompilerRun) -> SlowPart:
    key, program = batch_key(run), run.program
    return SlowPart(
        run.identity(),
        run.run,
        batchable=None if key is None else Batchable(key, run, run_together),
        ask_version=partial(run.programs.version_of, program, run.timeout)
        if program.is_shim
        else None,
    )


def _holds_modules(file: InputFile, snapshot: Snapshot) -> bool:
    """Some projects name a compiled shader, or its assembly, like its source."""
    content = snapshot.read(file.path, LARGEST_FILE)
    if file.compilations:
        return has_magic(content)
    part = embedded_file.part_of(content)
    return bool((part.run() if isinstance(part, SlowPart) else part).modules)


def _is_part_of_module(file: InputFile, snapshot: Snapshot) -> bool:
    """A file that is part of a Slang module is checked with the sources that import the module."""
    is_slang = names.suffix_of(file.path.name) == "slang"
    return is_slang and scan(snapshot.read(file.path, LARGEST_SOURCE)).is_part_of_module


def _raise(problem: MissingCompilerError) -> Unit:
    raise problem
