"""One source of settings: the top of a config, a [directory] table, or the flags."""

from __future__ import annotations

import os
import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from spvguard.model.errors import SetupError
from spvguard.storage import files

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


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
    """Patterns as in a .gitignore that lies beside the config."""

    def __init__(self, config: Path, patterns: list[str]) -> None:
        """Raises SetupError for a pattern that would match nothing, whatever was meant."""
        for each in patterns:
            if any(part[:1].isalnum() for part in each.split("\\")[1:]):
                raise SetupError(f"'{each}': a glob separates folders with /, also on Windows")
            if ".." in each.removeprefix("!").split("/"):
                raise SetupError(f"'{each}': a glob cannot reach out of its config's folder")
        self.patterns = patterns
        self._config = config
        self._prefix = os.path.normcase(os.path.join(config.parent, ""))

    @cached_property
    def _spec(self) -> GitIgnoreSpec:
        """Compiled on first use: a build names its files, and needs no globs."""
        from pathspec import GitIgnoreSpec

        anchored = [each[1:] if each.startswith("./") else each for each in self.patterns]
        try:
            return GitIgnoreSpec.from_lines(anchored, backend="simple")
        except (ValueError, re.error) as problem:
            raise SetupError(f"{files.display(self._config)}: a glob is wrong: {problem}") from None

    def verdict(self, path: Path, is_folder: bool = False) -> bool | None:
        """True if the path matches, False if a `!` pattern takes it out, else None."""
        text = path.as_posix()
        if not os.path.normcase(text).startswith(self._prefix):
            return None
        return self._spec.check_file(text[len(self._prefix) :] + "/" * is_folder).include
