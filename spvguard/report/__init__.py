"""One renderer for each output format."""

from importlib import import_module
from typing import Final

from spvguard.report.text import Span, plain
from spvguard.runs.results import Report

#: Each is a module of this package with `spans(report)`.
STYLED_FORMATS: Final = ("full", "concise", "summary")
#: The others have `render(report)`.
FORMATS: Final = (*STYLED_FORMATS, "json", "sarif", "github", "junit")
#: These are read by people. The others give each file all its errors.
_FOLDING_FORMATS: Final = ("full", "concise", "github")


def spans(report: Report, format: str) -> list[Span]:
    if format in _FOLDING_FORMATS and not any(file.diagnostics for file in report.files):
        return []
    renderer = import_module(f"spvguard.report.{format}")
    if format in _FOLDING_FORMATS and report.exit_code:
        from spvguard.report.header_errors import folded

        report = folded(report)
    return renderer.spans(report) if format in STYLED_FORMATS else [(renderer.render(report), "")]


def render(report: Report, format: str) -> str:
    return plain(spans(report, format))
