"""The outcome of a run. It mirrors the JSON report."""

from pathlib import Path
from typing import Any, Final, NamedTuple

from spvguard.engine import input_rules
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.storage.snapshot import Snapshot

FORMAT_VERSION: Final = 1
CHECKED: Final = "checked"
UNREADABLE: Final = "unreadable"


class FileReport(NamedTuple):
    path: str
    #: CHECKED or UNREADABLE.
    status: str
    diagnostics: list[Diagnostic]
    #: How many findings `ignore` muted, and how many errors the baseline allowed.
    muted: int = 0
    baselined: int = 0
    #: Whether neither target-env nor a profile named the target.
    target_is_auto: bool = False
    #: The top of its project. Reports quote no source file from outside it.
    root: Path | None = None
    #: How many modules the file holds; one if that is not known.
    modules: int = 1
    #: Whether a muted, baselined or downgraded error kept part of the file from being checked.
    is_partly_checked: bool = False
    #: What the file was read from, for quoting its source.
    snapshot: Snapshot | None = None
    #: The names of the profiles that the config gives it.
    profiles: tuple[str, ...] = ()

    @property
    def errors(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.severity == ERROR]


class Report(NamedTuple):
    files: list[FileReport]
    #: Remarks on the run that fail nothing, such as stale baseline entries.
    notices: list[str]

    @property
    def version(self) -> int:
        return FORMAT_VERSION

    @property
    def exit_code(self) -> int:
        """0 without errors, 1 with errors in modules, 2 if a file could not be checked."""
        rules = {error.rule for file in self.files if file.diagnostics for error in file.errors}
        return 2 if rules & input_rules.UNCHECKED else int(bool(rules))

    def errors_first(self) -> "Report":
        """With the files that fail first, and each file's errors before its warnings."""
        files = [
            file._replace(diagnostics=sorted(file.diagnostics, key=_is_warning))
            for file in sorted(self.files, key=lambda file: not file.errors)
        ]
        return self._replace(files=files)

    def as_json(self) -> dict[str, Any]:
        files = [
            {
                "path": file.path,
                "status": file.status,
                "diagnostics": [diagnostic.as_json() for diagnostic in file.diagnostics],
            }
            for file in self.files
        ]
        return {"version": self.version, "files": files}


def _is_warning(diagnostic: Diagnostic) -> bool:
    return diagnostic.severity != ERROR
