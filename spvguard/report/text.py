"""What the formats for people share: safe text, places, and the first line of a diagnostic."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.model.diagnostic import ERROR, Diagnostic, SourcePosition
from spvguard.runs.results import FileReport
from spvguard.storage import files

#: Text with the name of a style that rich knows, or "".
Span = tuple[str, str]

SEVERITY_STYLES: Final = {ERROR: "bold red"}


class Place(NamedTuple):
    path: str
    line: int
    column: int

    def __str__(self) -> str:
        return printable(f"{self.path}:{self.line}:{self.column}")


def printable(text: str) -> str:
    """Spells out control characters, so that a name cannot steer a terminal or fake a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def source_file(file: FileReport, source: SourcePosition) -> Path | None:
    """The file that debug information names, if it is there and inside the project."""
    if file.root is None or "\0" in source.path or source.path.startswith("//"):
        return None
    for folder in (Path.cwd(), files.absolute(file.path).parent, file.root):
        path = files.absolute(folder / source.path)
        real = Path(os.path.realpath(path))
        if real.is_relative_to(file.root.resolve()) and os.path.isfile(real):
            return path
    return None


def source_place(file: FileReport, source: SourcePosition) -> Place:
    found = source_file(file, source)
    return Place(files.display(found) if found else source.path, source.line, source.column or 1)


def module_place(file: FileReport, diagnostic: Diagnostic) -> Place:
    return Place(file.path, diagnostic.line or 1, diagnostic.column or 1)


def place(file: FileReport, diagnostic: Diagnostic) -> Place:
    """Where an editor should jump."""
    if diagnostic.source:
        return source_place(file, diagnostic.source)
    return module_place(file, diagnostic)


def message(file: FileReport, diagnostic: Diagnostic) -> str:
    """The message with what else tells this diagnostic from others."""
    details = [f"in {file.path}"] if diagnostic.source else []
    if diagnostic.profiles:
        details.append(f"on {', '.join(diagnostic.profiles)}")
    if diagnostic.specialization:
        values = (f"{key} = {str(v).lower()}" for key, v in diagnostic.specialization.items())
        details.append(f"with {', '.join(values)}")
    return printable(
        f"{diagnostic.message} ({'; '.join(details)})" if details else diagnostic.message
    )


def help_line(diagnostic: Diagnostic) -> str:
    """Its own help, or else its rule's fix in that style: lower case, with no full stop."""
    if diagnostic.help:
        return diagnostic.help
    sentences = re.split(r"(?<=\.) (?=[A-Z])", diagnostic.excerpt.fix)
    return "; ".join(
        re.sub(r"^[A-Z](?![a-z]*[A-Z])", lambda first: first[0].lower(), each.removesuffix("."))
        for each in sentences
    )


def headline(file: FileReport, diagnostic: Diagnostic) -> list[Span]:
    return [
        (f"{place(file, diagnostic)}: ", "bold"),
        (diagnostic.severity, SEVERITY_STYLES.get(diagnostic.severity, "bold yellow")),
        (f": {message(file, diagnostic)} ", ""),
        (f"[{diagnostic.name}]", "dim"),
        ("\n", ""),
    ]


def plain(spans: list[Span]) -> str:
    return "".join([text for text, _ in spans])
