"""A check that raises, whether it is of a module, a device or a pipeline."""

import pytest

from spvguard.engine import registry, runner
from tests.validation.test_validation import SHARED, array_stage

FILES = {
    "spvguard.toml": 'profiles = ["vulkan1.3"]\n[[pipeline]]\nstages = ["v.spvasm", "f.spvasm"]\n',
    "c.spvasm": SHARED,
    "v.spvasm": array_stage("Vertex", "Output", "u32"),
    "f.spvasm": array_stage("Fragment", "Input", "f32"),
}
OF_A_MODULE = ("core", "extensions", "vulkan", "hazards", "device")


def divides_by_zero(*arguments):
    return 1 / 0


@pytest.mark.parametrize(
    ("packages", "trigger", "file"),
    [
        (OF_A_MODULE, registry.MODULE, "c.spvasm"),
        (("device",), registry.DEVICE, "c.spvasm"),
        (("pipeline", "hazards"), registry.PIPELINE, "f.spvasm"),
    ],
)
def test_the_other_findings_survive_and_the_error_names_the_check(
    project, check, monkeypatch, packages, trigger, file
):
    project(FILES)
    expected = check("--no-cache")
    assert expected.code == 1 and expected.files[file]
    monkeypatch.setattr(runner, "reraise", False)
    checks = registry.checks_of(packages)[trigger]
    checks.insert(0, divides_by_zero)
    try:
        run = check()
    finally:
        checks.remove(divides_by_zero)
    [error] = [found for found in run.files[file] if found["rule"] == "internal-error"]
    assert run.code == 2 and "divides_by_zero" in error["message"]
    assert [found for found in run.files[file] if found != error] == expected.files[file]
    # The failure is not cached.
    assert check().files == expected.files
