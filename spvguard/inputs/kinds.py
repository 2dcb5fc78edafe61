"""The kinds of input."""

from typing import TYPE_CHECKING, Final

from spvguard.inputs import binary
from spvguard.inputs.kind import InputFile
from spvguard.model.application import is_capture

if TYPE_CHECKING:
    from spvguard.inputs.loading import InputKind

#: What a folder's check selects without being told to.
MODULE_SUFFIXES: Final = (".spv", ".spvasm")


def kind_of(file: InputFile) -> "InputKind":
    """The first kind that recognises the file."""
    if binary.recognises(file):
        return binary
    if is_capture(file.name):
        from spvguard.inputs.captures import capture_file

        return capture_file
    # Most runs have only binaries, and importing these would slow a short run by a quarter.
    from spvguard.inputs import assembly
    from spvguard.inputs.embedded import embedded_file
    from spvguard.inputs.sources import source_file

    others: tuple[InputKind, ...] = (assembly, source_file, embedded_file)
    return next(kind for kind in others if kind.recognises(file))
