"""Turns a compiler's errors into diagnostics on the user's own files."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Final

from spvguard.analysis.positions.declarations import without_comments
from spvguard.analysis.positions.numbering import written_lines
from spvguard.analysis.positions.words import only_match, token_at
from spvguard.engine.input_rules import COMPILE_ERROR, failure
from spvguard.inputs.compilers.compiler import GLSL, Message, Request
from spvguard.inputs.sources import names
from spvguard.inputs.sources.directives import text_of
from spvguard.inputs.sources.includes import SourceTree
from spvguard.inputs.sources.mirror import Mirror
from spvguard.model.diagnostic import Diagnostic, Excerpt, SourcePosition
from spvguard.spirv.environment import dotted
from spvguard.validation.locator import shortened

NEEDS_VERSION: Final = r"SPIR-?V (1\.\d|version)|Vulkan 1\.\d"
NO_SYMBOLS: Final = "no exported symbols"
_BYTE_ORDER_MARKS: Final = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")


def diagnostics_of(
    errors: Sequence[Message],
    tree: SourceTree,
    request: Request,
    mirror: Mirror,
    name_of: Callable[[Path], str],
) -> list[Diagnostic]:
    """Leaves out the errors that most likely follow from an earlier one."""
    found: dict[object, Diagnostic] = {}
    for error in errors:
        original = mirror.original(error.path) if error.path else tree.source
        text = shortened(" ".join(mirror.with_original_paths(error.text).split()))
        diagnostic = failure(COMPILE_ERROR, text or "the compiler gave no reason")
        diagnostic = diagnostic._replace(help=_help(tree, request, original, error))
        if error.line is None:
            found[text] = diagnostic
            continue
        written_in, line = _written(tree, original, error)
        if original is None and error.path.isdecimal():
            # `#line` can give a file a number in place of a name.
            original = written_in
        column, end_column = _columns(error, line) or (
            error.column if line.isascii() else None,
            None,
        )
        if original == tree.source:
            diagnostic = diagnostic._replace(line=error.line, column=column)
        if original is None and error.path.isdecimal():
            message = f"{text} (at line {error.line} of string {error.path})"
            diagnostic = diagnostic._replace(message=message)
        else:
            name = name_of(original) if original else error.path.replace("\\", "/")
            diagnostic = diagnostic._replace(
                source=SourcePosition(name, error.line, column, end_column),
                excerpt=Excerpt(source=shortened(line)),
            )
        found.setdefault((original or error.path, error.line, error.column), diagnostic)
        if original != tree.source and original in tree.files:
            # Whatever uses a broken header breaks too.
            break
    return list(found.values())


def _help(tree: SourceTree, request: Request, original: Path | None, error: Message) -> str | None:
    content = tree.files.get(original, b"") if original else b""
    is_at_start = (error.line or 1) == 1
    if is_at_start and content.startswith(_BYTE_ORDER_MARKS) and request.language == GLSL:
        return "the file starts with a byte order mark; save it as UTF-8 without one"
    if tree.missing_include_in(error.text):
        return "add its folder to `include-dirs`; in a commit, it must also be staged"
    if NO_SYMBOLS in error.text:
        return 'mark each entry point with [shader("stage")], or list it in `entry-points`'
    if re.search(NEEDS_VERSION, error.text) and not request.has_option("--target-"):
        return (
            f"it was compiled to SPIR-V {dotted(request.spirv)}; "
            "if your build targets a newer Vulkan, raise `target-env`"
        )
    return None


def _columns(error: Message, line: str) -> tuple[int, int] | None:
    """glslang gives no column, but starts its message with the token in quotes."""
    if error.column:
        return token_at(line, error.column)
    token = re.match(r"'(\w+)' :", error.text)
    return only_match(rf"\b{token[1]}\b", without_comments(line)) if token else None


def _written(tree: SourceTree, original: Path | None, error: Message) -> tuple[Path | None, str]:
    """The file and the text of the line that the compiler has read. `#line` may name another."""
    found = []
    for file in tree.files:
        # A source can include or link to any file, and a report must not leak a secret from one.
        may_quote = names.is_source_or_header(
            (tree.real_source if file == tree.source else file).name
        )
        if original in (None, file):
            text = text_of(tree.files[file])
            numbers = written_lines(text, error.line or 0, "" if original else error.path)
            lines = text.split("\n") if numbers and may_quote else []
            found += [(file, "".join(lines[number - 1 : number]).rstrip()) for number in numbers]
    marked = [(file, line) for file, line in found if _columns(error, line)]
    written_in, line = next(iter(marked + found), (None, ""))
    return written_in, line.encode(errors="replace").decode()
