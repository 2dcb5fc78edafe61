"""Changes the text that a compiler gets, and leaves each of the user's lines its number."""

from __future__ import annotations

import hashlib
import os
import re
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.inputs.compilers.compiler import GLSL
from spvguard.inputs.sources.directives import text_of

_SPACE_OR_COMMENT: Final = r"\s|//[^\n]*\n|/\*[^*]*\*+(?:[^/*][^*]*\*+)*/"
_VERSION: Final = (
    rf"(?:{_SPACE_OR_COMMENT})*(#[ \t]*version[ \t]+(\d{{1,4}})\b([\w \t]*))"
    r"(?://.*|/\*.*\*/[ \t]*)?\r?(?<!\\)(?<!\\\r)\n"
)
#: glslc has this on by default, and glslang does not.
_ALLOW_INCLUDES: Final = "#extension GL_GOOGLE_include_directive : enable\n"


class Header(NamedTuple):
    """A changed copy of a header, which lies beside the original under a name of its own."""

    original: Path
    content: bytes

    @property
    def path(self) -> Path:
        digest = hashlib.sha256(os.fsencode(self.original.name) + self.content).hexdigest()
        return self.original.with_name(f"spvguard-{digest[:16]}.h")


class Rewritten(NamedTuple):
    """What a compiler gets in place of a source."""

    content: bytes
    headers: tuple[Header, ...] = ()


def encoded(text: str) -> bytes:
    """The reverse of `text_of`, but always as UTF-8."""
    return text.encode("utf-8", "surrogateescape")


def relative_name(file: Path, folder: Path) -> str:
    """How a file in `folder` includes this one."""
    return Path(os.path.relpath(file, folder)).as_posix()


def line_directive(text: str, next_line: int) -> str:
    """Before GLSL 3.30, `#line` numbers its own line instead of the next."""
    version = re.match(_VERSION, text)
    is_old = version is not None and int(version[2]) < 330 and "es" not in version[3]
    return f"#line {next_line - is_old}\n"


def insertion(text: str, language: str, lines: str) -> tuple[str, str, str] | None:
    """The text before the first place for directives, `lines` with a `#line`, and the rest.

    None for GLSL that does not start with `#version`.
    """
    version = re.match(_VERSION, text)
    if version is None and language == GLSL:
        return None
    head = version[0] if version else ""
    return head, lines + line_directive(text, head.count("\n") + 1), text[len(head) :]


def with_includes_allowed(source: Rewritten) -> Rewritten:
    """For GLSL whose engine expands includes by itself."""
    parts = insertion(text_of(source.content), GLSL, _ALLOW_INCLUDES)
    return source._replace(content=encoded("".join(parts))) if parts else source


def with_preamble(source: Rewritten, folder: Path, language: str, preamble: Header) -> Rewritten:
    """Includes the preamble, so that its errors name its own file. `folder` is the source's."""
    text, own = text_of(source.content), text_of(preamble.content)
    version = re.match(_VERSION, own + "\n")
    if version:
        own = own[: version.start(1)] + own[version.end(1) :]
    preamble = preamble._replace(content=encoded(own + "\n"))
    lines = f'#include "{relative_name(preamble.path, folder)}"\n'
    if language == GLSL:
        lines = _ALLOW_INCLUDES + lines
    parts = insertion(text, language, lines)
    if parts is None:
        first = f"{version[1]}\n" if version else ""
        parts = first, lines + line_directive(first, 1), text
    return Rewritten(encoded("".join(parts)), (*source.headers, preamble))
