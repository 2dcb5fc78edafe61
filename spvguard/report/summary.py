"""`--format summary`: a row for each cause, with the files that it fails on each profile."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.report.cause_groups import device_causes
from spvguard.report.text import Span, safe_line
from spvguard.runs.results import Report

#: The heading of the column for diagnostics that depend on no profile.
_NO_PROFILE: Final = "no profile"


class _Finding(NamedTuple):
    cause: str
    path: str
    profile: str
    is_error: bool
    amount: float | None


class _TableRow(NamedTuple):
    cells: list[str]
    style: str = ""


def spans(report: Report) -> list[Span]:
    shared = device_causes(diagnostic for file in report.files for diagnostic in file.diagnostics)
    findings = [
        _Finding(
            _cause(diagnostic, shared),
            file.path,
            profile,
            diagnostic.severity == ERROR,
            diagnostic.amount,
        )
        for file in report.files
        for diagnostic in file.diagnostics
        for profile in diagnostic.profiles or [_NO_PROFILE]
    ]
    if not findings:
        return []
    configured = [name for file in report.files for name in file.profiles]
    profiles = list(dict.fromkeys(configured + [finding.profile for finding in findings]))
    errors = [finding for finding in findings if finding.is_error]
    warnings = [finding for finding in findings if not finding.is_error]
    return _aligned([*_error_rows(errors, profiles), *_warning_rows(warnings, profiles)])


def _error_rows(errors: list[_Finding], profiles: list[str]) -> Iterator[_TableRow]:
    if not errors:
        return
    causes_by_path: dict[str, set[str]] = {}
    for error in errors:
        causes_by_path.setdefault(error.path, set()).add(error.cause)
    yield _TableRow(["errors", *profiles, "only cause"], "bold")
    for cause, group in _by_cause(errors):
        alone = [member for member in group if len(causes_by_path[member.path]) == 1]
        yield _TableRow([_label(cause, group), *_counts(group, profiles), _count(alone)])
    yield _TableRow(["files with errors", *_counts(errors, profiles), ""], "bold")


def _warning_rows(warnings: list[_Finding], profiles: list[str]) -> Iterator[_TableRow]:
    if warnings:
        yield _TableRow(["warnings", *profiles, ""], "bold")
    for cause, group in _by_cause(warnings):
        yield _TableRow([_label(cause, group), *_counts(group, profiles), ""])


def _cause(diagnostic: Diagnostic, shared: set[str | None]) -> str:
    if not diagnostic.cause:
        return diagnostic.rule
    is_shared = diagnostic.cause in shared
    return diagnostic.cause if is_shared else f"{diagnostic.rule}: {diagnostic.cause}"


def _by_cause(findings: list[_Finding]) -> list[tuple[str, list[_Finding]]]:
    """The cause with the most files comes first."""
    groups: dict[str, list[_Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.cause, []).append(finding)
    return sorted(groups.items(), key=lambda item: (-len({f.path for f in item[1]}), item[0]))


def _label(cause: str, group: list[_Finding]) -> str:
    amounts = [member.amount for member in group if member.amount is not None]
    return f"{cause} (up to {max(amounts, key=abs)})" if amounts else cause


def _counts(findings: list[_Finding], profiles: list[str]) -> list[str]:
    return [_count(finding for finding in findings if finding.profile == name) for name in profiles]


def _count(findings: Iterable[_Finding]) -> str:
    return str(len({finding.path for finding in findings}) or "-")


def _aligned(rows: list[_TableRow]) -> list[Span]:
    table = [[safe_line(cell) for cell in row.cells] for row in rows]
    first_width, *widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = [
        "  ".join([label.ljust(first_width), *map(str.rjust, numbers, widths)]).rstrip() + "\n"
        for label, *numbers in table
    ]
    return [(line, row.style) for line, row in zip(lines, rows, strict=True)]
