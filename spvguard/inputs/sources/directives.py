"""Finds what a source says about other files and about its stage, without preprocessing it.

Every branch of an `#if` that a shader compiler can take counts, whatever the defines are.
"""

from __future__ import annotations

import os
import re
from functools import lru_cache
from typing import Final, NamedTuple

_STRING: Final = r'"(?:[^"\\\n]|\\.)*"'
_STRING_OR_COMMENT: Final = (
    rf"(?s)({_STRING}|#[ \t]*include[ \t]*<[^>\n]{{0,260}}>)|//[^\n]*|/\*.*?(?:\*/|\Z)"
)
#: Compilers differ on quotes, raw strings and `#error`, and so on whether such a `/*` is a comment.
_DOUBTFUL_COMMENT: Final = r"""(?m)^(?=.*/\*)[^/\n]*(?:['\\]|#\s*(?:error|warning|pragma))|\bR\""""
_INCLUDE: Final = (
    r"(?m)(?:^[^\S\n]*#[^\S\n]*(?:include|pragma include_optional)\b|\b__has_include\s*\()"
    r'[^\S\n]*(?:"([^"\n]+)"|<([^>\n]{1,260})>|(\w[^\n]*))'
)
_IMPORT: Final = (
    r'\b(?:import|__import|__include|implementing)\b\s*(?:"([^"\n]+)"|(\w+(?:\s*\.\s*\w+)*))\s*;'
)
_DEFINE: Final = r"(?m)^[^\S\n]*#[^\S\n]*define[^\S\n]+(\w+)([^\n]*)"
_SEMANTICS: Final = r"(?i):\s*SV_\w|\[\s*(?:numthreads|shader)\s*\(|\[\[vk::"
#: Only directives may come before it.
_IMPLEMENTING: Final = r'(?:\s|#.*\n)*implementing\s+[\w."]+\s*;'
_CONDITIONAL: Final = r"\s*#\s*(if|ifdef|ifndef|elif\w*|else|endif)\b(.*)"
#: Conditions, without spaces, whose value is the same for every shader compiler. Headers that
#: shaders share with C++ include whole libraries under them.
_NEVER: Final = ("if0", "ifdef__cplusplus", "if__cplusplus", "ifdefined__cplusplus")
_ALWAYS: Final = ("ifndef__cplusplus", "if!defined__cplusplus")


class Include(NamedTuple):
    name: str
    #: Every compiler looks for a quoted name beside the including file first.
    is_quoted: bool


class Directives(NamedTuple):
    includes: tuple[Include, ...]
    #: What follows each `#include` that takes its name from a macro.
    computed_includes: tuple[str, ...]
    #: The modules of Slang's `import`, `__include` and `implementing`: `a.b`, or a quoted path.
    imports: tuple[str, ...]
    #: The name and the rest of the line of each `#define`.
    macros: tuple[tuple[str, str], ...]
    #: The arguments of `#pragma shader_stage`.
    stage_pragmas: frozenset[str]
    has_version: bool
    #: Whether it has what only HLSL and Slang have, such as `: SV_Target`.
    has_semantics: bool
    #: Whether a function has the attribute `[shader("stage")]`.
    marks_entry_points: bool
    #: Whether it says `implementing`, so that Slang compiles it only within its module.
    is_part_of_module: bool
    #: Whether it says so after an `#if`, so that only the compiler can tell.
    may_be_part_of_module: bool


def text_of(data: bytes) -> str:
    """Compilers take comments in any encoding, and DXC and Slang also take UTF-16."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        text = data.decode("utf-16", "replace")
    else:
        text = data.decode("utf-8-sig", "surrogateescape")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def code_of(data: bytes) -> str:
    """The text without comments, and without the branches that no shader compiler takes."""
    text = text_of(data)
    # Before GLSL 4.20 a backslash does not continue a comment, so both readings count.
    readings = dict.fromkeys([text.replace("\\\n", ""), re.sub(r"(?m)(//.*)|\\\n", r"\1", text)])
    return "\n".join(
        _live_part(re.sub(_STRING_OR_COMMENT, lambda found: found[1] or " ", reading))
        for reading in readings
    )


def without_strings(code: str) -> str:
    """Each string is left empty."""
    return re.sub(_STRING, '""', code)


def _live_part(code: str) -> str:
    """The code without the branches that `_NEVER` and `_ALWAYS` rule out."""
    if "__cplusplus" not in code and "if 0" not in code:
        return code
    kept = []
    # For each open `#if`: its condition, and whether the present branch is dead.
    open_ifs = [("", False)]
    for line in code.split("\n"):
        directive = re.match(_CONDITIONAL, line)
        word = directive[1] if directive else ""
        if word.startswith("if"):
            condition = re.sub(r"[\s#()]", "", line)
            open_ifs.append((condition, open_ifs[-1][1] or condition in _NEVER))
        elif word and len(open_ifs) > 1:
            condition, _ = open_ifs.pop()
            if word != "endif":
                open_ifs.append((condition, open_ifs[-1][1] or condition in _ALWAYS))
        if not open_ifs[-1][1]:
            kept.append(line)
    return "\n".join(kept)


@lru_cache(maxsize=256)
def scan(data: bytes) -> Directives:
    code = code_of(data)
    text = text_of(data)
    is_doubtful = ("/*" in text or 'R"' in text) and re.search(_DOUBTFUL_COMMENT, text)
    naming_files = f"{code}\n{text}" if is_doubtful else code
    includes = dict.fromkeys(re.findall(_INCLUDE, naming_files))
    imports = dict.fromkeys(re.findall(_IMPORT, naming_files))
    macros = dict.fromkeys(re.findall(_DEFINE, naming_files))
    code = without_strings(code)
    implementing = re.match(_IMPLEMENTING, code)
    is_conditional = bool(implementing and re.search(r"#\s*if", implementing[0]))
    return Directives(
        includes=tuple(
            Include(quoted or angled, bool(quoted))
            for quoted, angled, _ in includes
            if (quoted or angled) and is_path(quoted or angled)
        ),
        computed_includes=tuple(computed for _, _, computed in includes if computed),
        imports=tuple(f'"{path}"' if path else "".join(name.split()) for path, name in imports),
        macros=tuple(macros),
        stage_pragmas=frozenset(re.findall(r"#\s*pragma\s+shader_stage\s*\(\s*(\w+)", code)),
        has_version=bool(re.search(r"#\s*version\s+\d", code)),
        has_semantics=bool(re.search(_SEMANTICS, code)),
        marks_entry_points=bool(re.search(r"[\[,]\s*[Ss]hader\s*\(", code)),
        is_part_of_module=bool(implementing) and not is_conditional,
        may_be_part_of_module=is_conditional,
    )


def is_path(name: str) -> bool:
    """Whether the system could have a file of this name."""
    try:
        return b"\0" not in os.fsencode(name) and len(name) < 4096
    except UnicodeError:
        return False
