"""One line for each diagnostic, in the form that compilers use and IDEs parse."""

from spvguard.project.results import Report
from spvguard.report.text import Span, headline


def spans(report: Report) -> list[Span]:
    return [s for file in report.files for each in file.diagnostics for s in headline(file, each)]
