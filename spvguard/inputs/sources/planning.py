"""Works out the runs of a compiler that a source needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from spvguard.engine.targets import newest_spirv
from spvguard.inputs.compilers.arguments import passed
from spvguard.inputs.compilers.choice import candidates
from spvguard.inputs.compilers.compiler import (
    GLSL,
    HLSL,
    MAIN,
    SLANG,
    Compiler,
    Request,
    SourceEntry,
)
from spvguard.inputs.compilers.programs import Program, Programs
from spvguard.inputs.kind import InputFile
from spvguard.inputs.sources import names
from spvguard.inputs.sources.compiler_run import CompilerRun
from spvguard.inputs.sources.headers import Headers
from spvguard.inputs.sources.includes import SourceTree, macros_in
from spvguard.inputs.sources.rewriting import (
    Header,
    Rewritten,
    with_includes_allowed,
    with_preamble,
)
from spvguard.inputs.sources.sections import Section, SectionError, sections_of
from spvguard.model.errors import SetupError, naming
from spvguard.model.sources import Compilation
from spvguard.spirv.environment import ENVIRONMENTS, OPENGL
from spvguard.storage.snapshot import Snapshot


class MissingCompilerError(SetupError):
    pass


class UnknownStageError(Exception):
    pass


class _RunState:
    """What all sources of one run share."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.headers = Headers(snapshot)
        self._programs: dict[Path, Programs] = {}

    def programs(self, root: Path) -> Programs:
        if root not in self._programs:
            self._programs[root] = Programs(root)
        return self._programs[root]


class _Input(NamedTuple):
    """What a compiler can read for one compilation."""

    tree: SourceTree
    preamble: Header | None


def compiler_runs(file: InputFile, snapshot: Snapshot) -> list[CompilerRun]:
    """The runs that make the file's compilations. Starts no program.

    Makes all its reads before it raises MissingCompilerError, UnknownStageError or SectionError.
    """
    state = file.shared.get(_RunState) if file.shared else _RunState(snapshot)
    variants = _variants(file.compilations or (Compilation(file.path),))
    inputs = _inputs([variant[0] for variant in variants], file.path, snapshot, state.headers)
    real_root = snapshot.real(file.root)
    programs = state.programs(file.root)
    split = cache(sections_of)
    runs: dict[object, CompilerRun] = {}
    for variant, (tree, preamble) in zip(variants, inputs, strict=True):
        first = variant[0]
        language = language_of(first, tree)
        program = _program_for(variant, language, file, programs)
        stated = ENVIRONMENTS.get(first.target_env or file.settings.target_env)
        request = Request(
            language,
            entry_points=(),
            defines=first.defines,
            args=passed(program.compiler, first.args),
            spirv=stated.spirv if stated else newest_spirv(file.settings),
            for_opengl=stated is not None and stated.family == OPENGL,
            has_linker=bool(first.link),
            wants_depfile=tree.has_computed_includes,
        )
        base = CompilerRun(
            file,
            tree,
            rewritten=None,
            real_root=real_root,
            programs=programs,
            program=program,
            request=request,
            timeout=first.timeout,
            variant=first.name,
            has_variants=False,
            may_raise_target=stated is None,
        )
        if first.sections:
            own = _runs_by_section(base, variant, split(tree, first.sections))
        else:
            own = _runs_by_entry_point(base, variant)
        for run in own:
            # Two builds that differ only in their output are one run.
            runs[run.variant, run.request.entry_points] = _with_preamble(run, preamble)
    has_variants = any(run.variant for run in runs.values())
    is_one_of_several = len({run.request.entry_points for run in runs.values()}) > 1
    return [
        run._replace(has_variants=has_variants, is_one_of_several=is_one_of_several)
        for run in runs.values()
    ]


def _inputs(
    compilations: Sequence[Compilation], source: Path, snapshot: Snapshot, headers: Headers
) -> list[_Input]:
    """One for each compilation. Those that differ only in macros share theirs."""
    macros = [
        macro
        for compilation in compilations
        for macro in macros_in([compilation.defines], compilation.args)
    ]

    @cache
    def gathered(
        folders: tuple[Path, ...], link: tuple[Path, ...], preamble: Path | None
    ) -> _Input:
        tree = SourceTree(snapshot, source, folders, macros, headers)
        if link:
            tree.link(link)
        real = preamble and tree.add_preamble(preamble)
        return _Input(tree, Header(real, tree.files[real]) if real else None)

    return [
        gathered(compilation.include_dirs, compilation.link, compilation.preamble)
        for compilation in compilations
    ]


def _program_for(
    variant: Sequence[Compilation], language: str, file: InputFile, programs: Programs
) -> Program:
    first = variant[0]
    stages = [compilation.stage or names.stage_in(file.path.name) for compilation in variant]
    with naming(f"{first.origin}, for {file.name}"):
        compilers = candidates(first.compiler, language, first.args, stages)
        if first.link and compilers[0].name != "slangc":
            raise SetupError("`link` needs the compiler slangc")
    program = programs.find(compilers)
    if program is None:
        raise MissingCompilerError(f"{file.name}: {programs.why_missing(compilers)}")
    return program


