"""Works out the runs of a compiler that a source needs."""

from __future__ import annotations

from collections.abc import Mapping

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
from spvguard.inputs.sources.compilation import Compilation
from spvguard.inputs.sources.directives import scan
from spvguard.inputs.sources.includes import SourceTree, macros_in
from spvguard.model.errors import SetupError, naming
from spvguard.model.sources import SourceOptions
from spvguard.spirv.environment import OPENGL
from spvguard.storage.snapshot import Snapshot


class MissingCompilerError(SetupError):
    pass


class UnknownStageError(Exception):
    pass


def compilations(file: InputFile, snapshot: Snapshot) -> list[Compilation]:
    """A run for each variant and, with most compilers, each entry point. Starts no program.

    Makes all its reads before it raises MissingCompilerError or UnknownStageError.
    """
    options = file.source or SourceOptions()
    macros = macros_in([options.defines, *options.variants], options.args)
    tree = SourceTree(snapshot, file.path, options.include_dirs, macros)
    real_root = snapshot.real(file.root)
    language = language_of(options, tree)
    programs = Programs(file.root)
    stages = options.entry_points.values() or [names.stage_in(file.path.name)]
    with naming(f"{options.origin}, for {file.name}"):
        compilers = candidates(options.compiler, language, options.args, stages)
    program = programs.find(compilers)
    if program is None:
        raise MissingCompilerError(f"{file.name}: {programs.why_missing(compilers)}")
    request = Request(
        language,
        entry_points=(),
        defines={},
        args=passed(program.compiler, options.args),
        spirv=newest_spirv(file.settings),
        for_opengl=file.settings.target_env.startswith(OPENGL),
    )
    runs = _entry_points_by_run(file.path.name, options, tree, program.compiler, request)
    return [
        Compilation(
            file,
            tree,
            real_root,
            programs,
            program,
            request._replace(entry_points=entry_points, defines={**options.defines, **variant}),
            options.timeout,
            variant=_label(variant),
            has_variants=bool(options.variants),
            is_one_of_several=len(runs) > 1,
        )
        for variant in options.variants or [{}]
        for entry_points in runs
    ]


def _label(variant: Mapping[str, str]) -> str | None:
    """The variant's name. Its macros are sorted, since stages are linked by this name."""
    return " ".join(f"{name}={value}" for name, value in sorted(variant.items())) or None


def language_of(options: SourceOptions, tree: SourceTree) -> str:
    by_suffix = names.LANGUAGES.get(names.suffix_of(tree.source.name))
    if options.compiler == "dxc" or "hlsl" in options.args:
        return HLSL
    if options.compiler == "glslang" and "-D" in options.args:
        return HLSL
    scanned = [scan(each) for each in tree.files.values()]
    has_version = any(each.has_version for each in scanned)
    if options.compiler == "slangc":
        if has_version:
            return GLSL
        return HLSL if by_suffix == HLSL else SLANG
    if by_suffix == SLANG and options.compiler:
        return HLSL
    if by_suffix == GLSL and not has_version and any(each.has_semantics for each in scanned):
        # Some projects name their HLSL by its stage, too.
        return HLSL
    return by_suffix or (GLSL if has_version else HLSL)


def _entry_points_by_run(
    name: str, options: SourceOptions, tree: SourceTree, compiler: Compiler, request: Request
) -> list[tuple[SourceEntry, ...]]:
    """The entry points to pass in each run. With none, the compiler finds them by itself."""
    if declared := tuple(SourceEntry(*each) for each in options.entry_points.items()):
        return [declared] if compiler.joins_entry_points else [(each,) for each in declared]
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
