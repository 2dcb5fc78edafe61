"""What a module's debug information says of its source: whether it is stale, and its comments."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Final

from spvguard.engine.input_rules import STALE_MODULE, failure
from spvguard.inputs.debug_text import named_files
from spvguard.inputs.kind import (
    LARGEST_QUOTED_SOURCE,
    SOURCE_SUFFIXES,
    IgnoreComment,
    InputFile,
    Unit,
)
from spvguard.model.diagnostic import Diagnostic, Excerpt
from spvguard.storage import paths
from spvguard.storage.snapshot import ReadError, Snapshot

_DEEPEST_NAME: Final = 32
#: What glslang puts in front of the text where SPIR-V 1.0 has no OpModuleProcessed.
_PREAMBLE: Final = rb"\A(?:// OpModuleProcessed [^\n]*\n){1,1000}#line 1\n"
#: DXC may embed the preprocessor's output, which starts with this.
_PREPROCESSED: Final = b'#line 1 "'
_NOT_ASCII: Final = bytes(range(0x80, 0x100))


def may_read(other: Path) -> bool:
    return other.suffix.lower() in SOURCE_SUFFIXES


def with_warnings(unit: Unit, file: InputFile, snapshot: Snapshot) -> Unit:
    """Also with the comments of the source."""
    warnings = {}
    comments: list[IgnoreComment] = []
    for module in unit.modules:
        for encoded, embedded in named_files(module.content).items():
            name = encoded.decode(errors="replace")
            text = b"" if embedded.startswith(_PREPROCESSED) else embedded
            found = _comments(name, text, file, snapshot)
            comments += [comment._replace(module=module.name) for comment in found]
            if text and (warning := _warning(name, text, file, snapshot)):
                # Slang can embed one file under two names, so keep one warning for each file.
                placed = warning._replace(module=module.name, line=module.line)
                warnings[module.name, warning.cause] = placed
    if not (warnings or comments):
        return unit
    return unit._replace(diagnostics=[*unit.diagnostics, *warnings.values()], comments=comments)


def _comments(name: str, text: bytes, file: InputFile, snapshot: Snapshot) -> list[IgnoreComment]:
    """Embedded text fits the module's line numbers. Without any, the file that it names does."""
    from spvguard.inputs.ignore_comments import comments_in, may_have_comments

    if text and not may_have_comments(text):
        return []
    for path, _ in _places(name, file):
        if present := _source_at(path, file.root, snapshot):
            found = comments_in(text or present, name)
            return [comment._replace(shown=paths.display(path)) for comment in found]
    return comments_in(text, name)


def _warning(name: str, text: bytes, file: InputFile, snapshot: Snapshot) -> Diagnostic | None:
    embedded = _lines(re.sub(_PREAMBLE, b"", text))
    warning = None
    for path, is_certain in _places(name, file):
        source = _source_at(path, file.root, snapshot)
        present = None if source is None or b"\0" in source else _lines(source)
        if present == embedded:
            return None
        if warning is None and present and (is_certain or _are_alike(embedded, present)):
            shown = path.relative_to(file.root).as_posix()
            message = (
                f"{shown} has changed since this module was compiled from it, "
                f"first at line {_first_difference(embedded, present)}"
            )
            warning = failure(STALE_MODULE, message)._replace(
                cause=shown, excerpt=Excerpt(fix=STALE_MODULE.fix)
            )
    return warning


def _places(name: str, file: InputFile) -> Iterator[tuple[Path, bool]]:
    """Where in the project the named file can be, and whether that is more than a guess.

    The name is as the compiler got it: from an unknown folder, or on another machine.
    """
    named = PureWindowsPath(name)  # Takes either kind of slash.
    parts = [part for part in named.parts if part not in (named.anchor, os.pardir)]
    if not (0 < len(parts) <= _DEEPEST_NAME and may_read(Path(parts[-1]))):
        return
    folder = file.path.parent
    exact = Path(os.path.normpath(folder / name.replace("\\", "/")))
    if named.anchor:
        guesses = [file.root.joinpath(*parts[-count:]) for count in range(len(parts), 0, -1)]
    else:
        guesses = [parent.joinpath(*parts) for parent in file.path.parents]
    is_whole_path = len(parts) == len(named.parts) > 1
    for path in dict.fromkeys([exact, *guesses, folder / parts[-1]]):
        if path.is_relative_to(file.root):
            yield path, path == exact or (is_whole_path and path in guesses)


def _source_at(path: Path, root: Path, snapshot: Snapshot) -> bytes | None:
    if not (snapshot.is_file(path) and snapshot.real(path).is_relative_to(snapshot.real(root))):
        return None
    try:
        return snapshot.read(path, LARGEST_QUOTED_SOURCE)
    except ReadError:
        return None


def _lines(text: bytes) -> list[bytes]:
    """The lines, less what git, editors and compilers convert: line ends, a BOM and accents."""
    return text.translate(None, _NOT_ASCII).rstrip().splitlines() or [b""]


def _are_alike(old: list[bytes], new: list[bytes]) -> bool:
    """Distinguishes an edited file from another of the same name."""
    before, after = ({line for line in lines if len(line.strip()) > 2} for lines in (old, new))
    return 2 * len(before & after) >= len(before)


def _first_difference(old: list[bytes], new: list[bytes]) -> int:
    pairs = enumerate(zip(old, new, strict=False), 1)
    return next((n for n, (then, now) in pairs if then != now), min(len(old), len(new)) + 1)
