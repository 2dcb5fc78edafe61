"""What the report formats share: escaping, file positions, and the first line of a diagnostic."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.model.diagnostic import ERROR, Diagnostic, SourcePosition
from spvguard.runs.results import FileReport
from spvguard.storage import paths

#: Text with the name of a style that rich knows, or "".
Span = tuple[str, str]

_COMMAND: Final = r"(?i)^\s*:(?=:)|##(?:vso|teamcity)?\["
#: Debug information can name any file, and a report must not leak a secret from one.
_SOURCE_SUFFIX: Final = (
    r"(?i)\.(vert|tesc|tese|geom|frag|comp|task|mesh|rgen|rint|rahit|rchit|rmiss|rcall|[vfgcp]sh?"
    r"|glsl\w*|essl|hlsli?|fxh?|usf|ush|slangh?|wgsl|shader|compute|cginc|gdshader\w*|sc"
    r"|cl|clcpp|rs|h|hpp|inc|inl)"
)


class FilePosition(NamedTuple):
    path: str
    line: int
    column: int

    def __str__(self) -> str:
        return safe_line(f"{self.path}:{self.line}:{self.column}")


def printable(text: str) -> str:
    """Spells out control characters, so that a name cannot steer a terminal or fake a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def safe_line(line: str) -> str:
    """Escapes a line that holds users' text, so that no CI runner takes it for a command.

    GitHub runs a line that starts with `::`, after any white space, and `##[` anywhere in a line.
    Azure Pipelines does the same with `##vso[`, and TeamCity with `##teamcity[`.
    """
    return _without_commands(printable(line), "\\x{:02x}")


def safe_lines(lines: Iterable[str]) -> str:
    return "".join(safe_line(line) + "\n" for line in lines)


def safe_json(document: str) -> str:
    """Escapes the same commands as `safe_line`, in a way that keeps the JSON's meaning."""
    return _without_commands(document, "\\u{:04x}")


def _without_commands(text: str, escape: str) -> str:
    if "::" not in text and "##" not in text:
        return text
    return re.sub(_COMMAND, lambda found: found[0][:-1] + escape.format(ord(found[0][-1])), text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def source_file(file: FileReport, source: SourcePosition) -> Path | None:
    """The file that debug information names, if it is shader source inside the project."""
    snapshot = file.snapshot
    if not (snapshot and file.root) or "\0" in source.path or source.path.startswith("//"):
        return None
    for folder in (paths.base(), paths.absolute(file.path).parent, file.root):
        path = paths.absolute(folder / source.path)
        real = snapshot.real(path)
        if _is_shader_source(real, snapshot.real(file.root)) and snapshot.is_file(real):
            return path
    return None


def _is_shader_source(real: Path, root: Path) -> bool:
    if not real.is_relative_to(root) or not re.fullmatch(_SOURCE_SUFFIX, real.suffix):
        return False
    return not any(part.startswith(".") for part in real.relative_to(root).parts)


def source_place(file: FileReport, source: SourcePosition) -> FilePosition:
    found = source_file(file, source)
    return FilePosition(
        paths.display(found) if found else source.path, source.line, source.column or 1
    )


def module_place(file: FileReport, diagnostic: Diagnostic) -> FilePosition:
    return FilePosition(file.path, diagnostic.line or 1, diagnostic.column or 1)


def place(file: FileReport, diagnostic: Diagnostic) -> FilePosition:
    """Where an editor should jump."""
    if diagnostic.source:
        return source_place(file, diagnostic.source)
    return module_place(file, diagnostic)


def module_name(file: FileReport, diagnostic: Diagnostic) -> str:
    """`file` or `file#module`, as a config names it."""
    return f"{file.path}#{diagnostic.module}" if diagnostic.module else file.path


def message(file: FileReport, diagnostic: Diagnostic, shown: Diagnostic | None = None) -> str:
    """The message with its module, profiles and values, less those that it shares with `shown`."""
    known = _details(file, shown) if shown else []
    details = "; ".join(detail for detail in _details(file, diagnostic) if detail not in known)
    return safe_line(f"{diagnostic.message} ({details})" if details else diagnostic.message)


def _details(file: FileReport, diagnostic: Diagnostic) -> list[str]:
    is_elsewhere = diagnostic.source and place(file, diagnostic).path != file.path
    module = [f"in {module_name(file, diagnostic)}"] if is_elsewhere or diagnostic.module else []
    return module + conditions(file, diagnostic)


def conditions(file: FileReport, diagnostic: Diagnostic) -> list[str]:
    """The profiles on which it occurs, and the values with which it does."""
    details = []
    is_everywhere = set(diagnostic.profiles) >= set(file.profiles)
    if diagnostic.profiles and not (is_everywhere and diagnostic.excerpt.ignores_device):
        details.append(f"on {', '.join(diagnostic.profiles)}")
    if diagnostic.specialization_label:
        details.append(f"with {diagnostic.specialization_label}")
    elif diagnostic.specialization:
        values = (f"{key} = {str(v).lower()}" for key, v in diagnostic.specialization.items())
        details.append(f"with {', '.join(values)}")
    return details


def help_line(diagnostic: Diagnostic) -> str:
    """The diagnostic's own help, or else the general fix of its rule."""
    return diagnostic.help or diagnostic.excerpt.fix


def headline(file: FileReport, diagnostic: Diagnostic) -> list[Span]:
    return [
        (f"{place(file, diagnostic)}: ", "bold"),
        (diagnostic.severity, "bold red" if diagnostic.severity == ERROR else "bold yellow"),
        (f": {message(file, diagnostic)} ", ""),
        (f"[{diagnostic.name}]", "dim"),
        ("\n", ""),
    ]


def plain(spans: list[Span]) -> str:
    return "".join([text for text, _ in spans])
