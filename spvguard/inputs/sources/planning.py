"""Works out the runs of a compiler that a source needs."""

from __future__ import annotations

from collections.abc import Sequence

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
from spvguard.inputs.compilers.programs import Programs
from spvguard.inputs.kind import InputFile
from spvguard.inputs.sources import names
from spvguard.inputs.sources.compiler_run import CompilerRun
from spvguard.inputs.sources.directives import scan
from spvguard.inputs.sources.includes import SourceTree, macros_in
from spvguard.model.errors import SetupError, naming
from spvguard.model.sources import Compilation
from spvguard.spirv.environment import ENVIRONMENTS, OPENGL
from spvguard.storage.snapshot import Snapshot


class MissingCompilerError(SetupError):
    pass


class UnknownStageError(Exception):
    pass


def compiler_runs(file: InputFile, snapshot: Snapshot) -> list[CompilerRun]:
    """The runs that make the file's compilations. Starts no program.

    Makes all its reads before it raises MissingCompilerError or UnknownStageError.
    """
    compilations = file.compilations or (Compilation(file.path),)
    macros = [
        macro
        for compilation in compilations
        for macro in macros_in([compilation.defines], compilation.args)
    ]
    trees = {
        folders: SourceTree(snapshot, file.path, folders, macros)
        for folders in dict.fromkeys(compilation.include_dirs for compilation in compilations)
    }
    real_root = snapshot.real(file.root)
    programs = Programs(file.root)
    has_variants = any(compilation.name for compilation in compilations)
    runs: dict[object, CompilerRun] = {}
    for variant in _variants(compilations):
        first = variant[0]
        tree = trees[first.include_dirs]
        if first.link:
            tree = SourceTree(snapshot, file.path, first.include_dirs, macros)
            tree.link(first.link)
        language = language_of(first, tree)
        stages = [compilation.stage or names.stage_in(file.path.name) for compilation in variant]
        with naming(f"{first.origin}, for {file.name}"):
            compilers = candidates(first.compiler, language, first.args, stages)
            if first.link and compilers[0].name != "slangc":
                raise SetupError("`link` needs the compiler slangc")
        program = programs.find(compilers)
        if program is None:
            raise MissingCompilerError(f"{file.name}: {programs.why_missing(compilers)}")
        stated = ENVIRONMENTS.get(first.target_env or file.settings.target_env)
        request = Request(
            language,
            entry_points=(),
            defines=first.defines,
            args=passed(program.compiler, first.args),
            spirv=stated.spirv if stated else newest_spirv(file.settings),
            for_opengl=stated is not None and stated.family == OPENGL,
            has_linker=bool(first.link),
        )
        for entry_points in _entry_points_by_run(variant, tree, program.compiler, request):
            # Two builds that differ only in their output are one run.
            runs[first.name, entry_points] = CompilerRun(
                file,
                tree,
                real_root,
                programs,
                program,
                request._replace(entry_points=entry_points),
                first.timeout,
                variant=first.name,
                has_variants=has_variants,
                is_one_of_several=False,
                may_raise_target=stated is None,
            )
    is_one_of_several = len({run.request.entry_points for run in runs.values()}) > 1
    return [run._replace(is_one_of_several=is_one_of_several) for run in runs.values()]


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
    scanned = [scan(each) for each in tree.files.values()]
    has_version = any(each.has_version for each in scanned)
    if compilation.compiler == "slangc":
        if has_version:
            return GLSL
        return HLSL if by_suffix == HLSL else SLANG
    if by_suffix == SLANG and compilation.compiler:
        return HLSL
    if by_suffix == GLSL and not has_version and any(each.has_semantics for each in scanned):
        # Some projects name their HLSL by its stage, too.
        return HLSL
    return by_suffix or (GLSL if has_version else HLSL)


def _entry_points_by_run(
    variant: Sequence[Compilation], tree: SourceTree, compiler: Compiler, request: Request
) -> list[tuple[SourceEntry, ...]]:
    """The entry points to pass in each run. With none, the compiler finds them by itself."""
    name = tree.source.name
    if variant[0].stage or variant[0].entry:
        declared = tuple(dict.fromkeys(map(_declared_entry, variant)))
        is_one_module = compiler.joins_entry_points and len({c.output for c in variant}) == 1
        return [declared] if is_one_module else [(entry,) for entry in declared]
    if request.has_option(*compiler.stage_options):
        return [()]
    scanned = [scan(each) for each in tree.files.values()]
    if compiler.reads_stage_attributes and any(each.marks_entry_points for each in scanned):
        return [()]
    pragmas = {word for each in scanned for word in each.stage_pragmas}
    if pragmas and compiler.name == "glslc":
        return [()]
    stage = names.stage_in(name)
    if stage is None and len(pragmas) == 1:
        stage = names.stage_called(pragmas.pop())
    if stage is not None:
        return [(SourceEntry(MAIN, stage),)]
    if compiler.name == "slangc":
        # Slang takes a function with [numthreads] for an entry point.
        return [()]
    raise UnknownStageError


def _declared_entry(compilation: Compilation) -> SourceEntry:
    stage = compilation.stage or names.stage_in(compilation.source.name)
    if stage is None:
        raise UnknownStageError
    return SourceEntry(compilation.entry or MAIN, stage)
