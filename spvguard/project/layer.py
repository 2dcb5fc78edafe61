"""One source of settings: the top of a config, a [directory] table, or the flags."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

from spvguard.errors import SetupError


class Layer:
    #: The keys whose values add up over the layers; for all others the last one counts.
    ADDING_UP: ClassVar = ("include", "exclude", "ignore", "per-file-ignores", "universal-limits")

    def __init__(self, origin: str, folder: Path, values: dict[str, Any]) -> None:
        self.origin = origin
        #: What its paths are relative to.
        self.folder = folder
        #: Checked and converted, by config key; only those that it sets.
        self.values = values


class Globs:
    """Patterns as in a .gitignore that lies in `folder`."""

    def __init__(self, folder: Path, patterns: list[str]) -> None:
        from pathspec import GitIgnoreSpec

        self.patterns = patterns
        self._prefix = folder.as_posix().rstrip("/") + "/"
        anchored = [each[1:] if each.startswith("./") else each for each in patterns]
        try:
            self._spec = GitIgnoreSpec.from_lines(anchored, backend="simple")
        except ValueError as problem:
            raise SetupError(str(problem)) from None

    def verdict(self, path: Path, is_folder: bool = False) -> bool | None:
        """True if the path matches, False if a `!` pattern takes it out, else None."""
        text = path.as_posix()
        if not text.startswith(self._prefix):
            return None
        return self._spec.check_file(text[len(self._prefix) :] + "/" * is_folder).include
