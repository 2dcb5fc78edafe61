"""Fossilize archives: seeds, a mutation that keeps the checksums right, and the harness."""

import io
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from random import Random

from fuzz.documents import mutate_json
from spvguard.inputs.captures import container
from spvguard.inputs.captures.capture_file import units_in
from spvguard.inputs.captures.container import ArchiveEntry, DamageError
from spvguard.model.errors import SetupError
from spvguard.model.settings import Settings
from spvguard.validation import specializer
from spvguard.validation.pipeline import StageError, StageModule, check_pipelines
from tests.inputs.captures import shaders, writer


@cache
def seeds() -> list[bytes]:
    archive = writer.ArchiveWriter()
    layout = archive.layout([(1, 6, 1, 49)], None, push=[(17, 16)])
    values = {0: b"\4\0\0\0", 1: bytes(4), 2: bytes(4)}
    subgroups = [{"sType": 1000225001, "requiredSubgroupSize": 1}]
    module = archive.module(shaders.shared_memory())
    archive.compute(writer.stage("compute", module, values, pNext=subgroups), layout)
    subpasses = [{"colorAttachments": [{"attachment": 0}]}]
    render_pass = {"attachments": [{"format": 37}], "subpasses": subpasses}
    vertex = writer.stage("vertex", archive.module(shaders.VERTEX))
    fragment = writer.stage("fragment", archive.module(shaders.FRAGMENT))
    state = {
        "vertexInputState": {"attributes": [{"location": 0, "format": 109}]},
        "inputAssemblyState": {"topology": 3},
        "colorBlendState": {"attachments": [{"colorWriteMask": 15, "blendEnable": 1}]},
        "dynamicState": {"dynamicState": [0]},
        "renderPass": archive.add("renderPasses", render_pass),
        "subpass": 0,
    }
    libraries = [
        archive.library(parts, stage, layout=layout, **state)
        for parts, stage in ((3, vertex), (12, fragment))
    ]
    archive.link(*libraries, layout=layout)
    return [bytes(archive)]


def mutate_archive(data: bytes, others: Sequence[bytes], random: Random) -> bytes:
    """Changes the JSON or the code of one entry. Raises ValueError."""
    stream = io.BytesIO(data)
    entries = [entry for entry in container.entries(stream) if isinstance(entry, ArchiveEntry)]
    try:
        payloads = [container.payload(stream, entry) for entry in entries]
    except DamageError as problem:
        raise ValueError(problem) from None
    chosen = random.randrange(len(entries))
    text, nul, code = payloads[chosen].partition(b"\0")
    if code and random.random() < 0.8:
        at = random.randrange(len(code))
        code = code[:at] + bytes([code[at] ^ 1 << random.randrange(7)]) + code[at + 1 :]
    else:
        text = mutate_json(text, [payload.partition(b"\0")[0] for payload in payloads], random)
    payloads[chosen] = text + nul + code
    written = zip(entries, payloads, strict=True)
    return writer.START + b"".join(writer.entry(at.tag, at.hash, new) for at, new in written)


def check_archive(data: bytes) -> None:
    units = list(units_in(io.BytesIO(data)))
    assert any(unit.modules or unit.diagnostics for unit in units), "it would pass unchecked"
    settings = Settings("vulkan1.3")
    for unit in units:
        for module in unit.modules:
            specializer.validate("module", module.content, unit.settings_of(module, settings))
        stages = {
            module.name or "": StageModule(module.content, settings) for module in unit.linked
        }
        with suppress(StageError, SetupError):  # A run reports these as pipeline-stage-missing.
            check_pipelines(unit.pipelines, stages)