def _with_preamble(run: CompilerRun, preamble: Header | None) -> CompilerRun:
    if preamble is None:
        return run
    source = run.rewritten or Rewritten(run.tree.content)
    rewritten = with_preamble(source, run.tree.source.parent, run.request.language, preamble)
    return run._replace(rewritten=rewritten)


def _variants(compilations: Sequence[Compilation]) -> list[list[Compilation]]:
    """Groups the compilations that differ only in their entry point."""
    groups: dict[str, list[Compilation]] = {}
    for compilation in compilations:
        shared = compilation._replace(stage="", entry="", output=None)
        groups.setdefault(repr(shared), []).append(compilation)
    return list(groups.values())


def language_of(compilation: Compilation, tree: SourceTree) -> str:
    by_suffix = names.LANGUAGES.get(names.suffix_of(tree.source.name))
    if compilation.compiler == "dxc" or "hlsl" in compilation.args:
        return HLSL
    if compilation.compiler == "glslang" and "-D" in compilation.args:
        return HLSL
    if compilation.sections and by_suffix != HLSL:
        # RetroArch's GLSL is named .slang.
        return GLSL
    scanned = tree.directives
    has_version = any(file.has_version for file in scanned)
    if compilation.compiler == "slangc":
        # A header that is shared with GLSL may have `#version` under an `#if`.
        if has_version and (by_suffix == GLSL or scanned[0].has_version):
            return GLSL
        return HLSL if by_suffix == HLSL else SLANG
    if by_suffix == SLANG and compilation.compiler:
        return HLSL
    if by_suffix == GLSL and not has_version and any(file.has_semantics for file in scanned):
        # Some projects name their HLSL by its stage, too.
        return HLSL
    return by_suffix or (GLSL if has_version else HLSL)


def _runs_by_section(
    base: CompilerRun, variant: Sequence[Compilation], sections: Sequence[Section]
) -> Iterator[CompilerRun]:
    """A compilation that states a stage takes that section, and any other takes all."""
    for compilation in variant:
        chosen = [section for section in sections if compilation.stage in ("", section.stage)]
        if not chosen:
            raise SectionError(f"the file has no {compilation.stage} section")
        for section in chosen:
            request = base.request._replace(
                entry_points=(SourceEntry(compilation.entry or MAIN, section.stage),),
                defines={**section.defines, **base.request.defines},
            )
            text = section.text
            yield base._replace(
                request=request,
                rewritten=with_includes_allowed(text) if request.language == GLSL else text,
                variant=" ".join(filter(None, [section.version, base.variant])) or None,
            )


def _runs_by_entry_point(
    base: CompilerRun, variant: Sequence[Compilation]
) -> Iterator[CompilerRun]:
    if not (variant[0].stage or variant[0].entry):
        first, *fallbacks = _entry_points_to_try(base.tree, base.program.compiler, base.request)
        request = base.request._replace(entry_points=first)
        yield base._replace(request=request, fallbacks=tuple(fallbacks))
        return
    declared = tuple(dict.fromkeys(map(_declared_entry, variant)))
    outputs = {compilation.output for compilation in variant}
    is_one_module = base.program.compiler.joins_entry_points and len(outputs) == 1
    for entry_points in [declared] if is_one_module else [(entry,) for entry in declared]:
        yield base._replace(request=base.request._replace(entry_points=entry_points))


def _entry_points_to_try(
    tree: SourceTree, compiler: Compiler, request: Request
) -> list[tuple[SourceEntry, ...]]:
    """The likeliest first. With `()`, the compiler finds the entry points by itself.

    The text only sets the order, since an attribute or a pragma may be under an inactive `#if`.
    """
    if request.has_option(*compiler.stage_options):
        return [()]
    scanned = tree.directives
    pragmas = {word for file in scanned for word in file.stage_pragmas}
    stage = names.stage_in(tree.source.name)
    if stage is None and len(pragmas) == 1 and compiler.name != "glslc":
        stage = names.stage_called(min(pragmas))
    by_name: list[tuple[SourceEntry, ...]] = [(SourceEntry(MAIN, stage),)] if stage else []
    is_marked = compiler.reads_stage_attributes and any(file.marks_entry_points for file in scanned)
    if compiler.name == "slangc":
        # It takes [numthreads] for a mark too. The last try tells whether the source is a library.
        return [(), *by_name, ()] if is_marked and by_name else [*by_name, ()]
    if is_marked or (pragmas and compiler.name == "glslc"):
        return [(), *by_name]
    if not by_name:
        raise UnknownStageError
    return by_name


def _declared_entry(compilation: Compilation) -> SourceEntry:
    stage = compilation.stage or names.stage_in(compilation.source.name)
    if stage is None:
        raise UnknownStageError
    return SourceEntry(compilation.entry or MAIN, stage)
