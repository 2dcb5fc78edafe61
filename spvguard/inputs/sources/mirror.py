"""A temporary copy of some sources and their includes, for the compiler to read.

The compiler then sees the snapshot's text, such as the staged one, and nothing that the cache
key lacks.
"""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Final

from spvguard.inputs.compilers.compiler import Compiler
from spvguard.inputs.sources.directives import text_of
from spvguard.inputs.sources.includes import SourceTree
from spvguard.inputs.sources.rewriting import encoded, relative_name

#: Put in front of an absolute include that the snapshot lacks, lest the compiler find it on disk.
_ABSENT: Final = "spvguard-absent:"


@contextmanager
def mirror_of(trees: Sequence[SourceTree], compiler: Compiler) -> Iterator[Mirror]:
    """Raises OSError."""
    with tempfile.TemporaryDirectory(prefix="spvguard-", ignore_cleanup_errors=True) as folder:
        yield Mirror(list(dict.fromkeys(trees)), compiler, Path(os.path.realpath(folder)))


class Mirror:
    def __init__(self, trees: Sequence[SourceTree], compiler: Compiler, folder: Path) -> None:
        self.folder = folder
        self._compiler = compiler
        files = {file: tree for tree in trees for file in tree.files}
        links = {link: target for tree in trees for link, target in tree.links.items()}
        places = {path.parent for path in (*files, *links)}
        places.update(folder for tree in trees for folder in tree.folders)
        #: The common ancestor on each drive, and its copy. Windows limits the length of a path.
        self._tops: dict[str, tuple[Path, Path]] = {}
        for number, anchor in enumerate(sorted({place.anchor for place in places})):
            top = os.path.commonpath([place for place in places if place.anchor == anchor])
            self._tops[anchor] = Path(top), folder / f"spvguard{number}"
        #: The original of each file that was written under another name.
        self._originals: dict[Path, Path] = {}
        for place in sorted(places):
            self._copy_of(place).mkdir(parents=True, exist_ok=True)
        for file, tree in files.items():
            self.write(tree, file, tree.files[file], file.name)
        for link, target in links.items():
            _link(self._copy_of(link), self._copy_of(target))

    def write(self, tree: SourceTree, original: Path, content: bytes, name: str) -> str:
        """Writes a stand-in for a file of the tree, in that file's folder. Returns its argument."""
        stand_in = original.with_name(name)
        self._originals[stand_in] = original
        if b"\n" not in content and b"\r" in content:
            # glslang counts no line that ends in CR alone, so all its positions would be on line 1.
            content = encoded(text_of(content))
        if tree.absolute or tree.pasted:
            text = text_of(content)
            if (redirected := self.redirected(tree, original.parent, text)) != text:
                content = encoded(redirected)
        if b"\r" in content and b"\0" not in content:
            # glslang ends a line at a lone CR, but does not count it. Zeros are those of UTF-16.
            content = re.sub(rb"\r(?!\n)", b"\n", content)
        self._copy_of(stand_in).write_bytes(content)
        return self.argument(stand_in)

    def redirected(self, tree: SourceTree, folder: Path, text: str) -> str:
        """The text of a file in `folder`, with absolute includes led to their copies."""
        for name, file in tree.absolute.items():
            if self._compiler.takes_absolute_includes or not _is_absolute(name):
                new = relative_name(self._copy_of(file), self._copy_of(folder)) if file else ""
                # Slang's `import` may leave out the suffix.
                for old in (f'"{name}"', f"<{name}>", f'"{name.removesuffix(".slang")}"'):
                    if new or old[1:-1] == name:
                        text = text.replace(old, f'"{new or _ABSENT + name}"')
        if tree.pasted and self._compiler.takes_absolute_includes:
            words = "|".join(map(re.escape, sorted(tree.pasted, key=len, reverse=True)))
            text = re.sub(
                rf'(?<![\w./":-])(?:{words})(?![\w.-])',
                lambda word: self._copy_of(tree.pasted[word[0]]).as_posix(),
                text,
            )
        return text

    def argument(self, original: Path) -> str:
        """The path of a file's copy, for a compiler that runs in `folder`."""
        return "./" + self._copy_of(original).relative_to(self.folder).as_posix()

    def original(self, printed: str) -> Path | None:
        """The file whose copy has this path. None for any other path, such as one from `#line`."""
        if "\0" in printed or printed.startswith(("//", "\\\\")):
            return None
        path = Path(os.path.realpath(self.folder / printed.replace("\\", "/")))
        for top, copy in self._tops.values():
            if path.is_relative_to(copy):
                place = top / path.relative_to(copy)
                return self._originals.get(place, place)
        return None

    def with_original_paths(self, text: str) -> str:
        for top, copy in self._tops.values():
            for spelling in (str(copy), copy.as_posix(), f"./{copy.name}"):
                text = text.replace(spelling, top.as_posix())
        if "spvguard-" in text:
            for stand_in, original in self._originals.items():
                text = text.replace(f"/{stand_in.name}", f"/{original.name}")
        return text.replace(_ABSENT, "")

    def _copy_of(self, original: Path) -> Path:
        top, copy = self._tops[original.anchor]
        return copy.joinpath(*original.parts[len(top.parts) :])


def _is_absolute(name: str) -> bool:
    return name.startswith("/") or os.path.isabs(name)


def _link(link: Path, target: Path) -> None:
    """Links or copies the target, unless the name exists already in another letter case."""
    if os.path.lexists(link):
        return
    if os.name != "nt":
        link.symlink_to(target)
    elif target.is_dir():
        # On Windows, making a link takes a privilege.
        shutil.copytree(target, link)
    else:
        shutil.copyfile(target, link)
