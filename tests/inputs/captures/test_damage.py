"""No damage to an archive passes in silence, and none keeps the rest from being checked."""

import io
import struct
import tracemalloc
import zlib
from random import Random

import pytest

from fuzz import archives
from spvguard.inputs.captures.capture_file import units_in
from tests.inputs.captures.writer import START, ArchiveWriter, entry, stage
from tests.samples import BAD, GOOD, binary

HASH = "00000000000000aa"


@pytest.mark.parametrize("content", [b"", b"text", START, START[:-1], START[:-1] + b"\7"])
def test_what_holds_no_module_is_no_pass(names, content):
    assert names(content) == ["not-spirv"]


@pytest.mark.parametrize("lost", [1, 30, -20])
def test_a_cut_last_entry_is_a_warning(archive, findings, lost):
    last = archive.compute(stage("compute", archive.module(GOOD)))
    [found] = findings(bytes(archive)[: -(lost % len(archive.entries[last]))])
    assert (found["rule"], found["severity"]) == ("capture-truncated", "warning")


def with_sizes(stored_size, compression, size, payload):
    return (
        f"{4:024x}{HASH}".encode() + struct.pack("<4I", stored_size, compression, 0, size) + payload
    )


BOMB = zlib.compress(bytes(1 << 24))


@pytest.mark.parametrize(
    "damaged",
    [
        entry(4, HASH, b"{}")[:-1] + b"?",
        entry(4, HASH, b"{"),
        entry(4, HASH, b"{}"),
        entry(4, HASH, b"[" * 100_000),
        entry(4, HASH, b'{"shaderModules": {"%s": {"codeSize": 4e9}}}' % HASH.encode()),
        entry(4, HASH, b'{"shaderModules": {"%s": {"codeSize": 8}}}' % HASH.encode()),
        with_sizes(0xFFFFFFFF, 1, 2, b"{}"),
        with_sizes(2, 1, 0xFFFFFFFF, b"{}"),
        with_sizes(len(BOMB), 2, 10, BOMB),
    ],
    ids=range(9),
)
def test_a_damaged_entry_is_named_and_the_rest_is_checked(archive, findings, damaged):
    archive.entries[HASH] = damaged
    archive.module(BAD)
    damage, fault = findings(archive)
    assert (damage["rule"], fault["rule"]) == ("capture-damaged", "arithmetic-result")
    assert f"module {HASH} at byte 16" in damage["message"]


def test_an_absent_module_is_reported_once(archive, findings):
    archive.module(GOOD)
    for flags in (0, 1):
        archive.compute(stage("compute", HASH), flags=flags)
    [found] = findings(archive)
    assert found["rule"] == "capture-incomplete"
    assert HASH in found["message"]


def test_order_repeats_and_compression_do_not_matter(names):
    archive = ArchiveWriter(compress=False)
    archive.compute(stage("compute", archive.module(BAD)))
    backwards = b"".join(reversed(archive.entries.values()))
    assert names(START[:-1] + b"\5" + 2 * backwards) == ["arithmetic-result"]


def content_of(data):
    units = list(units_in(io.BytesIO(data)))
    faults = [fault for unit in units for fault in unit.diagnostics]
    return [unit for unit in units if not unit.diagnostics], faults


@pytest.mark.parametrize("seed", range(4))
def test_random_damage_is_reported_or_harmless(seed):
    random, whole = Random(seed), archives.seeds()[0]
    expected, faults = content_of(whole)
    assert expected
    assert not faults
    for _ in range(100):
        at, length = random.randrange(len(whole) - 1), random.choice([1, 1, 4, 100])
        filler = random.choice([b"", random.randbytes(length), random.randbytes(2 * length)])
        units, faults = content_of(whole[:at] + filler + whole[at + length :])
        assert faults or units == expected, (at, length, filler)


def test_random_records_give_no_internal_error():
    random, seeds = Random(1), archives.seeds()
    for _ in range(150):
        archives.check_archive(archives.mutate_archive(seeds[0], seeds, random))


def test_the_memory_of_reading_does_not_grow(tmp_path):
    def peak(count):
        archive = ArchiveWriter()
        for number in range(count):
            archive.encoded_module(bytes([number % 128, number // 128]) + bytes(4000), 4 * 4002)
        archive.module(binary(GOOD))
        stream = io.BytesIO(bytes(archive))
        tracemalloc.start()
        assert sum(len(unit.modules) for unit in units_in(stream)) == count + 1
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(800) < 1.2 * peak(300)
