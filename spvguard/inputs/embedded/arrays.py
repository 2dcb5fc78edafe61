"""Finds and names the arrays and strings in a program's source that hold modules."""

import struct
from codecs import BOM_UTF8
from collections import Counter
from typing import Final, NamedTuple

from spvguard.engine.input_rules import NOT_SPIRV, failure
from spvguard.inputs.embedded import containers, literals
from spvguard.inputs.embedded.array_names import declared_name
from spvguard.inputs.embedded.initializers import Initializer, initializers_in
from spvguard.inputs.kind import NamedModule, Unit
from spvguard.model.diagnostic import Diagnostic
from spvguard.spirv.header import HEADER_BYTES, MAGIC, has_magic, word_format

_MAGIC_IN_HALVES: Final = struct.pack("<II", MAGIC & 0xFFFF, MAGIC >> 16)


class Arrays(NamedTuple):
    #: The modules, and an error for each array that is almost one.
    found: Unit
    #: The first array that starts with the magic number but has no other sign of a module. Beside
    #: real modules it is just a constant. Without any, decoding it gives the most useful error.
    stub: Unit | None


def arrays_in(code: bytes) -> Arrays:
    code = code.removeprefix(BOM_UTF8)
    if b"\n" not in code:
        code = code.replace(b"\r", b"\n")
    found, stub = _Collection(code), None
    for array in initializers_in(code):
        data = bytes(array.data)
        if modules := _modules_in(data, array.width):
            found.add(array, modules)
            if len(modules[0]) < len(data) and containers.headless(data, containers.spans_in(data)):
                found.reject(array, "also holds a module whose header or magic number is damaged")
        elif bits := _unusual_width(array):
            found.reject(array, f"holds a module as numbers of {bits} bits; use bytes or words")
        elif containers.headless(data, []):
            found.reject(array, _flaw(array) or "has a damaged SPIR-V header or magic number")
        elif stub is None and has_magic(data) and len(data) > 4:
            stub = _Collection(code)
            stub.add(array, [data])
    return Arrays(found.unit(), stub.unit() if stub else None)


def _modules_in(data: bytes, width: int) -> list[bytes]:
    if len(data) <= HEADER_BYTES:
        return []
    spans = containers.spans_in(data)
    starts_as_module = has_magic(data) and containers.is_version(
        word_format(data).unpack_from(data, 4)[0]
    )
    modules = [data[start:end] for start, end in spans]
    if spans and spans[0].start > 0:
        return [data[: spans[0].start], *modules] if starts_as_module else modules
    if len(spans) > 1 or not (spans or starts_as_module):
        return modules
    # The application hands over the whole array, less the NUL that some generators append.
    excess = len(data) % 4
    return [data.removesuffix(bytes(excess)) if width == 1 and spans else data]


def _unusual_width(array: Initializer) -> int:
    """16 or 64 if the array starts with the magic number in elements of that many bits, else 0."""
    if array.data.startswith(_MAGIC_IN_HALVES) and len(array.data) > 2 * HEADER_BYTES:
        return 16
    version, magic = divmod(literals.integer(array.flaw) or 0, 1 << 32)
    is_header = magic == MAGIC and containers.is_version(version)
    return 64 if is_header and len(array.data) > HEADER_BYTES else 0


def _flaw(array: Initializer) -> str:
    item = " ".join(array.flaw.decode(errors="replace").split())[:40]
    return f"holds '{item}', which is not a number of {8 * array.width} bits" if item else ""


class _Collection:
    """Gathers the modules and errors of one file, and gives each a name and a line."""

    def __init__(self, code: bytes) -> None:
        self._code = code
        self._modules: list[NamedModule] = []
        self._errors: list[Diagnostic] = []
        self._uses: Counter[str] = Counter()
        self._position = 0
        self._line = 1

    def add(self, array: Initializer, modules: list[bytes]) -> None:
        if array.has_flaw_after_magic:
            self.reject(array, _flaw(array))
            return
        name, line = declared_name(array.declaration), self._line_of(array)
        self._modules += [NamedModule(module, self._unique(name), line) for module in modules]

    def reject(self, array: Initializer, problem: str) -> None:
        name, line = self._unique(declared_name(array.declaration)), self._line_of(array)
        error = failure(NOT_SPIRV, f"the array at line {line} {problem}")
        self._errors.append(error._replace(module=name, line=line, column=1))

    def unit(self) -> Unit:
        return Unit(self._modules, self._errors)

    def _unique(self, name: str) -> str:
        """Nameless arrays are 1, 2 and so on. The second module called `code` is `code.2`."""
        self._uses[name] += 1
        count = self._uses[name]
        if not name:
            return str(count)
        return name if count == 1 else f"{name}.{count}"

    def _line_of(self, array: Initializer) -> int:
        """Counts on from the previous array, which may also lie later in the file."""
        self._line += self._code.count(b"\n", self._position, array.position)
        self._line -= self._code.count(b"\n", array.position, self._position)
        self._position = array.position
        return self._line
