import pytest

from tests.samples import BAD, GOOD, binary

CONFIG = """profiles = ["vulkan1.4", "phone", "all"]
[profile.phone]
api-version = "1.1"
[profile.all]
extends = ["vulkan1.4"]
features = ["shaderFloat64"]
"""
DOUBLES = "OpCapability Float64\n" + GOOD


def rows(cli):
    lines = cli("check", "--format", "summary").out.splitlines()
    return [[cell.strip() for cell in line.split("  ") if cell] for line in lines]


def test_a_row_for_each_cause_and_a_column_for_each_profile(project, cli):
    project({f"{n}.spv": binary(GOOD, (1, 4)) for n in range(2)})
    project({"both.spv": binary(DOUBLES, (1, 4)), "doubles.spv": DOUBLES, "spvguard.toml": CONFIG})
    project({"wide.spv": GOOD.replace("LocalSize 1 1 1", "LocalSize 16 16 1")})
    assert rows(cli) == [
        ["errors", "vulkan1.4", "phone", "all", "only cause"],
        ["SPIR-V 1.4", "-", "3", "-", "2"],
        ["shaderFloat64", "2", "2", "-", "1"],
        ["maxComputeWorkGroupInvocations (up to 256)", "-", "1", "-", "1"],
        ["files with errors", "2", "5", "-"],
    ]


@pytest.mark.parametrize(
    ("module", "label"),
    [
        (BAD, "arithmetic-result"),
        ("OpCapability ShaderLayer\n" + GOOD, "version-too-old: module older than SPIR-V 1.5"),
    ],
    ids=["rule", "version"],
)
def test_a_fault_on_any_device_goes_by_its_rule(project, cli, module, label):
    project({"m.spv": module})
    assert rows(cli)[:2] == [["errors", "no profile", "only cause"], [label, "1", "1"]]
