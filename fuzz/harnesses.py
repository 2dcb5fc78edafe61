"""Each harness takes any bytes, and raises only if spvguard is at fault."""

import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Final, NamedTuple
from xml.etree import ElementTree

from fuzz import seeds
from spvguard import report
from spvguard.device.built_in import built_in
from spvguard.device.tables import features
from spvguard.inputs import content
from spvguard.model.application import Pipeline, StageName
from spvguard.model.device import Device
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.errors import SetupError
from spvguard.model.settings import Settings, Specialization
from spvguard.runs.results import CHECKED, FileReport, Report
from spvguard.runs.worker import Task
from spvguard.spirv import assembler, decoder, disassembler
from spvguard.spirv.enums import Op
from spvguard.spirv.errors import AssemblyError, DecodeError
from spvguard.validation.pipeline import StageError, StageModule, check_pipelines

#: The first word of a 32-bit specialization constant.
_SPEC_CONSTANT: Final = (4 << 16 | Op.SpecConstant).to_bytes(4, "little")


def decode(data: bytes) -> None:
    with suppress(DecodeError):
        module = decoder.decode(data)
        for inst in module.instructions:
            disassembler.instruction_text(inst)


def assemble(data: bytes) -> None:
    text = data.decode("utf-8", "replace")
    with suppress(AssemblyError, DecodeError):
        version = assembler.declared_version(text) or (1, 6)
        decoder.decode_words(assembler.assemble(text, version).words)


def read_arrays(data: bytes) -> None:
    for name in ("m.h", "m.spv", "m.spvasm"):
        with suppress(content.NotSpirvError):
            assert content.modules_in(name, data), "a file without a module would pass unchecked"


def check(data: bytes) -> None:
    """The generator word picks the settings of a rule case; an odd length in words adds devices."""
    cases = seeds.modules()
    settings = cases[int.from_bytes(data[8:12], "little") % len(cases)][1]
    diagnostics = diagnose(data, with_devices(settings) if len(data) & 4 else settings)
    # Reports take longer than the checks.
    if zlib.crc32(data) % 8 == 0:
        render(diagnostics)


def diagnose(data: bytes, settings: Settings) -> list[Diagnostic]:
    """As a module, also specialized if it can be, and as a pipeline of its own entry points."""
    if _SPEC_CONSTANT in data and not settings.specializations:
        settings = settings._replace(specializations=(Specialization("fuzz", {}),))
    found: list[Diagnostic] = []
    with suppress(content.NotSpirvError, SetupError):
        found += Task("m.spv", data, settings).run()
    if settings.profiles:
        with suppress(StageError, SetupError):
            pipeline = Pipeline("fuzz", (StageName("m.spv"),))
            modules = {"m.spv": StageModule(data, settings)}
            found += [each.diagnostic for each in check_pipelines([pipeline], modules)]
    return found


def with_devices(settings: Settings) -> Settings:
    return settings._replace(profiles=(*settings.profiles, *_devices()))


@cache
def _devices() -> tuple[Device, ...]:
    """One that has next to nothing, and one that has every extension and feature."""
    least, newest = built_in("vulkan1.1"), built_in("vulkan1.4")
    assert least and newest
    everything = frozenset(features.EXTENSIONS), frozenset(features.FEATURES)
    return least, Device("everything", newest.api_version, *everything, {})


def render(diagnostics: list[Diagnostic]) -> None:
    outcome = Report([FileReport("m.spv", CHECKED, diagnostics)], [])
    rendered = {format: report.render(outcome, format).encode() for format in report.FORMATS}
    assert b"\x1b" not in b"".join(rendered.values()), "an escape code would reach the terminal"
    json.loads(rendered["json"])
    json.loads(rendered["sarif"])
    ElementTree.fromstring(rendered["junit"])


class Harness(NamedTuple):
    run: Callable[[bytes], None]
    seeds: Callable[[], list[bytes]]


HARNESSES: Final = {
    "decoder": Harness(decode, seeds.binaries),
    "assembler": Harness(assemble, seeds.texts),
    "c-arrays": Harness(read_arrays, seeds.c_arrays),
    "validator": Harness(check, seeds.binaries),
}
