"""Input past a limit is refused, and input within them takes time by its text."""

import os
import struct
import subprocess
import sys
from collections import Counter

import pytest

from benchmarks import synthetic
from fuzz import shapes
from fuzz.harnesses import with_devices
from spvguard.inputs import assembly
from spvguard.inputs import binary as binary_input
from spvguard.inputs.embedded import embedded_file
from spvguard.inputs.loading import SlowPart
from spvguard.model.settings import Settings
from spvguard.validation.validator import validate
from tests.platforms.marks import needs_rlimit
from tests.samples import GOOD, ROOT, SPVGUARD, binary

SETTINGS = with_devices(Settings())
MILLION = 1_000_000


def check_within_a_gigabyte(name):
    import resource

    done = subprocess.run(
        [*SPVGUARD, "check", "--format", "concise", name],
        capture_output=True,
        text=True,
        env={**os.environ, "PYTHONPATH": str(ROOT)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
    )
    assert "Traceback" not in done.stderr
    return done.returncode, done.stdout


@needs_rlimit
def test_a_file_of_8_gigabytes_is_refused(project):
    project({"m.spv": GOOD})
    os.truncate("m.spv", 8 << 30)
    code, out = check_within_a_gigabyte("m.spv")
    os.unlink("m.spv")
    assert code == 2
    assert "larger than the limit of 128 MiB" in out


@needs_rlimit
@pytest.mark.parametrize(
    ("content", "words"),
    [
        (binary(GOOD)[:12] + struct.pack("<I", 2**32 - 1) + binary(GOOD)[16:], "limit-id-bound"),
        (binary(GOOD)[:22] + bytes(2) + binary(GOOD)[24:], "word count of 0"),
        (synthetic.nested_ifs(20_000), "structured-nesting-depth"),
    ],
    ids=["bound", "word count", "nesting"],
)
def test_a_module_past_a_limit_is_one_error(project, content, words):
    project({"m.spv": content})
    code, out = check_within_a_gigabyte("m.spv")
    [error] = out.splitlines()
    assert code == 1
    assert words in error


@needs_rlimit
def test_types_may_nest_100_000_deep(project):
    project({"m.spvasm": shapes.type_in_position("deep-arrays", "storage-blocks", 100_000, 1)})
    assert check_within_a_gigabyte("m.spvasm") == (0, "")


def rules_of(text):
    rules = {diagnostic.rule for diagnostic in validate(text, SETTINGS)}
    assert not rules & {"assembly-syntax", "undecodable"}
    return rules


def lines_run(text):
    """For each function, how many of its lines ran. Unlike a time, this never varies."""
    counts = Counter()

    def count(frame, event, argument):
        counts[frame.f_code] += 1
        return count

    # Imports and caches that a first run fills are not to be counted.
    rules_of(text)
    previous = sys.gettrace()
    sys.settrace(count)
    try:
        validate(text, SETTINGS)
    finally:
        sys.settrace(previous)
    return counts


def faster_growing(text_of_size):
    """The functions whose work grows more than ninefold when the text grows fourfold."""
    small, large = lines_run(text_of_size(10)), lines_run(text_of_size(40))
    return [code for code, lines in large.items() if lines > max(2000, 9 * small[code])]


@pytest.mark.parametrize("position", shapes.POSITIONS)
@pytest.mark.parametrize("type", shapes.TYPES)
def test_the_work_on_a_type_follows_its_text(type, position):
    # The members of an interface's struct are judged for each variable, as the manual says.
    is_interface = position in ("inputs", "outputs", "built-ins", "captured")

    def text(size):
        uses = 2 if type == "wide-struct" and is_interface else size
        return shapes.type_in_position(type, position, size, uses)

    assert faster_growing(text) == []


@pytest.mark.parametrize("name", shapes.CHAINS)
def test_the_work_on_a_chain_follows_its_text(name):
    assert faster_growing(lambda size: shapes.chain(name, size)) == []


@pytest.mark.parametrize("position", shapes.POSITIONS)
def test_types_deeper_than_the_stack_are_judged_like_shallow_ones(position):
    deep, shallow = (shapes.type_in_position("deep-matrices", position, n, 2) for n in (1100, 5))
    assert rules_of(deep) == rules_of(shallow)


@pytest.mark.parametrize("name", ["access-chains", "pointer-copies", "calls", "squares", "twins"])
def test_chains_deeper_than_the_stack_are_judged_like_short_ones(name):
    assert rules_of(shapes.chain(name, 1100)) == rules_of(shapes.chain(name, 10))


@needs_rlimit
@pytest.mark.parametrize("name", ["insertions", "widths", "long-numbers", "long-name"])
def test_memory_follows_the_text(project, name):
    project({"m.spvasm": shapes.chain(name, 20_000)})
    code, _ = check_within_a_gigabyte("m.spvasm")
    assert code < 2


@pytest.mark.parametrize(
    "load",
    [assembly.unit_of, binary_input.unit_of, embedded_file.part_of],
    ids=["assembly", "binary", "embedded"],
)
@pytest.mark.parametrize(
    ("start", "repeated", "end"),
    [
        ("", "\n", "x"),
        ("", " ", "x"),
        ("", ";", "\nx"),
        ("", ": ", ""),
        ("%", "a", ""),
        ('OpString "', '\\"', ""),
        ("%f = OpTypeFloat 32 %c = OpConstant %f ", "1", "x"),
        ("%f = OpTypeFloat 32 %c = OpConstant %f 0x", "1", "p"),
        ("%u = OpTypeInt 32 0 %c = OpConstant %u ", "1", ""),
        ("", "/*", ""),
        ("", "a[", "{0x07230203}"),
        ("{0x07230203, ", "1", "}"),
    ],
)
def test_text_that_could_make_a_pattern_backtrack_is_refused(load, start, repeated, end):
    """With a million repeats, a pattern that is not linear would never end."""
    part = load((start + repeated * MILLION + end).encode())
    unit = part.run() if isinstance(part, SlowPart) else part
    found = [
        diagnostic for module in unit.modules for diagnostic in validate(module.content, Settings())
    ]
    assert len([*unit.diagnostics, *found]) == 1
