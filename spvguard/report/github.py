"""Workflow commands, which GitHub Actions shows as annotations."""

from spvguard.model.diagnostic import Diagnostic
from spvguard.report import text
from spvguard.report.repository import RepositoryPaths
from spvguard.runs.results import FileReport, Report


def render(report: Report) -> str:
    paths = RepositoryPaths()
    return "".join(
        _command(file, diagnostic, paths)
        for file in report.files
        for diagnostic in file.diagnostics
    )


def _command(file: FileReport, diagnostic: Diagnostic, paths: RepositoryPaths) -> str:
    path, line, column = text.place(file, diagnostic)
    end = diagnostic.source and diagnostic.source.end_column
    if diagnostic.source and not text.source_file(file, diagnostic.source):
        (path, line, column), end = text.module_place(file, diagnostic), None
    path = paths.of(file, path).as_posix()
    properties = {"file": path, "line": line, "col": column}
    properties |= {"endColumn": end} if end else {}
    properties["title"] = diagnostic.name
    head = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items())
    # The log shows the message alone, so it includes the location.
    lines = [f"{text.place(file, diagnostic)}: {text.message(file, diagnostic)}"]
    lines += [f"help: {help}"] if (help := text.help_line(diagnostic)) else []
    return f"::{diagnostic.severity} {head}::{'%0A'.join(map(_data, lines))}\n"


def _data(value: str) -> str:
    return text.printable(value.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(value: str) -> str:
    return _data(value).replace(":", "%3A").replace(",", "%2C")
