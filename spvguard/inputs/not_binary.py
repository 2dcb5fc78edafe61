"""A file that is named .spv but is no binary: a hex dump, or a mistake to explain."""

from spvguard.inputs import broken_files
from spvguard.inputs.broken_files import rejected
from spvguard.inputs.embedded import containers, hex_dumps
from spvguard.inputs.embedded.arrays import arrays_in
from spvguard.inputs.kind import NamedModule, Unit


def unit_of(data: bytes) -> Unit:
    if not hex_dumps.is_hex_dump(data):
        return rejected(_why_not_binary(data))
    try:
        return Unit([NamedModule(hex_dumps.read(data))])
    except hex_dumps.DamagedDumpError as problem:
        return rejected(str(problem))


def _why_not_binary(data: bytes) -> str:
    if mishap := broken_files.known_mishap(data):
        return mishap
    if spans := containers.spans_in(data):
        return (
            "a .spv file is one module from its first byte, but this has one at byte "
            f"{spans[0].start}; give a container another suffix, such as .bin"
        )
    if data.startswith(broken_files.UTF16_MARKS):
        return "this is UTF-16 text, not a SPIR-V binary"
    if not broken_files.is_binary(data):
        found, stub = arrays_in(data)
        if found.modules or found.diagnostics or stub:
            return "this is a module as a C array, but is named as a binary; name it .h"
        if broken_files.has_assembly(data):
            return (
                "this is SPIR-V assembly, but is named as a binary; name it .spvasm, or assemble it"
            )
    return broken_files.why_no_module(data)
