"""The kinds of input."""

from typing import Final

from spvguard.inputs import any_file
from spvguard.inputs.kind import InputFile, InputKind

#: What a folder's check selects without being told to.
MODULE_SUFFIXES: Final = (".spv", ".spvasm")

#: The first that recognises a file loads it.
_KINDS: Final[tuple[InputKind, ...]] = (any_file,)


def kind_of(file: InputFile) -> InputKind:
    return next(kind for kind in _KINDS if kind.recognises(file))
