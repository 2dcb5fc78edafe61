"""Shows a header's compile error once, however many sources include the header."""

from spvguard.engine.input_rules import COMPILE_ERROR
from spvguard.model.diagnostic import Diagnostic
from spvguard.report.text import counted
from spvguard.runs.results import Report


def folded(report: Report) -> Report:
    """The report with each such error only under its first source, which counts the others."""
    sources: dict[object, dict[str, None]] = {}
    for file in report.files:
        for diagnostic in file.diagnostics:
            if key := _key(diagnostic):
                sources.setdefault(key, {})[file.path] = None
    if all(len(paths) == 1 for paths in sources.values()):
        return report

    def shown(path: str, diagnostic: Diagnostic) -> list[Diagnostic]:
        paths = sources.get(_key(diagnostic), {path: None})
        if len(paths) == 1:
            return [diagnostic]
        message = (
            f"{diagnostic.message}; this also breaks {counted(len(paths) - 1, 'other source')}"
        )
        return [diagnostic._replace(message=message)] if path == next(iter(paths)) else []

    files = [
        file._replace(
            diagnostics=[kept for found in file.diagnostics for kept in shown(file.path, found)]
        )
        for file in report.files
    ]
    return report._replace(files=files)


def _key(diagnostic: Diagnostic) -> object:
    is_placed = diagnostic.rule == COMPILE_ERROR.id and diagnostic.source
    return (diagnostic.source, diagnostic.message) if is_placed else None
