"""A config and a baseline as release 0.1 has them. The samples must never change."""

from pathlib import Path

import pytest

from tests.runs.pipelines.shaders import fragment, vertex
from tests.samples import GOOD, OFFSET, with_errors

SAMPLES = Path(__file__).parent
SIZED = GOOD.replace("%void =", "OpDecorate %size SpecId 0\n%void =").replace(
    "%one =", "%size = OpSpecConstant %uint 4\n%one ="
)
MODULES = {
    "shaders/twice.spv": with_errors(2),
    "shaders/junk.spv": b"junk",
    "shaders/sized.spv": SIZED,
    "shaders/lit.vert.spv": vertex(1),
    "shaders/lit.frag.spv": fragment(0),
    "shaders/mobile/wide.spv": GOOD.replace("OpMemoryModel", "OpCapability Int64\nOpMemoryModel"),
    "shaders/mobile/large.spv": GOOD.replace("LocalSize 1 1 1", "LocalSize 512 1 1"),
    "shaders/legacy/blur.spv": OFFSET,
    "shaders/old/blur.spv": OFFSET,
    "third_party/theirs.spv": with_errors(1),
}


@pytest.fixture
def released(project):
    project(MODULES | {"spvguard.toml": (SAMPLES / "config-0.1.toml").read_bytes()})
    project({"spvguard-baseline.json": (SAMPLES / "baseline-1.json").read_bytes()})


def test_every_entry_still_holds(released, cli):
    done = cli("check")
    assert (done.code, "stale" in done.out) == (0, False)


def test_the_upgrade_loses_no_entry(released, cli):
    before = cli("check")
    assert cli("baseline", "--prune").code == 0
    assert '"version": 2' in Path("spvguard-baseline.json").read_text("utf-8")
    assert cli("check") == before
