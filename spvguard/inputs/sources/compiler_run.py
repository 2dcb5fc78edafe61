"""One run of a compiler on one variant of a source, and its result as a unit."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.engine.input_rules import UNREADABLE, failure
from spvguard.inputs.compilers import process
from spvguard.inputs.compilers.compiler import OUTPUT, SLANG, Message, Request, SourceEntry
from spvguard.inputs.compilers.process import CompilerFailure, Outcome
from spvguard.inputs.compilers.programs import Program, Programs
from spvguard.inputs.ignore_comments import comments_in, may_have_comments
from spvguard.inputs.kind import InputFile, NamedModule, Unit
from spvguard.inputs.sources import debug_info, names
from spvguard.inputs.sources.compile_errors import NEEDS_VERSION, NO_SYMBOLS, diagnostics_of
from spvguard.inputs.sources.directives import text_of
from spvguard.inputs.sources.entry_points import has_entry_point
from spvguard.inputs.sources.foreign_files import ForeignFileError, refuse_foreign_files
from spvguard.inputs.sources.includes import SourceTree
from spvguard.inputs.sources.mirror import Mirror, mirror_of
from spvguard.inputs.sources.output_checks import outline_of
from spvguard.inputs.sources.rewriting import Rewritten
from spvguard.storage import paths
from spvguard.validation.locator import shortened

_LONGEST_PATH: Final = 4096
_NEWEST_SPIRV: Final = (1, 6)
#: How the compilers say that they find no entry point, or no stage for it.
NO_ENTRY_POINT: Final = (
    f"{NO_SYMBOLS}|no function found matching entry point|missing entry point definition"
    "|no -fshader-stage specified|file not recognized"
)
#: Slang compiles such a file only within its module, which is a source of its own.
_IS_PART: Final = r"\bimplementing\b"
#: Errors of the machine, which say nothing about the source.
_SYSTEM_ERROR: Final = r"(?i)output file|no space left|(cannot|failed to|unable to) write|bad_alloc"


class CompilerRun(NamedTuple):
    file: InputFile
    tree: SourceTree
    #: With a preamble or sections, the text that the compiler gets.
    rewritten: Rewritten | None
    #: The project's top, with its links resolved like the paths of the tree.
    real_root: Path
    programs: Programs
    program: Program
    request: Request
    timeout: float
    #: The module's name.
    variant: str | None
    has_variants: bool
    #: Whether nothing states a target, so that the profiles have chosen it.
    may_raise_target: bool
    #: The entry points to pass instead, in turn, for as long as the compiler finds none.
    fallbacks: tuple[tuple[SourceEntry, ...], ...] = ()
    #: Whether other runs compile the other entry points.
    is_one_of_several: bool = False

    def identity(self) -> list[bytes]:
        facts = (
            (self.program.identity, self.program.compiler.command(self.request)),
            (self.variant, self.has_variants, self.is_one_of_several),
            (self.may_raise_target, self.fallbacks),
            # These decide how files are named.
            (self.file.name, str(self.file.root), str(self.real_root), str(paths.base())),
        )
        # A changed header is named by its digest in the text that includes it.
        rewritten = [self.rewritten.content] if self.rewritten else []
        return [ascii(facts).encode(), self.tree.digest, *rewritten]

    def run(self) -> Unit:
        try:
            with mirror_of([self.tree], self.program.compiler) as mirror:
                source = self.write_source(mirror, self.content, self.tree.source.name)
                outcome = self.start(mirror, self.request._replace(source=source))
                output = mirror.folder / OUTPUT
                return self.result(outcome, output if output.is_file() else None, mirror)
        except (CompilerFailure, OSError) as problem:
            return self._unchecked(problem)

    @property
    def content(self) -> bytes:
        return self.rewritten.content if self.rewritten else self.tree.content

    def write_source(self, mirror: Mirror, content: bytes, name: str) -> str:
        """Returns the argument that names it."""
        for header in self.rewritten.headers if self.rewritten else ():
            mirror.write(self.tree, header.original, header.content, header.path.name)
        return mirror.write(self.tree, self.tree.source, content, name)

    def in_mirror(self, mirror: Mirror, request: Request) -> Request:
        tree = self.tree
        defines: Mapping[str, str] = {
            name: mirror.redirected(tree, tree.source.parent, value)
            for name, value in request.defines.items()
        }
        folders = [mirror.argument(folder) for folder in tree.include_dirs]
        return request._replace(defines=defines, include_dirs=folders)

    def start(self, mirror: Mirror, request: Request) -> Outcome:
        """Raises CompilerFailure."""
        arguments = self.program.compiler.command(self.in_mirror(mirror, request))
        command = [self.program.path, *arguments]
        return process.run(command, mirror.folder, self.programs.search_path(), self.timeout)

    def result(
        self, outcome: Outcome, output: Path | None, mirror: Mirror, inserted: bytes = b""
    ) -> Unit:
        """`inserted` was added to the source's text. Raises CompilerFailure and OSError."""
        errors = self._errors(outcome, output, mirror)
        module = output.read_bytes() if output and not errors else b""
        outline = outline_of(module)
        if not (errors or outline.is_whole):
            raise CompilerFailure("wrote a module that is cut short; the disk may be full")
        if self.tree.has_computed_includes:
            try:
                refuse_foreign_files(self.tree, mirror, module, errors)
            except ForeignFileError as problem:
                return self._unchecked(problem, problem.help)
        may_be_part = self.tree.directives[0].may_be_part_of_module
        if errors and may_be_part and re.search(_IS_PART, errors[0].text):
            return Unit()
        finds_none = any(re.search(NO_ENTRY_POINT, error.text) for error in errors)
        if finds_none or not (errors or outline.has_entry_point):
            if self.fallbacks:
                request = self.request._replace(entry_points=self.fallbacks[0])
                return self._replace(request=request, fallbacks=self.fallbacks[1:]).run()
            if self._is_library(mirror):
                return Unit()
        if errors:
            return self._with_newer_target(errors) or self._failed(errors, mirror)

        def original_name(text: str) -> str:
            original = mirror.original(text) if len(text) < _LONGEST_PATH else None
            return self._name(original) if original else text

        module = debug_info.with_strings(module, original_name, inserted)
        module = debug_info.with_texts(module, texts) if (texts := self._texts()) else module
        entry = next(iter(self.request.entry_points), None) if self.is_one_of_several else None
        named = NamedModule(module, self.variant, is_variant=self.has_variants, entry=entry)
        comments = [
            comment
            for path, content in self.tree.files.items()
            if may_have_comments(content)
            for comment in comments_in(content, self._name(path))
        ]
        return Unit([named], comments=comments)

    def _texts(self) -> dict[str, bytes]:
        """The files to embed in the module, since positions are found in their text.

        Slang embeds none, and DXC on Windows garbles all but ASCII. A source can include any
        file, and a report must not leak a secret from one.
        """
        tree, compiler = self.tree, self.program.compiler.name
        return {
            self._name(path): text_of(content).replace("\0", " ").encode(errors="replace")
            for path, content in tree.files.items()
            if compiler == "slangc" or (compiler == "dxc" and not content.isascii())
            if names.is_source_or_header((tree.real_source if path == tree.source else path).name)
        }

    def _errors(self, outcome: Outcome, output: Path | None, mirror: Mirror) -> list[Message]:
        """Empty if the compiler wrote a module. Raises CompilerFailure if it gave no reason."""
        compiler = self.program.compiler
        warning = compiler.fatal_warning
        if warning and not outcome.code and warning in outcome.printed:
            name = next((f" '{entry.name}'" for entry in self.request.entry_points), "")
            return [Message(f"the entry point{name} is not defined; `entry-points` names others")]
        if not outcome.code and output:
            return []
        errors = compiler.errors_in(outcome.printed)
        unplaced = " ".join(error.text for error in errors if not error.line)
        if errors and not re.search(_SYSTEM_ERROR, unplaced):
            return errors
        said = shortened(" ".join(mirror.with_original_paths(outcome.printed).split()))
        ending = f"ended with code {outcome.code} and no module"
        raise CompilerFailure(f"{ending}, and said: {said}" if said else ending)

    def _is_library(self, mirror: Mirror) -> bool:
        """For a run in which the compiler was left to find entry points, and found none.

        A Slang library has the same suffix as a shader, so no glob can leave it out. But a shader
        whose entry point lacks its attribute must not pass for one.
        """
        request = self.request
        if request.language != SLANG or request.entry_points or request.has_option("-entry"):
            return False
        if not has_entry_point(self.tree.content):
            return True
        source = mirror.argument(self.tree.source)
        asking = request._replace(
            source=source, args=[*request.args, "-E"], has_linker=False, wants_depfile=False
        )
        preprocessed = self.start(mirror, asking)
        return not preprocessed.code and not has_entry_point(preprocessed.printed.encode())

    def _with_newer_target(self, errors: Sequence[Message]) -> Unit | None:
        """A module tells what the device lacks, which the compiler's error does not."""
        if not self.may_raise_target or self.request.spirv >= _NEWEST_SPIRV:
            return None
        if not any(re.search(NEEDS_VERSION, error.text) for error in errors):
            return None
        newer = self.request._replace(spirv=(1, max(self.request.spirv[1] + 1, 3)))
        return self._replace(request=newer).run()

    def _failed(self, errors: Sequence[Message], mirror: Mirror) -> Unit:
        found = diagnostics_of(errors, self.tree, self.request, mirror, self._name)
        return Unit(diagnostics=[error._replace(module=self.variant) for error in found])

    def _unchecked(self, problem: Exception, help: str = "") -> Unit:
        if isinstance(problem, OSError):
            cause = f"it cannot be copied to a temporary folder: {problem.strerror}"
        else:
            cause = f"{self.program.compiler.name} {problem}"
        unchecked = failure(UNREADABLE, f"the source was not checked, since {cause}")
        help = help or f"try {self.program.path} on it by hand, or list the file in `exclude`"
        return Unit(diagnostics=[unchecked._replace(help=help, module=self.variant)])

    def _name(self, original: Path) -> str:
        """The file's name as reports show it."""
        if original == self.tree.source:
            return self.file.name
        if original.is_relative_to(self.real_root):
            original = self.file.root / original.relative_to(self.real_root)
        return paths.display(original)
