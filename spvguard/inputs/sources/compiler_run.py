"""One run of a compiler on one variant of a source, and its result as a unit."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.engine.input_rules import COMPILE_ERROR, UNREADABLE, failure
from spvguard.inputs.compilers import process
from spvguard.inputs.compilers.compiler import GLSL, OUTPUT, SLANG, Message, Request
from spvguard.inputs.compilers.process import CompilerFailure, Outcome
from spvguard.inputs.compilers.programs import Program, Programs
from spvguard.inputs.kind import InputFile, NamedModule, Unit
from spvguard.inputs.sources import debug_info, names
from spvguard.inputs.sources.directives import text_of
from spvguard.inputs.sources.entry_points import has_entry_point
from spvguard.inputs.sources.includes import SourceTree
from spvguard.inputs.sources.mirror import Mirror
from spvguard.model.diagnostic import Diagnostic, Excerpt, SourcePosition
from spvguard.spirv.environment import dotted
from spvguard.storage import paths
from spvguard.validation.locator import shortened

_LONGEST_PATH: Final = 4096
_NEEDS_VERSION: Final = r"SPIR-?V (1\.\d|version)|Vulkan 1\.\d"
_NEWEST_SPIRV: Final = (1, 6)
_NO_SYMBOLS: Final = "no exported symbols"
_BYTE_ORDER_MARKS: Final = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")


class CompilerRun(NamedTuple):
    file: InputFile
    tree: SourceTree
    #: The project's top, with its links resolved like the paths of the tree.
    real_root: Path
    programs: Programs
    program: Program
    request: Request
    timeout: float
    #: The variant's defines; None if it has none.
    variant: str | None
    has_variants: bool
    #: Whether other runs compile the other entry points.
    is_one_of_several: bool
    #: Whether nothing states a target, so that the profiles have chosen it.
    may_raise_target: bool

    def identity(self) -> list[bytes]:
        tree, request = self.tree, self.request
        facts = (
            (self.program.identity, self.program.compiler.command(request)),
            (self.file.name, self.variant, self.has_variants, self.is_one_of_several),
            self.may_raise_target,
            (tree.source, tree.include_dirs),
            (sorted(tree.links.items()), sorted(tree.folders)),
            [self._name(file) for file in tree.files],
        )
        return [ascii(facts).encode(), *tree.files.values()]

    def run(self) -> Unit:
        try:
            with tempfile.TemporaryDirectory(prefix="spvguard-", ignore_cleanup_errors=True) as at:
                return self._compile(Mirror(self.tree, Path(at)))
        except CompilerFailure as problem:
            cause = f"{self.program.compiler.name} {problem}"
        except OSError as problem:
            cause = f"it cannot be copied to a temporary folder: {problem.strerror}"
        unchecked = failure(UNREADABLE, f"the source was not checked, since {cause}")
        help = f"try {self.program.path} on it by hand, or list the file in `exclude`"
        return Unit(diagnostics=[unchecked._replace(help=help, module=self.variant)])

    def _compile(self, mirror: Mirror) -> Unit:
        compiler = self.program.compiler
        request = self.request._replace(
            source=mirror.argument(self.tree.source),
            include_dirs=[mirror.argument(each) for each in self.tree.include_dirs],
        )
        command = [self.program.path, *compiler.command(request)]
        outcome = process.run(command, mirror.folder, self.programs.search_path(), self.timeout)
        if self._is_sound_library(outcome):
            return Unit()
        if errors := self._errors(outcome, mirror):
            needs_more = any(re.search(_NEEDS_VERSION, error.text) for error in errors)
            if needs_more and self.may_raise_target and request.spirv < _NEWEST_SPIRV:
                # The module tells what the device lacks, which the compiler's error does not.
                newer = self.request._replace(spirv=(1, max(request.spirv[1] + 1, 3)))
                return self._replace(request=newer)._compile(mirror)
            return Unit(diagnostics=[self._diagnostic(error, mirror) for error in errors])

        def original_name(text: str) -> str:
            original = mirror.original(text) if len(text) < _LONGEST_PATH else None
            return self._name(original) if original else text

        module = debug_info.with_strings((mirror.folder / OUTPUT).read_bytes(), original_name)
        entry = next(iter(request.entry_points), None) if self.is_one_of_several else None
        return Unit([NamedModule(module, self.variant, is_variant=self.has_variants, entry=entry)])

    def _is_sound_library(self, outcome: Outcome) -> bool:
        """Whether this is a Slang library without entry points, and it compiled.

        A library has the same suffix as a shader, so no glob can leave it out.
        """
        if self.request.language != SLANG or self.request.entry_points:
            return False
        if self.request.has_option("-entry") or has_entry_point(self.tree.content):
            return False
        errors = self.program.compiler.errors_in(outcome.printed)
        return not outcome.code or (len(errors) == 1 and _NO_SYMBOLS in errors[0].text)

    def _errors(self, outcome: Outcome, mirror: Mirror) -> list[Message]:
        """Empty if the compiler wrote a module. Raises CompilerFailure if it gave no reason."""
        compiler = self.program.compiler
        warning = compiler.fatal_warning
        if warning and not outcome.code and warning in outcome.printed:
            name = next((f" '{entry.name}'" for entry in self.request.entry_points), "")
            return [Message(f"the entry point{name} is not defined; `entry-points` names others")]
        if not outcome.code and (mirror.folder / OUTPUT).is_file():
            return []
        if errors := compiler.errors_in(outcome.printed):
            return errors
        said = shortened(" ".join(mirror.with_original_paths(outcome.printed).split()))
        ending = f"ended with code {outcome.code} and no module"
        raise CompilerFailure(f"{ending}, and said: {said}" if said else ending)

    def _diagnostic(self, error: Message, mirror: Mirror) -> Diagnostic:
        original = mirror.original(error.path) if error.path else self.tree.source
        text = shortened(" ".join(mirror.with_original_paths(error.text).split()))
        found = failure(COMPILE_ERROR, text or "the compiler gave no reason")
        found = found._replace(module=self.variant, help=self._help(original, error))
        if error.line is None:
            return found
        if original == self.tree.source:
            found = found._replace(line=error.line, column=error.column)
        elif error.path.isdecimal():
            # `#line` can give a file a number in place of a name.
            return found._replace(message=f"{text} (at line {error.line} of string {error.path})")
        name = self._name(original) if original else error.path.replace("\\", "/")
        return found._replace(
            source=SourcePosition(name, error.line, error.column),
            excerpt=Excerpt(source=self._quote(original, error.line)),
        )

    def _help(self, original: Path | None, error: Message) -> str | None:
        content = self.tree.files.get(original, b"") if original else b""
        is_at_start = (error.line or 1) == 1
        if is_at_start and content.startswith(_BYTE_ORDER_MARKS) and self.request.language == GLSL:
            return "the file starts with a byte order mark; save it as UTF-8 without one"
        if self.tree.missing_include_in(error.text):
            return "add its folder to `include-dirs`; in a commit, it must also be staged"
        if _NO_SYMBOLS in error.text:
            return 'mark each entry point with [shader("stage")], or list it in `entry-points`'
        if re.search(_NEEDS_VERSION, error.text) and not self.request.has_option("--target-"):
            return (
                f"it was compiled to SPIR-V {dotted(self.request.spirv)}; "
                "if your build targets a newer Vulkan, raise `target-env`"
            )
        return None

    def _quote(self, original: Path | None, line: int) -> str:
        """A source can include any file, and a report must not leak a secret from one."""
        if original is None or original not in self.tree.files:
            return ""
        if not names.is_source_or_header(original.name):
            return ""
        lines = text_of(self.tree.files[original]).split("\n")
        text = "".join(lines[line - 1 : line]).rstrip()
        return shortened(text.encode(errors="replace").decode())

    def _name(self, original: Path) -> str:
        """The file's name as reports show it."""
        if original == self.tree.source:
            return self.file.name
        if original.is_relative_to(self.real_root):
            original = self.file.root / original.relative_to(self.real_root)
        return paths.display(original)
