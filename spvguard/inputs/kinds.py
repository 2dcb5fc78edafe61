"""The kinds of input."""

from typing import Final

from spvguard.inputs import assembly, binary, embedded
from spvguard.inputs.kind import InputFile, InputKind
from spvguard.inputs.sources import source_file

#: What a folder's check selects without being told to.
MODULE_SUFFIXES: Final = (".spv", ".spvasm")

#: The first that recognises a file loads it.
_KINDS: Final[tuple[InputKind, ...]] = (binary, assembly, source_file, embedded)


def kind_of(file: InputFile) -> InputKind:
    return next(kind for kind in _KINDS if kind.recognises(file))
