"""Compiles many sources, or many variants of one, in a single process of glslc.

Starting glslc takes as long as compiling forty small shaders. No other compiler allows this:
glslang and slangc link all their inputs together, and DXC takes one.
"""

from __future__ import annotations

import os
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Final

from spvguard.inputs.compilers import glslc, process
from spvguard.inputs.compilers.process import CompilerFailure, Outcome
from spvguard.inputs.kind import Unit
from spvguard.inputs.sources.compiler_run import CompilerRun
from spvguard.inputs.sources.mirror import Mirror, mirror_of
from spvguard.inputs.sources.rewriting import encoded, insertion

#: Windows allows 32,767 characters, and the options need some.
_LONGEST_INPUTS: Final = 24_000
#: Where a `#define` may not act as -D does: reserved names, and values that open a comment.
_UNUSUAL_MACRO: Final = r"^GL_|^[^=]*__|/\*"


def batch_key(run: CompilerRun) -> Hashable | None:
    """Equal for the runs that one process can make. None if this one needs its own."""
    if run.program.compiler is not glslc.COMPILER:
        return None
    request = run.request
    return (
        (run.program.path, run.programs.search_path(), run.timeout, tuple(run.tree.include_dirs)),
        (request.language, tuple(request.args), request.spirv, request.for_opengl),
        tuple(entry.name for entry in request.entry_points),
        None if _can_define_in_text(run) else tuple(request.defines.items()),
    )


def run_together(runs: Sequence[CompilerRun]) -> list[Unit]:
    """Gives what `run` gives for each. All must have the same `batch_key`."""
    units: list[Unit] = []
    setbacks = 0
    while len(units) < len(runs):
        batch = list(_fitting(runs[len(units) :]))
        # A wrapper may not take several inputs at all.
        finished = _run_batch(batch) if len(batch) > 1 and setbacks < 3 else []
        setbacks = 0 if finished else setbacks + 1
        units += finished
        if len(finished) < len(batch):
            # The process ended at this source, which may or may not be to blame.
            units.append(batch[len(finished)].run())
    return units


def _can_define_in_text(run: CompilerRun) -> bool:
    """A process has one set of macros, so each variant's own go into its copy of the source."""
    request = run.request
    if request.has_option("-std", *(f"-D{name}" for name in request.defines)):
        return False
    if any(re.search(_UNUSUAL_MACRO, f"{name}={value}") for name, value in request.defines.items()):
        return False
    return _with_macros(run, {}) is not None


def _with_macros(run: CompilerRun, macros: Mapping[str, str]) -> tuple[str, str, str] | None:
    text = run.content.decode("utf-8", "surrogateescape")
    lines = "".join(f"#define {name} {value}\n" for name, value in macros.items())
    return None if text.startswith("\ufeff") else insertion(text, run.request.language, lines)


def _fitting(runs: Sequence[CompilerRun]) -> Iterator[CompilerRun]:
    """The first runs, as many as one command line holds."""
    length = 0
    for run in runs:
        yield run
        length += len(str(run.tree.source)) + 80
        if length > _LONGEST_INPUTS:
            return


def _run_batch(runs: Sequence[CompilerRun]) -> list[Unit]:
    """The results of the first runs, up to the one at which the process crashed or timed out."""
    first = runs[0]
    shared = {
        name: value
        for name, value in first.request.defines.items()
        if all(run.request.defines.get(name) == value for run in runs)
    }
    with suppress(OSError), mirror_of([run.tree for run in runs], glslc.COMPILER) as mirror:
        written = [_write(run, number, shared, mirror) for number, run in enumerate(runs)]
        requests = [
            run.request._replace(source=source)
            for run, (source, _) in zip(runs, written, strict=True)
        ]
        options = first.in_mirror(mirror, first.request._replace(defines=shared))
        # No source can print the temporary folder's random name.
        divider = f"{mirror.folder.name}.end"
        command = [first.program.path, *glslc.batch_command(options, requests, divider)]
        try:
            search_path = first.programs.search_path()
            printed = process.run(command, mirror.folder, search_path, first.timeout).printed
        except CompilerFailure as problem:
            printed = problem.printed
        outputs = {name.partition(".")[0]: name for name in os.listdir(mirror.folder)}
        units = []
        for number, said in enumerate(glslc.split_by_input(printed, divider)[: len(runs)]):
            run, output = runs[number], outputs.get(_stem(number))
            outcome = Outcome(int(output is None or bool(glslc.COMPILER.errors_in(said))), said)
            try:
                path = mirror.folder / output if output else None
                units.append(run.result(outcome, path, mirror, inserted=written[number][1]))
            except CompilerFailure:
                units.append(run.run())
        return units
    return []


def _write(
    run: CompilerRun, number: int, shared: Mapping[str, str], mirror: Mirror
) -> tuple[str, bytes]:
    """Returns the argument that names the source's copy, and the lines that were added to it."""
    own = {name: value for name, value in run.request.defines.items() if name not in shared}
    parts = _with_macros(run, own) if own else None
    content, inserted = (
        (encoded("".join(parts)), encoded(parts[1])) if parts else (run.content, b"")
    )
    # glslc names each output after its input, and may take the stage from the suffix.
    return run.write_source(mirror, content, f"{_stem(number)}.{run.tree.source.name}"), inserted


def _stem(number: int) -> str:
    return f"spvguard-{number}"
