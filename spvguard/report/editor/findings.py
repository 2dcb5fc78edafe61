"""Puts each finding into the file that it is about, once for all the modules that have it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Final, NamedTuple

from lsprotocol import types

from spvguard.config.project import Job
from spvguard.engine.catalog import all_rules
from spvguard.engine.input_rules import COMPILE_ERROR
from spvguard.engine.rule import Rule
from spvguard.inputs.sources.directives import scan
from spvguard.inputs.sources.rewriting import encoded
from spvguard.model.diagnostic import ERROR, Diagnostic, Related
from spvguard.report import text
from spvguard.report.editor.places import EditorPlaces
from spvguard.storage import paths
from spvguard.workflows.server.notices import Notice
from spvguard.workflows.server.open_files import CheckedFile, OpenFiles

SOURCE: Final = "spvguard"
_MOST_NAMED_MODULES: Final = 3


class PlacedFinding(NamedTuple):
    path: Path
    range: types.Range
    #: Whether the range is in shader source, as the compiler has read it.
    is_in_source: bool
    #: The same fault in each variant and each source that has it.
    cases: list[tuple[CheckedFile, Diagnostic]]

    @property
    def first(self) -> Diagnostic:
        return self.cases[0][1]


def placed(checked: Sequence[CheckedFile], places: EditorPlaces) -> list[PlacedFinding]:
    found: dict[object, PlacedFinding] = {}
    for file in checked:
        for diagnostic in file.report.diagnostics:
            own, line = file.job.path, diagnostic.line or 1
            in_source = _in_source(file.job, diagnostic, diagnostic.excerpt.source, places)
            path, range = in_source or (own, places.range(own, line, diagnostic.column))
            # The ids in a message differ between modules, and a cause does not.
            what = (diagnostic.cause, diagnostic.amount) if diagnostic.cause else diagnostic.message
            key = places.uri(path), repr(range), diagnostic.name, diagnostic.severity, what
            finding = found.setdefault(key, PlacedFinding(path, range, bool(in_source), []))
            finding.cases.append((file, diagnostic))
    return list(found.values())


def by_uri(
    findings: Sequence[PlacedFinding], files: OpenFiles, places: EditorPlaces
) -> dict[str, list[types.Diagnostic]]:
    """For the open files, and for those in which an open file causes or has a fault."""
    shown: dict[str, list[types.Diagnostic]] = {}
    for finding in findings:
        shown.setdefault(places.uri(finding.path), []).append(as_diagnostic(finding, places))
    for uri, pointer in _pointers(findings, places):
        shown.setdefault(uri, []).append(pointer)
    for path, message, line, column in files.config_faults:
        fault = types.Diagnostic(
            places.range(path, line, column), message, types.DiagnosticSeverity.Error, source=SOURCE
        )
        shown.setdefault(places.uri(path), []).append(fault)
    for path, message, line in _notices(files, places):
        range, severity = places.range(path, line), types.DiagnosticSeverity.Warning
        notice = types.Diagnostic(range, text.printable(message), severity, source=SOURCE)
        shown.setdefault(places.uri(path), []).append(notice)
    return shown


def _notices(files: OpenFiles, places: EditorPlaces) -> Iterator[Notice]:
    yield from files.idle_settings
    for notice in files.idle_comments:
        if places.document(notice.path):
            lines = places.lines(notice.path)
            numbers = [line for _, line in places.numbered(notice.path, notice.line)]
            with_comment = [n for n in numbers if "spvguard" in "".join(lines[n - 1 : n]).lower()]
            yield from (notice._replace(line=line) for line in with_comment[:1])


def as_diagnostic(finding: PlacedFinding, places: EditorPlaces) -> types.Diagnostic:
    file, first = finding.cases[0]
    rule, severities = rule_of(first), types.DiagnosticSeverity
    notes = [
        types.DiagnosticRelatedInformation(_location(file, first, note, places), note.message)
        for note in first.related
    ]
    return types.Diagnostic(
        finding.range,
        text.printable(_message(finding)),
        severities.Error if first.severity == ERROR else severities.Warning,
        code=first.name,
        code_description=types.CodeDescription(rule.link) if rule and rule.link else None,
        source=SOURCE,
        related_information=notes or None,
    )


def rule_of(diagnostic: Diagnostic) -> Rule | None:
    return _rules().get((diagnostic.rule, diagnostic.vuid)) or _rules().get((diagnostic.rule, ""))


@cache
def _rules() -> dict[tuple[str, str | None], Rule]:
    rules = all_rules()[::-1]
    return {(rule.id, vuid): rule for rule in rules for vuid in ("", rule.vuid)}


def _message(finding: PlacedFinding) -> str:
    names = [
        case.module or "" if file.job.path == finding.path else text.module_name(file.report, case)
        for file, case in finding.cases
    ]
    names = list(dict.fromkeys(names))
    if len(names) > _MOST_NAMED_MODULES:
        names[_MOST_NAMED_MODULES:] = [f"{len(names) - _MOST_NAMED_MODULES} more"]
    profiles = dict.fromkeys(name for _, case in finding.cases for name in case.profiles)
    details = [f"in {', '.join(names)}"] if all(names) else []
    details += text.conditions(
        finding.cases[0][0].report, finding.first._replace(profiles=list(profiles))
    )
    return finding.first.message + (f" ({'; '.join(details)})" if details else "")


def _in_source(
    job: Job, where: Diagnostic | Related, quote: str, places: EditorPlaces
) -> tuple[Path, types.Range] | None:
    """In assembly and in embedded modules, the file's own line goes before debug information."""
    source = where.source
    is_compiled = isinstance(where, Diagnostic) and where.rule == COMPILE_ERROR.id
    if not source or (where.line and not is_compiled):
        return None
    written = places.written_at(job, source, quote)
    return written and (written[0], places.range(*written, source.column, source.end_column))


