"""One of the `stages` of a [[pipeline]]: a path that may hold {name} and end in #entry."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Final

from spvguard.inputs.kinds import MODULE_SUFFIXES
from spvguard.model.errors import SetupError
from spvguard.storage.snapshot import Snapshot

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
        if "#" in path.rpartition("/")[2] and not path.lower().endswith(MODULE_SUFFIXES):
            path, _, module = path.rpartition("#")
            entry = f"{module}#{entry}"
        #: An entry point, an embedded module, or `module#entry`.
        self.entry = entry
        self._path = Path(os.path.normpath(folder / path.replace(NAME, _HOLE))).as_posix()
        self.varies = _HOLE in self._path
        #: The whole path, or the folder above the first NAME.
        self.fixed = next(
            p for p in (Path(self._path), *Path(self._path).parents) if _HOLE not in str(p)
        )
        self._rest = Path(self._path).relative_to(self.fixed).as_posix()
        first, *others = map(re.escape, self._rest.split(_HOLE))
        self._regex = re.compile(first + "([^/]+)" + r"(?:\1)".join(others))

    def place(self, name: str) -> Path:
        return Path(self._path.replace(_HOLE, name))

    def name_in(self, place: Path) -> str | None:
        """What NAME stands for if this is the path, which lies below the fixed folder."""
        match = self.varies and self._regex.fullmatch(place.relative_to(self.fixed).as_posix())
        return match[1] if match else None

    def names_in(self, folder: Path, snapshot: Snapshot) -> set[str]:
        """The names of the files that match, where `folder` stands for the fixed one."""
        found = [Path()]
        for part in self._rest.split("/"):
            if _HOLE not in part:
                found = [each / part for each in found if snapshot.exists(folder / each / part)]
                continue
            fits = re.compile(".+".join(map(re.escape, part.split(_HOLE)))).fullmatch
            found = [
                each / name
                for each in found
                for name in snapshot.listing(folder / each)
                if fits(name) and not name.startswith(".")
            ]
        return {name for each in found if (name := self.name_in(self.fixed / each))}
