"""One of the `stages` of a [[pipeline]]: a path that may hold {name} and end in #entry."""

from __future__ import annotations

import glob
import os
import re
from pathlib import Path
from typing import Final

from spvguard.errors import SetupError

NAME: Final = "{name}"
#: Stands for NAME once the config's folder is in front, since that folder may be called anything.
_HOLE: Final = "\0"


class StagePattern:
    def __init__(self, text: str, folder: Path) -> None:
        """Raises SetupError."""
        self.text = text
        path, mark, entry = text.replace("\\", "/").rpartition("#")
        if not mark or "/" in entry:
            path, mark, entry = path + mark + entry, "", ""
        if not path or (mark and not entry) or re.search(r"[*?{}\0]", text.replace(NAME, "")):
            raise SetupError(
                f"the stage '{text}' is not a path, a path with {NAME}, or one of them with #entry"
            )
        self.entry = entry
        self._path = Path(os.path.normpath(folder / path.replace(NAME, _HOLE))).as_posix()
        self.varies = _HOLE in self._path
        #: The whole path, or the folder above the first NAME.
        self.fixed = Path(self._path.partition(_HOLE)[0] + "-" * self.varies)
        self.fixed = self.fixed.parent if self.varies else self.fixed
        first, *rest = map(re.escape, self._path.split(_HOLE))
        self._regex = re.compile(first + "([^/]+)" + r"(?:\1)".join(rest)) if rest else None

    def place(self, name: str) -> Path:
        return Path(self._path.replace(_HOLE, name))

    def name_in(self, place: Path) -> str | None:
        """What NAME stands for if this is the path."""
        match = self._regex.fullmatch(place.as_posix()) if self._regex else None
        return match[1] if match else None

    def names_in(self, folder: Path) -> set[str]:
        """Of the files that match, where `folder` stands for the fixed one."""
        rest = Path(self._path).relative_to(self.fixed).as_posix()
        found = glob.iglob(glob.escape(rest).replace(_HOLE, "*"), root_dir=folder)
        return {name for each in found if (name := self.name_in(self.fixed / each))}
