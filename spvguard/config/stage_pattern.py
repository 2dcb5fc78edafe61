"""One of the `stages` of a [[pipeline]]: a path that may hold {name} and {path}, and #entry."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Final

from spvguard.config import enumerants
from spvguard.inputs.kinds import MODULE_SUFFIXES
from spvguard.model.errors import SetupError
from spvguard.model.pipeline import StageName
from spvguard.storage import paths
from spvguard.storage.snapshot import Snapshot

#: Each placeholder with the text that it stands for in one pipeline, sorted by placeholder.
Names = tuple[tuple[str, str], ...]

_PATH: Final = "{path}"
_MATCHES: Final = {"{name}": "[^/]+", _PATH: "[^/]+(?:/[^/]+)*"}
_PLACEHOLDER: Final = re.compile(r"(\{name\}|\{path\})")
#: For the word that marks a vertex shader's file, those of tessellation and geometry shaders.
_MIDDLE_STAGES: Final = {
    "vert": ("tesc", "tese", "geom"),
    "vs": ("hs", "ds", "gs", "tcs", "tes"),
}


class StagePattern:
    def __init__(self, text: str, folder: Path) -> None:
        """Raises SetupError."""
        self.text = text
        self._folder = folder
        self._path, entry = _split(text)
        #: An entry point, an embedded module, or `module#entry`; and the entry point's stage.
        self._entry, self._stage = _split_entry(entry)
        self.placeholders = frozenset(_PLACEHOLDER.findall(self._path))
        self.entry_placeholders = frozenset(_PLACEHOLDER.findall(entry))
        parts = os.path.normpath(self._path).replace("\\", "/").split("/")
        first = next((n for n, part in enumerate(parts) if "{" in part), len(parts))
        start = "".join(f"{part}/" for part in parts[:first])
        #: The whole path, or the folder above the first placeholder.
        self.fixed = paths.absolute(os.path.normpath(folder / start))
        self._rest = "/".join(parts[first:])
        self._regex = _regex(self._rest)

    def place(self, names: Names) -> Path:
        return self.fixed / _filled(self._rest, names) if self._rest else self.fixed

    def stage_name(self, file: str, names: Names) -> StageName:
        return StageName(file, _filled(self._entry, names), self._stage)

    def names_of(self, place: Path) -> Names | None:
        """None if the place does not match the pattern. It must lie below the fixed folder."""
        match = self._regex.fullmatch(place.relative_to(self.fixed).as_posix())
        if match is None:
            return None
        return tuple(
            (placeholder, match[placeholder.strip("{}")])
            for placeholder in sorted(self.placeholders)
        )

    def glob(self) -> str | None:
        """What matches all of its files from the config's folder. None if they lie outside."""
        if not self.fixed.is_relative_to(self._folder):
            return None
        path = (self.fixed.relative_to(self._folder) / self._rest).as_posix()
        pattern = f"/{path}".replace("[", "[[]").replace(f"/{_PATH}", "/**/*")
        return _PLACEHOLDER.sub("*", pattern)

    def middle_stages(self) -> list[StagePattern]:
        """If this names vertex shaders, the likely names of the stages that can follow them."""
        found = []
        for vertex, others in _MIDDLE_STAGES.items():
            word = re.compile(f"(?<![a-zA-Z]){vertex}(?![a-zA-Z])")
            if self.placeholders and word.search(self._path):
                found += [
                    StagePattern(word.sub(other, self._path), self._folder) for other in others
                ]
        return found

    def places_in(
        self, folder: Path, snapshot: Snapshot, may_enter: Callable[[Path], bool]
    ) -> Iterator[Path]:
        """The places that may match. `folder` is where the fixed folder lies on disk.

        {path} leads only into folders whose places `may_enter` accepts.
        """
        pending = [(Path(), self._rest.split("/"))]
        while pending:
            found, parts = pending.pop()
            if not parts:
                yield self.fixed / found
            elif "{" not in parts[0]:
                if snapshot.exists(folder / found / parts[0]):
                    pending.append((found / parts[0], parts[1:]))
            elif _PATH not in parts[0]:
                fits = _regex(parts[0]).fullmatch
                listing = snapshot.listing(folder / found)
                pending += [(found / n, parts[1:]) for n in listing if n[0] != "." and fits(n)]
            else:
                for name, is_folder in snapshot.listing(folder / found).items():
                    if name[0] != "." and (not is_folder or may_enter(self.fixed / found / name)):
                        pending.append((found / name, parts if is_folder else []))


def _split(text: str) -> tuple[str, str]:
    """The path, and what follows its `#`."""
    path, mark, entry = text.replace("\\", "/").rpartition("#")
    if not mark or "/" in entry:
        path, mark, entry = path + mark + entry, "", ""
    if not path or (mark and not entry) or re.search(r"[*?{}\0]", _PLACEHOLDER.sub("", text)):
        raise SetupError(
            f"the stage '{text}' is not a path, a path with {{name}} or {{path}}, "
            "or one of them with #entry or #entry:stage"
        )
    if "#" in path.rpartition("/")[2] and not path.lower().endswith(MODULE_SUFFIXES):
        path, _, module = path.rpartition("#")
        entry = f"{module}#{entry}"
    return path, entry


def _split_entry(text: str) -> tuple[str, str]:
    """Splits `entry:stage`. Any other colon, such as Rust's `::`, is part of the name."""
    entry, colon, stage = text.rpartition(":")
    if colon and not entry.endswith(":"):
        with suppress(SetupError):
            return entry, enumerants.stage(stage)
    return text, ""


def _filled(text: str, names: Names) -> str:
    values = dict(names)
    return _PLACEHOLDER.sub(lambda match: values[match[0]], text)


def _regex(pattern: str) -> re.Pattern[str]:
    """A placeholder stands for the same text wherever it is repeated."""
    pieces = _PLACEHOLDER.split(pattern)
    regex = ""
    for position, piece in enumerate(pieces):
        if piece not in _MATCHES:
            regex += re.escape(piece)
        elif piece in pieces[:position]:
            regex += f"(?P={piece[1:-1]})"
        else:
            regex += f"(?P<{piece[1:-1]}>{_MATCHES[piece]})"
    return re.compile(regex)
