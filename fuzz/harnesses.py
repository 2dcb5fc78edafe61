"""Each harness takes any bytes, and raises only if spvguard is at fault."""

import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from random import Random
from typing import Final, NamedTuple

from fuzz import archives, build_files, comments, project_files, project_seeds, seeds
from fuzz.documents import mutate_json, mutate_toml
from fuzz.mutation import mutate
from fuzz.reports import check_report
from spvguard.config.layouts import BUILT_IN_LAYOUTS
from spvguard.device.built_in import built_in
from spvguard.device.tables import features
from spvguard.engine.input_rules import UNDECODABLE, failure
from spvguard.engine.rule_groups import GROUPS
from spvguard.inputs import assembly, binary, broken_files, debug_text
from spvguard.inputs.embedded import containers, embedded_file
from spvguard.inputs.embedded.arrays import arrays_in
from spvguard.inputs.loading import SlowPart
from spvguard.model.application import Application
from spvguard.model.device import Device
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.errors import SetupError
from spvguard.model.pipeline import Pipeline, StageName
from spvguard.model.settings import Reported, Settings, Specialization
from spvguard.runs.results import CHECKED, FileReport, Report
from spvguard.spirv import assembler, decoder, disassembler
from spvguard.spirv.enums import Op
from spvguard.spirv.errors import AssemblyError, DecodeError
from spvguard.validation import specializer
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


def read_file(data: bytes) -> None:
    """Reads the data as every kind of input that needs no compiler."""
    part = embedded_file.part_of(data)
    in_any_file = part.run() if isinstance(part, SlowPart) else part
    for unit in (in_any_file, binary.unit_of(data), assembly.unit_of(data)):
        assert unit.modules or unit.diagnostics, "a file without a module would pass unchecked"
        names = [module.name for module in unit.modules]
        assert len(set(names)) == len(names), "two modules could not be told apart"
        for module in unit.modules:
            debug_text.named_files(module.content)
            broken_files.explained(failure(UNDECODABLE, ""), module.content)
    if len(in_any_file.modules) == 1 and isinstance(found := in_any_file.modules[0].content, bytes):
        _survives_embedding(found)


def _survives_embedding(module: bytes) -> None:
    """A container yields the same modules when it is written as a C array."""
    container = b"head" + module
    expected = [container[start:end] for start, end in containers.spans_in(container)]
    found = arrays_in(b"{%b}" % ",".join(map(str, container)).encode()).found
    assert [module.content for module in found.modules] == expected


def check(data: bytes) -> None:
    """The generator word picks the settings of a rule case; an odd length in words adds devices."""
    cases = seeds.modules()
    settings = cases[int.from_bytes(data[8:12], "little") % len(cases)][1]
    diagnostics = diagnose(data, with_devices(settings) if len(data) & 4 else settings)
    # Reports take longer than the checks.
    if zlib.crc32(data) % 8 == 0:
        render(diagnostics)


def diagnose(data: bytes, settings: Settings) -> list[Diagnostic]:
    """Validates the module, its specialization if any, and a pipeline of its entry points.

    All hazards are on. Half of all input lengths also get a layout and pipeline state.
    """
    settings = settings._replace(reported=Reported(turned_on=frozenset(GROUPS["hazards"])))
    if _SPEC_CONSTANT in data and not settings.specializations:
        settings = settings._replace(specializations=(Specialization("fuzz", {}),))
    pipeline = Pipeline("fuzz", (StageName("m.spv"),))
    if len(data) & 8:
        layout = BUILT_IN_LAYOUTS["sdl3-gpu"]
        settings = settings._replace(application=Application(layout, 32, full_subgroups=True))
        pipeline = pipeline._replace(layout=layout, topology="point_list", vertex_inputs={})
    found: list[Diagnostic] = []
    with suppress(SetupError):
        found += specializer.validate("m.spv", data, settings)
    if settings.profiles:
        with suppress(StageError, SetupError):
            modules = {"m.spv": StageModule(data, settings)}
            found += [linked.diagnostic for linked in check_pipelines([pipeline], modules)]
    return found


def with_devices(settings: Settings) -> Settings:
    return settings._replace(profiles=(*settings.profiles, *_devices()))


@cache
def _devices() -> tuple[Device, ...]:
    """A minimal device, and one with every extension and feature."""
    least, newest = built_in("vulkan1.1"), built_in("vulkan1.4")
    assert least and newest
    everything = frozenset(features.EXTENSIONS), frozenset(features.FEATURES)
    return least, Device("everything", newest.api_version, *everything, {})


def render(diagnostics: list[Diagnostic]) -> None:
    check_report(Report([FileReport("m.spv", CHECKED, diagnostics)], []))


def _mutate_module(data: bytes, others: Sequence[bytes], random: Random) -> bytes:
    return mutate(decoder.decode(data), random)


class Harness(NamedTuple):
    run: Callable[[bytes], None]
    seeds: Callable[[], list[bytes]]
    #: Changes an input by its structure, given the seeds. Raises DecodeError or ValueError.
    mutate: Callable[[bytes, Sequence[bytes], Random], bytes] = _mutate_module


HARNESSES: Final = {
    "decoder": Harness(decode, seeds.binaries),
    "assembler": Harness(assemble, seeds.texts),
    "embedded": Harness(read_file, seeds.embedded),
    "archive": Harness(archives.check_archive, archives.seeds, archives.mutate_archive),
    "validator": Harness(check, seeds.binaries),
    "config": Harness(project_files.use_config, project_seeds.configs, mutate_toml),
    "baseline": Harness(project_files.use_baseline, project_seeds.baselines, mutate_json),
    "inspection": Harness(project_files.use_inspection, project_seeds.inspections, mutate_json),
    "messages": Harness(project_files.read_messages, project_seeds.messages),
    "includes": Harness(project_files.follow_includes, project_seeds.sources),
    "comments": Harness(comments.read_comments, comments.seeds),
    "shell": Harness(build_files.read_shell, build_files.shell_scripts, build_files.splice),
    "batch": Harness(build_files.read_batch, build_files.batch_files, build_files.splice),
    "msbuild": Harness(build_files.read_project, build_files.projects, build_files.splice),
    "build": Harness(build_files.read_build, build_files.builds, build_files.splice),
}
