"""The concise line of each cause, with its context, notes and help under it."""

from __future__ import annotations

from collections import Counter
from typing import Final

from spvguard.device.wording import assume_advice
from spvguard.model.diagnostic import Diagnostic, Related
from spvguard.model.errors import SetupError
from spvguard.report import text
from spvguard.report.cause_groups import Group, group_by_cause, missing_features
from spvguard.report.text import Span, safe_line
from spvguard.runs.results import FileReport, Report

#: Further diagnostics of one kind in one module fold into a count.
_SHOWN_OF_A_KIND: Final = 3
_LARGEST_SOURCE: Final = 16 << 20
_LONGEST_LINE: Final = 240
_GUTTER: Final = "blue"


def spans(report: Report) -> list[Span]:
    return [span for file in report.files for span in file_spans(file)]


def file_spans(file: FileReport) -> list[Span]:
    groups = group_by_cause(file.diagnostics)
    found: list[Span] = []
    for missing in missing_features(groups):
        found += _feature_list(file, missing)
        groups = [group for group in groups if group not in missing]
    totals = Counter(_kind(group[0]) for group in groups)
    seen: Counter[object] = Counter()
    last_help = ""
    for first, *others in groups:
        kind = _kind(first)
        seen[kind] += 1
        if seen[kind] > _SHOWN_OF_A_KIND:
            continue
        found += text.headline(file, first) + _context(file, first)
        for related in first.related:
            found += _note(file, first, related)
        found += _same_cause(file, first, others)
        help = text.help_line(first)
        if help and help != last_help:
            for clause in first.excerpt.help_clauses or [help]:
                found += _remark("help", clause)
        last_help = help
        if seen[kind] == _SHOWN_OF_A_KIND < totals[kind]:
            found += _more(totals[kind] - _SHOWN_OF_A_KIND, "of this rule")
        found.append(("\n", ""))
    return found


def _feature_list(file: FileReport, groups: list[Group]) -> list[Span]:
    """One error that gives each missing feature its line, its VUIDs and its alternative."""
    causes = [group[0].cause or "" for group in groups]
    profiles = [name for group in groups for each in group for name in each.profiles]
    count, listed = len(causes), ", ".join(causes)
    whole = groups[0][0]._replace(
        message=f"the shader needs {count} features that the device lacks: {listed}",
        profiles=list(dict.fromkeys(profiles)),
        specialization=None,
        specialization_label=None,
    )
    found = text.headline(file, whole)
    for group in groups:
        first, names = group[0], ", ".join(dict.fromkeys(each.name for each in group))
        message = text.message(file, first, whole)
        found += _remark("needs", f"{_position(file, first)}: {message} [{names}]")
        found += _source_line(file, first)
        if first.excerpt.instead:
            found += _remark("instead", first.excerpt.instead)
    help = f"{assume_advice(causes)}; `spvguard requires` prints the lines for a profile"
    return [*found, *_remark("help", help), ("\n", "")]


def _position(file: FileReport, diagnostic: Diagnostic) -> str:
    has_line = diagnostic.source or diagnostic.line or not diagnostic.instruction
    return str(text.place(file, diagnostic)) if has_line else f"#{diagnostic.instruction}"


def _kind(diagnostic: Diagnostic) -> object:
    """What diagnostics must share to be folded into a count: one remedy has to fit them all."""
    return diagnostic.name, diagnostic.cause, diagnostic.help, diagnostic.module


def _same_cause(file: FileReport, first: Diagnostic, others: list[Diagnostic]) -> list[Span]:
    """The other VUIDs, and the other places that would have to change too."""
    found: list[Span] = []
    if names := dict.fromkeys(each.name for each in others if each.name != first.name):
        found += _remark("note", f"the same cause also breaks {', '.join(names)}")
    distinct: dict[object, Diagnostic] = {}
    for each in (first, *others):
        distinct.setdefault((_spot(each), each.amount, str(each.specialization)), each)
    elsewhere = list(distinct.values())[1:]
    for each in elsewhere[:_SHOWN_OF_A_KIND]:
        found += _remark("also", f"{_position(file, each)}: {text.message(file, each, first)}")
        found += _source_line(file, each)
    if len(elsewhere) > _SHOWN_OF_A_KIND:
        found += _more(len(elsewhere) - _SHOWN_OF_A_KIND, "with this cause")
    return found


def _spot(diagnostic: Diagnostic) -> object:
    return diagnostic.source[:2] if diagnostic.source else diagnostic.instruction


def _more(count: int, what: str) -> list[Span]:
    return _remark("note", f"{count} more {what} here; --format concise lists all")


def _context(file: FileReport, diagnostic: Diagnostic) -> list[Span]:
    excerpt, source = diagnostic.excerpt, diagnostic.source
    found = _source_line(file, diagnostic)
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


def _source_line(file: FileReport, diagnostic: Diagnostic) -> list[Span]:
    source = diagnostic.source
    if source and (line := diagnostic.excerpt.source or _line_on_disk(file, diagnostic)):
        return _quote(str(source.line), line, source.column)
    return []


def _line_on_disk(file: FileReport, diagnostic: Diagnostic) -> str:
    path = text.source_file(file, diagnostic.source) if diagnostic.source else None
    if path is None or diagnostic.source is None or file.snapshot is None:
        return ""
    try:
        lines = file.snapshot.read_text(path, _LARGEST_SOURCE).split("\n")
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
