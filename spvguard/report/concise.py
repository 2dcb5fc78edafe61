"""One line for each diagnostic, in the form that compilers use and IDEs parse."""

from spvguard.report.text import Span, headline
from spvguard.runs.results import Report


def spans(report: Report) -> list[Span]:
    headlines = (
        headline(file, diagnostic) for file in report.files for diagnostic in file.diagnostics
    )
    return [span for line in headlines for span in line]
