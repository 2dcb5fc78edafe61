"""The concise line of each diagnostic, with its context, notes and help under it."""

from __future__ import annotations

from collections import Counter
from typing import Final

from spvguard.model.diagnostic import Diagnostic, Related
from spvguard.model.errors import SetupError
from spvguard.report import text
from spvguard.report.text import Span, safe_line
from spvguard.runs.results import FileReport, Report
from spvguard.storage import files

#: Further diagnostics of one rule in one module fold into a count.
_SHOWN_OF_A_RULE: Final = 3
_LARGEST_SOURCE: Final = 16 << 20
_LONGEST_LINE: Final = 240
_GUTTER: Final = "blue"


def spans(report: Report) -> list[Span]:
    return [span for file in report.files for span in file_spans(file)]


def file_spans(file: FileReport) -> list[Span]:
    found: list[Span] = []
    totals = Counter(each.name for each in file.diagnostics)
    seen: Counter[str] = Counter()
    last_help = ""
    for each in file.diagnostics:
        seen[each.name] += 1
        if seen[each.name] > _SHOWN_OF_A_RULE:
            continue
        found += text.headline(file, each) + _context(file, each)
        for related in each.related:
            found += _note(file, each, related)
        help = text.help_line(each)
        if help and help != last_help:
            found += _remark("help", help)
        last_help = help
        if seen[each.name] == _SHOWN_OF_A_RULE < totals[each.name]:
            folded = totals[each.name] - _SHOWN_OF_A_RULE
            found += _remark("note", f"{folded} more of this rule here; --format concise lists all")
        found.append(("\n", ""))
    return found


def _context(file: FileReport, diagnostic: Diagnostic) -> list[Span]:
    excerpt, source = diagnostic.excerpt, diagnostic.source
    found: list[Span] = []
    if source and (line := excerpt.source or _line_on_disk(file, diagnostic)):
        found += _quote(str(source.line), line, source.column)
    if excerpt.assembly:
        if source:
            found += _remark("from", str(text.module_place(file, diagnostic)))
        found += _quote(str(diagnostic.line), excerpt.assembly, diagnostic.column)
    elif excerpt.instruction:
        found += _quote(f"#{diagnostic.instruction}", excerpt.instruction, None)
    elif diagnostic.instruction:
        found += _remark(
            "at", f"instruction {diagnostic.instruction}, byte {diagnostic.byte_offset}"
        )
    owners = [f"function {excerpt.function}"] if excerpt.function else []
    entry = f"entry point '{diagnostic.entry_point}'"
    if diagnostic.entry_point is not None and (owners or entry not in diagnostic.message):
        owners.append(entry)
    return found + (_remark("in", ", ".join(owners)) if owners else [])


def _note(file: FileReport, diagnostic: Diagnostic, related: Related) -> list[Span]:
    """A place that the diagnostic already quotes is not quoted again."""
    is_here = related.path == file.path
    is_shown = related.instruction == diagnostic.instruction or (
        related.source is not None and related.source == diagnostic.source
    )
    found = _remark("note", f"{related.message} ({_where(file, related)})")
    quoted = diagnostic.excerpt.quotes.get(str(related.instruction))
    if is_here and quoted and not is_shown:
        line = related.source.line if related.source else related.line
        found += _quote(str(line or f"#{related.instruction}"), quoted, None)
    return found


def _line_on_disk(file: FileReport, diagnostic: Diagnostic) -> str:
    path = text.source_file(file, diagnostic.source) if diagnostic.source else None
    if path is None or diagnostic.source is None:
        return ""
    try:
        lines = files.read_text(path, _LARGEST_SOURCE).split("\n")
    except SetupError:
        return ""
    return "".join(lines[diagnostic.source.line - 1 :][:1]).rstrip()[:_LONGEST_LINE]


def _quote(label: str, line: str, column: int | None) -> list[Span]:
    found = [(f"{label:>6} | ", _GUTTER), (safe_line(line.expandtabs(4)) + "\n", "")]
    if column and column <= len(line) + 1:
        indent = len(safe_line(line[: column - 1].expandtabs(4)))
        found += [(f"{'':>6} | ", _GUTTER), (" " * indent + "^\n", "bold red")]
    return found


def _remark(label: str, remark: str) -> list[Span]:
    return [(f"{'':>6} = ", _GUTTER), (f"{label}: ", "bold"), (safe_line(remark) + "\n", "")]


def _where(file: FileReport, related: Related) -> str:
    if related.source:
        return str(text.source_place(file, related.source))
    if related.line:
        return f"{related.path}:{related.line}"
    elsewhere = "" if related.path == file.path else f"{related.path}, "
    return f"{elsewhere}#{related.instruction}" if related.instruction else str(related.path)
