"""A file named .spvasm, which is one module as the text that spirv-as takes."""

from spvguard.inputs import broken_files, stale_text
from spvguard.inputs.broken_files import rejected
from spvguard.inputs.kind import LARGEST_FILE, InputFile, NamedModule, Unit
from spvguard.model.errors import SetupError
from spvguard.spirv.header import has_magic
from spvguard.storage.snapshot import Snapshot
from spvguard.storage.text import decode

STARTS_PROGRAMS = False

may_read = stale_text.may_read


def recognises(file: InputFile) -> bool:
    return file.name.lower().endswith(".spvasm")


def load(file: InputFile, snapshot: Snapshot) -> list[Unit]:
    data = snapshot.read(file.path, LARGEST_FILE)
    unit = unit_of(data)
    is_disguised = snapshot.real(file.path).suffix.lower() != ".spvasm"
    if unit.modules and is_disguised and not broken_files.has_assembly(data):
        # A syntax error would quote a line of whatever file the link leads to.
        return [rejected("this link leads to a file that is not SPIR-V assembly")]
    return [stale_text.with_warnings(unit, file, snapshot)]


def unit_of(data: bytes) -> Unit:
    if has_magic(data):
        return rejected("this is a SPIR-V binary, but is named as assembly; name it .spv")
    if mishap := broken_files.known_mishap(data):
        return rejected(mishap)
    if broken_files.is_binary(data):
        return rejected("this is binary data or UTF-16; assembly must be UTF-8 text")
    try:
        text = decode(data)
    except SetupError as problem:
        return rejected(str(problem))
    if not broken_files.has_assembly(data) and broken_files.is_shader_source(data):
        return rejected(broken_files.SHADER_SOURCE)
    return Unit([NamedModule(text.replace("\r\n", "\n").replace("\r", "\n"))])
