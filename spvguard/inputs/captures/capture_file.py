"""A file named .foz. It is streamed: one unit for each pipeline, then one for each module."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO, Final

from spvguard.engine.input_rules import NOT_SPIRV, failure
from spvguard.inputs.captures import container
from spvguard.inputs.captures.archive import CaptureArchive
from spvguard.inputs.captures.captured_pipelines import pipeline_unit
from spvguard.inputs.captures.shader_code import ShaderCode
from spvguard.inputs.ignore_comments import embedded_comments
from spvguard.inputs.kind import InputFile, NamedModule, Unit
from spvguard.model.application import is_capture
from spvguard.storage.snapshot import ReadError, Snapshot

STARTS_PROGRAMS = False

_PIPELINES: Final = (container.GRAPHICS, container.COMPUTE, container.RAY_TRACING)
_NO_MODULES: Final = (
    "the archive holds no modules; the program created none while it was captured, or it uses "
    "shader objects, which Fossilize does not record"
)


def recognises(file: InputFile) -> bool:
    return is_capture(file.name)


def may_read(other: Path) -> bool:
    return False


def load(file: InputFile, snapshot: Snapshot) -> Iterator[Unit]:
    try:
        with snapshot.open(file.path) as stream:
            yield from units_in(stream)
    except OSError as problem:
        raise ReadError(f"cannot be read: {problem.strerror}") from None
    except sqlite3.OperationalError as problem:
        raise ReadError(f"its index cannot be kept in the temporary folder: {problem}") from None


def units_in(stream: BinaryIO) -> Iterator[Unit]:
    if problem := _why_no_archive(stream.read(100)):
        yield Unit(diagnostics=[failure(NOT_SPIRV, problem)])
        return
    with opened(stream) as archive:
        for entry in archive.entries(container.MODULE, *_PIPELINES, besides=True):
            archive.read(entry)  # To find the damage in what no pipeline uses.
        for entry in archive.entries(*_PIPELINES):
            if (unit := pipeline_unit(archive, entry)).pipelines:
                yield unit
        # The modules come last, when all their specializations are known.
        has_modules = False
        for entry in archive.entries(container.MODULE):
            has_modules = True
            if isinstance(code := archive.read(entry), ShaderCode):
                module = NamedModule(code.content, code.name, uses=archive.uses(entry.hash))
                yield Unit([module], comments=embedded_comments(code.content, code.name))
        if not has_modules:
            yield Unit(diagnostics=[failure(NOT_SPIRV, _NO_MODULES)])
        if faults := archive.take_faults():
            yield Unit(diagnostics=faults)


@contextmanager
def opened(stream: BinaryIO) -> Iterator[CaptureArchive]:
    """Raises ReadError."""
    stream.seek(0)
    if problem := _why_no_archive(stream.read(100)):
        raise ReadError(problem)
    with closing(CaptureArchive(stream)) as archive:
        archive.scan()
        yield archive


def _why_no_archive(start: bytes) -> str:
    if start.startswith(b"version https://git-lfs"):
        return "this is a Git LFS pointer instead of the archive; run `git lfs pull`"
    if not start.startswith(container.MAGIC) or start == container.MAGIC:
        return "this is not a Fossilize archive" if start else "the file is empty"
    if (version := start[len(container.MAGIC)]) not in container.VERSIONS:
        return f"this Fossilize archive has version {version}, but only 5 and 6 can be read"
    return ""
