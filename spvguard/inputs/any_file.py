"""A file whose content tells what it is."""

from pathlib import Path

from spvguard.engine.input_rules import NOT_SPIRV, failure
from spvguard.inputs.content import NotSpirvError, modules_in
from spvguard.inputs.kind import LARGEST_FILE, InputFile, NamedModule, Unit
from spvguard.storage.snapshot import Snapshot

STARTS_PROGRAMS = False


def recognises(file: InputFile) -> bool:
    return True


def may_read(other: Path) -> bool:
    return False


def load(file: InputFile, snapshot: Snapshot) -> list[Unit]:
    try:
        found = modules_in(file.name, snapshot.read(file.path, LARGEST_FILE))
    except NotSpirvError as problem:
        return [Unit(diagnostics=[failure(NOT_SPIRV, str(problem))])]
    return [Unit([NamedModule(each.source, each.label or None, each.line) for each in found])]
