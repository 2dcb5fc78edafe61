"""Finds the entry points of an HLSL or Slang source that none of its compilations names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from spvguard.engine.input_rules import UNCHECKED, UNLISTED_ENTRY_POINT, failure
from spvguard.inputs.compilers.arguments import parse
from spvguard.inputs.compilers.compiler import GLSL, MAIN, Role, SourceEntry
from spvguard.inputs.kind import Unit
from spvguard.inputs.sources.compiler_run import NO_ENTRY_POINT, CompilerRun
from spvguard.inputs.sources.directives import text_of
from spvguard.inputs.sources.entry_points import defines_function, likely_entry_points
from spvguard.inputs.sources.output_checks import entry_point_names
from spvguard.model.diagnostic import Diagnostic

#: DXC compiles any other stage as a library, with all the entry points that the source marks.
_LONE_STAGES: Final = ("vertex", "tessellation", "geometry", "fragment", "compute", "task", "mesh")
#: The function is under an `#if` that the macros rule out.
_IS_ABSENT: Final = f"{NO_ENTRY_POINT}|the entry point '\\w+' is not defined"


class Suspect(NamedTuple):
    """A function that reads like an entry point. It is one if any of these runs compiles."""

    entry: SourceEntry
    trials: list[CompilerRun]
    #: Whether the compiler may have found it by itself, through a mark that a macro hides.
    may_be_marked: bool


def suspects_among(runs: Sequence[CompilerRun]) -> list[Suspect]:
    """`runs` are all those of one file."""
    first = runs[0]
    if first.request.language == GLSL:
        return []
    takes_marked = any(map(_finds_entry_points_itself, runs))
    # Slang also takes [numthreads] for a mark.
    takes_compute = takes_marked and first.program.compiler.name == "slangc"
    listed = {name for run in runs for name in _entry_names(run)}
    if takes_marked and len(runs) == 1:
        # The module tells whether `main` was compiled.
        listed.discard(MAIN)
    return [
        Suspect(entry, [_trial(run, entry) for run in _with_new_macros(runs)], takes_marked)
        for entry in likely_entry_points(first.tree, unmarked_only=takes_marked)
        if entry.name not in listed and not (takes_compute and entry.stage == "compute")
    ]


def with_unlisted(run: CompilerRun, suspects: Sequence[Suspect]) -> Unit:
    """The result of the run, with a warning for each suspect, and its module if it compiles."""
    units = [run.run()]
    if units[0].modules:
        content = units[0].modules[0].content
        units += [_ask(suspect) for suspect in suspects if not _is_in(suspect, content)]
    return Unit(
        [module for unit in units for module in unit.modules],
        [diagnostic for unit in units for diagnostic in unit.diagnostics],
        comments=[comment for unit in units for comment in unit.comments],
    )


def _is_in(suspect: Suspect, module: bytes | str) -> bool:
    """Whether the compiler found it by itself."""
    name = suspect.entry.name.encode()
    return suspect.may_be_marked and isinstance(module, bytes) and name in entry_point_names(module)


def _ask(suspect: Suspect) -> Unit:
    entry, content = suspect.entry, suspect.trials[0].tree.content
    errors: list[Diagnostic] = []
    for trial in suspect.trials:
        unit = trial.run()
        if any(error.rule in UNCHECKED for error in unit.diagnostics):
            return unit
        if unit.modules:
            module = unit.modules[0]._replace(entry=entry, is_unlisted=True)
            message = f"no [[source]] table lists the entry point '{entry.name}'"
            # Many sources may include a header whose entry point only one of them is built for.
            is_own = defines_function(content, entry.name)
            return Unit([module], [_warning(entry, message, content)] if is_own else [])
        if not any(re.search(_IS_ABSENT, error.message) for error in unit.diagnostics):
            errors += unit.diagnostics
    if not errors:
        return Unit()
    # It is no error, since the function may be a helper, or need options that only its build has.
    message = (
        f"'{entry.name}' was not checked: no [[source]] table lists it, and it does not compile "
        f"as a {entry.stage} shader: {errors[0].message}"
    )
    return Unit(diagnostics=[_warning(entry, message, content)])


def _warning(entry: SourceEntry, message: str, content: bytes) -> Diagnostic:
    help = f'add {entry.name} = "{entry.stage}" to `entry-points`, or run `spvguard sync` again'
    warning = failure(UNLISTED_ENTRY_POINT, message)._replace(help=help, cause=entry.name)
    text = text_of(content)
    found = re.search(rf"(?m)^[^/\n]*\b{entry.name}\s*\(", text)
    line = text.count("\n", 0, found.start()) + 1 if found else None
    return warning._replace(line=line, column=1 if line else None)


def _entry_names(run: CompilerRun) -> list[str]:
    options = parse(run.program.compiler, run.request.args)
    in_args = [option.value for option in options if option.role is Role.ENTRY]
    return [*in_args, *(entry.name for entry in run.request.entry_points)] or [MAIN]


def _finds_entry_points_itself(run: CompilerRun) -> bool:
    request, compiler = run.request, run.program.compiler
    if not compiler.reads_stage_attributes:
        return False
    if any("lib_" in word for word in request.args):
        return True
    if not request.entry_points:
        return not request.has_option(*compiler.stage_options)
    return compiler.name == "dxc" and not request.entry_points[0].stage.startswith(_LONE_STAGES)


def _with_new_macros(runs: Sequence[CompilerRun]) -> Iterator[CompilerRun]:
    """Enough of the variants to give each macro each of its values."""
    seen: set[tuple[str, str]] = set()
    for run in runs:
        if run is runs[0] or not seen.issuperset(run.request.defines.items()):
            seen.update(run.request.defines.items())
            yield run


def _trial(run: CompilerRun, entry: SourceEntry) -> CompilerRun:
    options = parse(run.program.compiler, run.request.args)
    kept = [option for option in options if option.role not in (Role.STAGE, Role.ENTRY)]
    args = [word for option in kept for word in option.words]
    return run._replace(
        request=run.request._replace(entry_points=(entry,), args=args),
        variant=" ".join(filter(None, [entry.name, run.variant])),
        fallbacks=(),
    )