def _location(
    file: CheckedFile, diagnostic: Diagnostic, note: Related, places: EditorPlaces
) -> types.Location:
    quote = diagnostic.excerpt.quotes.get(str(note.instruction), "")
    own = paths.absolute(note.path or file.job.path)
    in_source = _in_source(file.job, note, quote if own == file.job.path else "", places)
    path, range = in_source or (own, places.range(own, note.line or 1))
    return types.Location(places.uri(path), range)


def _pointers(
    findings: Sequence[PlacedFinding], places: EditorPlaces
) -> Iterator[tuple[str, types.Diagnostic]]:
    """An open source would look clean while its errors are in a header that is not open."""
    first_errors: dict[Path, PlacedFinding] = {}
    for finding in findings:
        if finding.first.severity == ERROR and not places.document(finding.path):
            for file, _ in finding.cases:
                first_errors.setdefault(file.job.path, finding)
    for source, finding in first_errors.items():
        if places.document(source):
            there = types.Location(places.uri(finding.path), finding.range)
            where = f"{paths.display(finding.path)}:{finding.range.start.line + 1}"
            pointer = types.Diagnostic(
                places.range(source, _include_line(places.lines(source), finding.path)),
                text.printable(f"this shader has an error in {where}"),
                types.DiagnosticSeverity.Information,
                source=SOURCE,
                related_information=[
                    types.DiagnosticRelatedInformation(there, finding.first.message)
                ],
            )
            yield places.uri(source), pointer


def _include_line(lines: list[str], header: Path) -> int:
    """The line that includes or imports the header itself, or else the first."""
    for number, line in enumerate(lines, 1):
        if header.stem in line:
            facts = scan(encoded(line))
            named = [*(include.name for include in facts.includes), *facts.imports]
            if any(re.search(rf"(?<![\w-]){re.escape(header.stem)}(?![\w-])", n) for n in named):
                return number
    return 1
