"""The concise line of each cause, with its context, notes and help under it."""

from __future__ import annotations

from collections import Counter
from typing import Final

from spvguard.device.wording import assume_advice
from spvguard.inputs.kind import LARGEST_QUOTED_SOURCE
from spvguard.model.diagnostic import Diagnostic, Related, SourcePosition
from spvguard.model.errors import SetupError
from spvguard.report import text
from spvguard.report.cause_groups import Fault, Group, faults_of
from spvguard.report.text import Span, safe_line
from spvguard.runs.results import FileReport, Report

#: Further diagnostics of one kind in one module fold into a count.
_SHOWN_OF_A_KIND: Final = 3
_LONGEST_LINE: Final = 240
_GUTTER: Final = "blue"


def spans(report: Report) -> list[Span]:
    return [span for file in report.files if file.diagnostics for span in _file_spans(file)]


def _file_spans(file: FileReport) -> list[Span]:
    faults = faults_of(file.diagnostics)
    totals = Counter(_kind(fault.leader) for fault in faults)
    seen: Counter[object] = Counter()
    found: list[Span] = []
    last_help: list[str] = []
    for fault in faults:
        kind = _kind(fault.leader)
        seen[kind] += 1
        if seen[kind] > _SHOWN_OF_A_KIND:
            continue
        if len(fault.groups) > 1:
            found += _feature_list(file, fault.groups)
        else:
            found += _one_cause(file, fault.groups[0])
        found += _twins(file, fault.twins)
        help = _help_clauses(fault)
        if any(help) and help != last_help:
            found += [span for clause in help for span in _remark("help", clause)]
        last_help = help
        if seen[kind] == _SHOWN_OF_A_KIND < totals[kind]:
            found += _more(totals[kind] - _SHOWN_OF_A_KIND, "of this rule")
        found.append(("\n", ""))
    return found


def _help_clauses(fault: Fault) -> list[str]:
    if len(fault.groups) > 1:
        advice = assume_advice([group[0].cause or "" for group in fault.groups])
        return [advice, "`spvguard requires` prints the lines for a profile"]
    return fault.leader.excerpt.help_clauses or [text.help_line(fault.leader)]


def _one_cause(file: FileReport, group: Group) -> list[Span]:
    first, *others = group
    found = text.headline(file, first) + _context(file, first)
    for related in first.related:
        found += _note(file, first, related)
    return found + _same_cause(file, first, others)


def _feature_list(file: FileReport, groups: list[Group]) -> list[Span]:
    """One error that gives each missing feature its line, its VUIDs and its alternative."""
    listed = ", ".join(group[0].cause or "" for group in groups)
    whole = groups[0][0]._replace(
        message=f"the shader needs {len(groups)} features that the device lacks: {listed}",
        profiles=_profiles([diagnostic for group in groups for diagnostic in group]),
        specialization=None,
        specialization_label=None,
    )
    found = text.headline(file, whole)
    for group in groups:
        first = group[0]._replace(profiles=_profiles(group))
        names = ", ".join(dict.fromkeys(diagnostic.name for diagnostic in group))
        message = text.message(file, first, whole)
        found += _remark("needs", f"{_position(file, first)}: {message} [{names}]")
        found += _source_line(file, first)
        if first.excerpt.instead:
            found += _remark("instead", first.excerpt.instead)
    return found


def _profiles(diagnostics: list[Diagnostic]) -> list[str]:
    """The profiles of all the diagnostics. The longest list sets the order, as in the config."""
    lists = sorted([diagnostic.profiles for diagnostic in diagnostics], key=len, reverse=True)
    return list(dict.fromkeys(name for names in lists for name in names))


def _twins(file: FileReport, twins: list[Diagnostic]) -> list[Span]:
    names = [text.module_name(file, twin) for twin in twins[:_SHOWN_OF_A_KIND]]
    if len(twins) > _SHOWN_OF_A_KIND:
        names.append(text.counted(len(twins) - _SHOWN_OF_A_KIND, "more module"))
    return _remark("note", f"the same in {', '.join(names)}") if names else []


def _position(file: FileReport, diagnostic: Diagnostic) -> str:
    has_line = diagnostic.source or diagnostic.line or not diagnostic.instruction
    return str(text.place(file, diagnostic)) if has_line else f"#{diagnostic.instruction}"


def _kind(diagnostic: Diagnostic) -> object:
    """What diagnostics must share to be folded into a count: one remedy has to fit them all."""
    return diagnostic.name, diagnostic.cause, diagnostic.help, diagnostic.module


def _same_cause(file: FileReport, first: Diagnostic, others: list[Diagnostic]) -> list[Span]:
    """The other VUIDs, the other profiles, and the other places that would have to change too."""
    found: list[Span] = []
    if names := dict.fromkeys(other.name for other in others if other.name != first.name):
        found += _remark("note", f"the same cause also breaks {', '.join(names)}")
    spots, profiles = {_spot(file, first)}, set(first.profiles)
    elsewhere: Group = []
    for sibling in others:
        is_new_spot = _spot(file, sibling) not in spots and not sibling.excerpt.is_side_effect
        if not profiles.issuperset(sibling.profiles):
            elsewhere.insert(0, sibling)
        elif is_new_spot:
            elsewhere.append(sibling)
        spots.add(_spot(file, sibling))
        profiles.update(sibling.profiles)
    for extra in elsewhere[:_SHOWN_OF_A_KIND]:
        found += _remark("also", f"{_position(file, extra)}: {text.message(file, extra, first)}")
        found += _source_line(file, extra)
    if len(elsewhere) > _SHOWN_OF_A_KIND:
        found += _more(len(elsewhere) - _SHOWN_OF_A_KIND, "with this cause")
    return found


def _spot(file: FileReport, diagnostic: Diagnostic) -> object:
    """Two diagnostics with one cause repeat each other if this key is equal."""
    source = diagnostic.source
    place = (source.path, source.line) if source else diagnostic.instruction
    partners = frozenset(note.path for note in diagnostic.related) - {file.path}
    return place, diagnostic.amount, str(diagnostic.specialization), partners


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
    if diagnostic.entry_point is not None and (owners or not excerpt.names_entry_point):
        owners.append(f"entry point '{diagnostic.entry_point}'")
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
    if source is None:
        return []
    line = diagnostic.excerpt.source or _line_on_disk(file, source)
    return _quote(str(source.line), line, source.column, source.end_column) if line else []


def _line_on_disk(file: FileReport, source: SourcePosition) -> str:
    path = text.source_file(file, source)
    if path is None or file.snapshot is None:
        return ""
    try:
        lines = file.snapshot.read_text(path, LARGEST_QUOTED_SOURCE).split("\n")
    except SetupError:
        return ""
    return lines[source.line - 1].rstrip()[:_LONGEST_LINE] if 0 < source.line <= len(lines) else ""


def _quote(label: str, line: str, column: int | None, end: int | None = None) -> list[Span]:
    found = [(f"{label:>6} | ", _GUTTER), (safe_line(line.expandtabs(4)) + "\n", "")]
    if column and column <= len(line) + 1:
        indent = len(safe_line(line[: column - 1].expandtabs(4)))
        width = len(safe_line(line[: end - 1].expandtabs(4))) - indent if end else 1
        found += [(f"{'':>6} | ", _GUTTER), (" " * indent + "^" * max(width, 1) + "\n", "bold red")]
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
