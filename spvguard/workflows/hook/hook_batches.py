"""Joins the runs of the hook over which pre-commit splits a long list of names.

They follow one another, and nothing tells a run that it is not the only one. So a run with a long
list leaves a record in git's folder, and the next one carries on from it if its names are all new.
"""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final

from spvguard.model.diagnostic import Diagnostic
from spvguard.runs.results import Report
from spvguard.storage import writing
from spvguard.storage.git import Repository
from spvguard.workflows.hook.bystanders import BATCHES_NAME, is_long_list

_LONGEST_PAUSE_SECONDS: Final = 60


class HookBatch:
    def __init__(self, repository: Repository, names: Sequence[str], options: object) -> None:
        """`options` is all else that the runs of one list have in common."""
        self._path = Path(repository.git_folder, BATCHES_NAME)
        self._options = _digest(options)
        self._may_go_on = is_long_list(names)
        #: Those of this run and the earlier ones.
        self.all_names = list(names)
        self._shown: set[str] = set()
        with suppress(OSError, ValueError):
            is_recent = time.time() - self._path.stat().st_mtime < _LONGEST_PAUSE_SECONDS
            options, earlier, shown = json.loads(self._path.read_bytes())
            self._path.unlink()
            if names and is_recent and options == self._options and set(names).isdisjoint(earlier):
                self.all_names += earlier
                self._shown.update(shown)

    def news(self, report: Report) -> Report:
        """The report without the diagnostics that an earlier run has shown."""
        files = []
        for file in report.files:
            unseen = [
                diagnostic
                for diagnostic in file.diagnostics
                if _key(file.path, diagnostic) not in self._shown
            ]
            if unseen or not file.diagnostics:
                files.append(file._replace(diagnostics=unseen))
        if self._may_go_on:
            shown = [
                _key(file.path, diagnostic) for file in files for diagnostic in file.diagnostics
            ]
            record = [self._options, self.all_names, [*self._shown, *shown]]
            with suppress(OSError):
                writing.replace(self._path, json.dumps(record).encode())
        return Report(files, report.notices)


def _key(path: str, diagnostic: Diagnostic) -> str:
    return _digest((path, diagnostic.as_json()))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
