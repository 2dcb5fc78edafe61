"""Notices the files that a compiler has read from the disk, and not from their copies.

Macros can paste an absolute path together from pieces that no reading of the text finds.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from spvguard.inputs.compilers.compiler import DEPFILE, Message
from spvguard.inputs.debug_text import named_files
from spvguard.inputs.sources.directives import is_path
from spvguard.inputs.sources.includes import SourceTree
from spvguard.inputs.sources.mirror import Mirror


class ForeignFileError(Exception):
    """The message is a clause that follows the compiler's name."""

    def __init__(self, message: str, help: str) -> None:
        super().__init__(message)
        self.help = help


def refuse_foreign_files(
    tree: SourceTree, mirror: Mirror, module: bytes, errors: Sequence[Message]
) -> None:
    """Raises ForeignFileError unless the disk has the very text that is to be judged."""
    for name in dict.fromkeys(_files_read(tree, mirror, module, errors)):
        # A compiler that runs under Wine gives the root a drive.
        path = name if os.name == "nt" else re.sub("^[A-Za-z]:", "", name.replace("\\", "/"))
        if not is_path(path) or path.startswith(("//", "\\\\")):
            continue
        file = Path(os.path.realpath(mirror.folder / path))
        if file.is_relative_to(mirror.folder) or not os.path.isfile(file):
            continue
        cause = f"read {file} from the disk, by a name that macros paste together"
        if file not in tree.files:
            # Neither a commit nor the cache would notice a change in it.
            raise ForeignFileError(cause, "put its folder in `include-dirs`")
        if file.read_bytes() != tree.files[file]:
            raise ForeignFileError(cause, "save and stage that file, or name it by a relative path")


def _files_read(
    tree: SourceTree, mirror: Mirror, module: bytes, errors: Sequence[Message]
) -> Iterator[str]:
    """slangc lists them in a depfile. DXC writes none with a module, but names them all in it."""
    depfile = mirror.folder / DEPFILE
    if depfile.is_file():
        listed = os.fsdecode(depfile.read_bytes()).partition(": ")[2]
        for name in re.findall(r"(?:\\.|\S)+", listed):
            yield re.sub(r"\\([ #:\\\[\]])", r"\1", name).replace("$$", "$")
    for name in (*map(os.fsdecode, named_files(module)), *(error.path for error in errors)):
        # A name that the text spells out may come from `#line`.
        if not any(f'"{name}"'.encode(errors="replace") in text for text in tree.files.values()):
            yield name
