"""A file named .spv, which is exactly one module: a binary, or a hex dump of one."""

from spvguard.inputs import stale_text
from spvguard.inputs.kind import LARGEST_FILE, InputFile, NamedModule, Unit
from spvguard.spirv.header import has_magic
from spvguard.storage.snapshot import Snapshot

STARTS_PROGRAMS = False

may_read = stale_text.may_read


def recognises(file: InputFile) -> bool:
    return file.name.lower().endswith(".spv")


def load(file: InputFile, snapshot: Snapshot) -> list[Unit]:
    unit = unit_of(snapshot.read(file.path, LARGEST_FILE))
    return [stale_text.with_warnings(unit, file, snapshot)]


def unit_of(data: bytes) -> Unit:
    if has_magic(data):
        return Unit([NamedModule(data)])
    from spvguard.inputs import not_binary

    return not_binary.unit_of(data)
