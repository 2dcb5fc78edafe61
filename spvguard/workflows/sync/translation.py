"""Sorts the steps of a build into compilations and steps that are left out."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.inputs.sources import names
from spvguard.inputs.sources.includes import SourceTree, macros_in
from spvguard.model.sources import Compilation
from spvguard.storage import paths
from spvguard.storage.snapshot import ReadError
from spvguard.workflows.sync.command_line import Call, NotUnderstood, calls_in
from spvguard.workflows.sync.configurations import SCRIPTS, in_configuration
from spvguard.workflows.sync.project_files import ProjectFiles
from spvguard.workflows.sync.script_files import ScriptFiles
from spvguard.workflows.sync.steps import (
    SHADER_TOOL,
    LeftOutStep,
    Step,
    compiler_named,
    program_name,
    readable,
)

#: These may name a compiler or a shader, and compile none.
_BYSTANDERS: Final = (
    r"(.*-)?(cc|c\+\+|gcc|g\+\+|clang(\+\+)?|cl|ld|link|lib|ar|ranlib|strip)(-[\d.]+)?"
    r"|printf|echo|title|where|which|hash|type|cat|head|wc|stat|test|diff|cmp|fc|git|spvguard"
    r"|cp|mv|rm|ln|mkdir|rmdir|touch|chmod|install|copy|xcopy|robocopy|move|ren|del|md|dir|ls"
    r"|basename|dirname|realpath|sed|cut|tr|awk|grep|(md5|sha\d+)sum|clang-format|apt(-get)?|brew"
)
_COPIERS: Final = ("cp", "mv", "copy", "xcopy", "move", "copy_if_different")


class Reading(NamedTuple):
    """What a build says about its shaders."""

    compilations: list[Compilation]
    left_out: list[LeftOutStep]
    #: How many modules spirv-opt changes after the compiler has written them.
    optimized: int = 0


def translate(
    steps: Iterable[Step], files: ScriptFiles, project: ProjectFiles, generated: Collection[Path]
) -> Reading:
    calls: list[tuple[Step, Call]] = []
    left_out: list[LeftOutStep] = []
    copies: dict[Path, Path] = {}
    optimized = 0
    for step in dict.fromkeys(steps):
        compiler = compiler_named(step.words[0])
        try:
            if step.problem:
                raise NotUnderstood(step.problem)
            if compiler:
                calls += [(step, call) for call in calls_in(step, compiler, files)]
            elif program_name(step.words[0]) == "spirv-opt":
                optimized += any(word.startswith("-o") for word in step.words)
            else:
                _refuse_if_it_may_compile(step)
                copies.update(_copies(step, files))
        except NotUnderstood as problem:
            left_out.append(_left_out(step, str(problem)))
    portable = _Portability(project, generated, copies, [call.compilation for _, call in calls])
    compilations = []
    for step, call in calls:
        try:
            if not portable.is_empty_glob(call.compilation.source):
                compilations.append(portable.compilation(call))
        except NotUnderstood as problem:
            left_out.append(_left_out(step, str(problem)))
    return Reading(
        in_configuration(compilations, SCRIPTS), list(dict.fromkeys(left_out)), optimized
    )


def _left_out(step: Step, reason: str) -> LeftOutStep:
    program = step.words[0] if step.problem else re.split(r"[/\\]", step.words[0])[-1]
    return LeftOutStep(step.origin, readable(" ".join([program, *step.words[1:]])), reason)


def _refuse_if_it_may_compile(step: Step) -> None:
    name = program_name(step.words[0])
    if re.fullmatch(_BYSTANDERS, name) or (name == "cmake" and "-E" in step.words):
        return
    values = [word.rpartition("=")[2] for word in step.words[1:]]
    is_tool = re.search(SHADER_TOOL, " ".join(map(program_name, step.words)))
    if (
        step.reads_sources
        or is_tool
        or any(
            compiler_named(value) or names.suffix_of(value) in names.LANGUAGES for value in values
        )
    ):
        raise NotUnderstood(
            "another program handles the shaders; `spvguard sync -- COMMAND` records the "
            "compilers that it starts"
        )


def _copies(step: Step, files: ScriptFiles) -> dict[Path, Path]:
    """Where a step copies a module to, as a build does that commits its binaries."""
    words = step.words[2:] if step.words[1:2] == ("-E",) else step.words
    operands = [word for word in words[1:] if not re.fullmatch(r"-.*|/\w", word)]
    if not (words and program_name(words[0]) in _COPIERS and len(operands) == 2):
        return {}
    module, copy = (files.locate(step.folder, word) for word in operands)
    if module is None or copy is None:
        return {}
    return {module: copy / module.name if files.snapshot.is_folder(copy) else copy}


class _Portability:
    """Takes out of a compilation what holds only on this machine."""

    def __init__(
        self,
        project: ProjectFiles,
        generated: Collection[Path],
        copies: dict[Path, Path],
        compilations: Sequence[Compilation],
    ) -> None:
        self._project = project
        self._snapshot = project.snapshot
        self._generated = generated
        self._copies = copies
        named = {path for c in compilations for path in (c.source, c.output, *c.include_dirs)}
        self._ignored = project.ignored({*filter(None, named), *copies.values()})

    def is_empty_glob(self, source: Path) -> bool:
        return bool(re.search("[*?]", source.name)) and not self._snapshot.exists(source)

    def compilation(self, call: Call) -> Compilation:
        """Raises NotUnderstood."""
        compilation = call.compilation._replace(source=self._without_links(call.compilation.source))
        self._check_source(compilation.source)
        for text in (*compilation.defines.values(), *compilation.args):
            if self._project.bounds.as_posix() + "/" in text.replace("\\", "/"):
                raise NotUnderstood("a macro holds a path of this machine")
            if not text.isprintable():
                raise NotUnderstood("a macro holds a character that is not UTF-8 text")
        folders = tuple(filter(self._is_shared, compilation.include_dirs))
        if call.has_unknown_folder or folders != compilation.include_dirs or self._generated:
            self._check_includes(call, folders)
        outputs = [compilation.output, self._copies.get(compilation.output or Path())]
        output = next(filter(self._is_shared, filter(None, outputs)), None)
        return compilation._replace(include_dirs=folders, output=output)

    def _without_links(self, source: Path) -> Path:
        """A check of the project does not enter a link to a folder."""
        below = self._snapshot.way_down(self._project.bounds, source.parent)
        return source if below is None else self._project.bounds / below / source.name

    def _is_shared(self, path: Path) -> bool:
        is_inside = path.is_relative_to(self._project.bounds) and str(path).isprintable()
        return is_inside and path not in self._ignored and not self._project.is_built(path)

    def _check_source(self, source: Path) -> None:
        name = paths.display(source)
        if source in self._generated or self._project.is_built(source):
            raise NotUnderstood(f"its source {name} is generated")
        if not self._snapshot.is_file(source):
            raise NotUnderstood(f"its source {name} does not exist")
        if not source.is_relative_to(self._project.top):
            raise NotUnderstood(f"its source {name} is outside {paths.display(self._project.top)}/")
        if source in self._ignored:
            raise NotUnderstood(f"git ignores its source {name}")

    def _check_includes(self, call: Call, folders: Sequence[Path]) -> None:
        """A folder can go if the source reads nothing from it."""
        compilation = call.compilation
        macros = macros_in([compilation.defines], compilation.args)
        searched = [compilation.source.parent, *compilation.include_dirs]
        with suppress(ReadError):
            tree = SourceTree(self._snapshot, compilation.source, folders, macros)
            for name in sorted(tree.missing):
                places = [folder / name for folder in searched]
                if any(place in self._generated for place in places):
                    raise NotUnderstood(f"it includes {name}, which is generated")
                if call.has_unknown_folder or any(map(self._snapshot.is_file, places)):
                    raise NotUnderstood(f"it includes {name}, which is not in the repository")
