"""A file of any other name. Its content decides whether it is a module, or holds some."""

import re
from functools import partial
from typing import Final

from spvguard.engine.input_rules import NOT_SPIRV, failure
from spvguard.inputs import assembly, broken_files, newlines, stale_text
from spvguard.inputs.broken_files import rejected
from spvguard.inputs.embedded import containers, hex_dumps
from spvguard.inputs.embedded.arrays import arrays_in
from spvguard.inputs.kind import LARGEST_FILE, InputFile, NamedModule, Unit
from spvguard.inputs.loading import SlowPart
from spvguard.spirv.header import has_magic
from spvguard.storage.snapshot import Snapshot

STARTS_PROGRAMS = False

may_read = stale_text.may_read

#: The first line that is neither blank nor a comment of SPIR-V assembly.
_FIRST_CODE: Final = re.compile(rb"(?m)(?:^|\r)(?:\xef\xbb\xbf|(?!\xef))[ \t]*([^;\s][^\r\n]*)")
_CAPABILITY: Final = re.compile(rb"OpCapability\s+\w")
_CONFLICT: Final = b"<<<<<<< "


def recognises(file: InputFile) -> bool:
    return True


def load(file: InputFile, snapshot: Snapshot) -> list[Unit | SlowPart]:
    data = snapshot.read(file.path, LARGEST_FILE)
    part = Unit([NamedModule(data)]) if file.is_whole and has_magic(data) else part_of(data)
    with_warnings = partial(stale_text.with_warnings, file=file, snapshot=snapshot)
    if isinstance(part, SlowPart):
        return [part._replace(then=with_warnings)]
    return [with_warnings(part)]


def part_of(data: bytes) -> Unit | SlowPart:
    spans = [] if data.startswith(tuple(broken_files.ARCHIVES)) else containers.spans_in(data)
    if _is_one_module(data, spans):
        return Unit([NamedModule(data)])
    if spans:
        return _container(data, spans)
    if broken_files.known_mishap(data) or broken_files.is_binary(data.rstrip(b"\0") or data):
        return rejected(broken_files.why_no_module(data))
    first_code = _FIRST_CODE.search(data)
    if first_code and _CAPABILITY.match(first_code[1]):
        return assembly.unit_of(data)
    return SlowPart((b"text", data), partial(_modules_in_text, data))


def _container(data: bytes, spans: list[containers.ModuleSpan]) -> Unit:
    contents = [data[start:end] for start, end in spans]
    return Unit(
        [NamedModule(content, str(number)) for number, content in enumerate(contents, 1)],
        [
            failure(NOT_SPIRV, f"the instructions at byte {at} follow a damaged SPIR-V header")
            for at in containers.headless(data, spans)
        ],
    )


def _is_one_module(data: bytes, spans: list[containers.ModuleSpan]) -> bool:
    if not has_magic(data) or len(spans) > 1:
        return False
    # After converted line ends, the rest of the module would be taken for a container's data.
    return spans in ([], [(0, len(data))]) or bool(newlines.conversion_in(data))


def _modules_in_text(data: bytes) -> Unit:
    code = data
    if data.startswith(broken_files.UTF16_MARKS):
        code = data.decode("utf-16", "replace").encode()
    if code.startswith(_CONFLICT) or b"\n" + _CONFLICT in code:
        return rejected("the file has merge-conflict markers; resolve the conflict")
    damage = ""
    if hex_dumps.is_hex_dump(code):
        try:
            return Unit([NamedModule(hex_dumps.read(code), "1", 1)])
        except hex_dumps.DamagedDumpError as problem:
            # It may still be a list for `#include`, with comments or decimal numbers.
            damage = str(problem)
    found, stub = arrays_in(code)
    if found.modules or found.diagnostics:
        return found
    if damage:
        return rejected(damage)
    if broken_files.has_assembly(code):
        return assembly.unit_of(data)
    return stub or rejected(broken_files.why_no_module(code))
