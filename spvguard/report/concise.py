"""One line for each diagnostic, in the form that compilers use and IDEs parse."""

from spvguard.report.text import Span, headline
from spvguard.runs.results import Report


def spans(report: Report) -> list[Span]:
    return [s for file in report.files for each in file.diagnostics for s in headline(file, each)]
