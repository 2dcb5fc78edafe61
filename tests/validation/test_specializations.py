import random
import subprocess
from array import array
from pathlib import Path

import pytest

from spvguard.analysis.constants.freezing import freeze
from spvguard.analysis.constants.spec_ids import bind
from spvguard.spirv import decoder
from spvguard.spirv.enums import Op
from tests.analysis.constants.test_folding import random_constants
from tests.analysis.modules import decode
from tests.samples import compile_glsl

INVALID = "VUID-VkPipelineShaderStageCreateInfo-pSpecializationInfo-06849"
SHARED_MEMORY = "VUID-RuntimeSpirv-Workgroup-06530"
SHADER = """#version 450
layout(constant_id = 0) const uint SLOTS = 4;
layout(constant_id = 1) const int TILE = {tile};
layout(constant_id = 2) const bool FAST = false;
layout(constant_id = 3) const float GAIN = 1.0;
layout(binding = 0) buffer Tally {{ uint slots[SLOTS]; float total; }};
shared float tile[TILE * TILE];
void main() {{ tile[0] = GAIN; total = FAST ? 0.0 : tile[0]; }}
"""


@pytest.fixture
def specialized(project, check):
    def run(values, more="", top='profiles = ["vulkan1.1"]', tile=8):
        values = f"[{values}]" if values[0] in "{[" else f"{{ {values} }}"
        table = f'[[specialization]]\nfiles = ["*.spv"]\nvalues = {values}\n{more}'
        project({"spvguard.toml": f"{top}\n{table}", "m.comp": SHADER.format(tile=tile)})
        compile_glsl("m.comp", "m.spv")
        return check()

    return run


def found(run):
    return [(diagnostic["vuid"], diagnostic["specialization"]) for diagnostic in run.files["m.spv"]]


def test_values_that_suit_pass(specialized):
    assert found(specialized("{ 0 = 2, TILE = 64 }, { FAST = true, GAIN = 2 }, { 2 = 1 }")) == []


def test_a_standalone_error_is_06849_with_its_cause(specialized):
    run = specialized("{ SLOTS = 4 }, { SLOTS = 5 }")
    assert (run.code, found(run)) == (1, [(INVALID, {"SLOTS": 5})])
    assert "layout-overlap" in run.files["m.spv"][0]["message"]


def test_a_device_rule_keeps_its_vuid_and_the_cache_follows_the_values(specialized):
    assert found(specialized("{ 1 = 64 }")) == []
    assert found(specialized("{ 1 = 65 }")) == [(SHARED_MEMORY, {"1": 65})]


def test_what_the_defaults_give_is_not_repeated(specialized):
    run = specialized("{ FAST = true }, { TILE = 100 }, { TILE = 200 }", tile=100)
    assert found(run) == [(SHARED_MEMORY, None), (SHARED_MEMORY, {"TILE": 200})]


# The square of 65536 wraps around to a length of 0.
@pytest.mark.parametrize(("tile", "vuid"), [(100, SHARED_MEMORY), (65536, INVALID)])
def test_the_defaults_can_be_left_out(specialized, tile, vuid):
    assert (vuid, None) in found(specialized("{ TILE = 8 }", tile=tile))
    assert found(specialized("{ TILE = 8 }", "defaults = false", tile=tile)) == []


def test_a_table_may_have_its_own_profiles(specialized):
    top = 'profiles = ["vulkan1.1"]\n[profile.big]\nlimits = { maxComputeSharedMemorySize = 65536 }'
    run = specialized("{ TILE = 128 }, { TILE = 129 }", 'profiles = ["big"]', top)
    assert found(run) == [(SHARED_MEMORY, {"TILE": 129})]
    assert run.files["m.spv"][0]["profiles"] == ["big"]


def test_leaving_out_the_defaults_holds_only_for_the_profiles_of_the_table(specialized):
    top = 'profiles = ["vulkan1.1", "vulkan1.2"]'
    run = specialized("{ TILE = 8 }", 'defaults = false\nprofiles = ["vulkan1.2"]', top, tile=100)
    assert found(run) == [(SHARED_MEMORY, None)]
    assert run.files["m.spv"][0]["profiles"] == ["vulkan1.1"]


def test_a_list_gives_the_spec_ids_in_order(specialized):
    run = specialized("[4, 64, true, 0.5], [4, 65], { TILE = 8 }, []")
    assert found(run) == [(SHARED_MEMORY, {"0": 4, "1": 65})]


def test_messages_use_the_label_of_a_set(specialized, cli):
    run = specialized("small = [4, 8], large = { TILE = 65 }, twin = { TILE = 65 }")
    assert [diagnostic["specialization_label"] for diagnostic in run.files["m.spv"]] == [
        "large",
        "twin",
    ]
    for format in ("concise", "full"):
        shown = cli("check", "--format", format).out
        assert "with large" in shown and "TILE = 65" not in shown


def test_a_spec_id_that_no_module_has_is_pointed_out(specialized, project, check):
    notice = "[[specialization]] number 1: none of its modules has SpecId 4, 9"
    run = specialized("[4, 8, false, 1.0, 7], { 9 = 1 }")
    assert run.code == 0 and notice in run.err and notice in check().err
    assert "SpecId" not in check("m.spv").err
    project({"n.comp": SHADER.format(tile=8).replace("constant_id = 3", "constant_id = 9")})
    compile_glsl("n.comp", "n.spv")
    run = check()
    assert run.code == 0 and "none of its modules has SpecId 4\n" in run.err
    project({"damaged.spv": b"\3\2#\7"})
    assert "SpecId" not in check().err


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ("{ TILES = 1 }", "'TILES'; did you mean 'TILE'?"),
        ("{ 1 = 2, TILE = 2 }", "both set SpecId 1"),
        ("{ SLOTS = -1 }", "SLOTS = -1 does not fit its type, u32"),
        ("{ TILE = 2147483648 }", "does not fit its type, i32"),
        ("{ TILE = 1.5 }", "does not fit"),
        ("{ TILE = true }", "does not fit"),
        ("{ FAST = 2 }", "does not fit"),
        ("{ GAIN = 1e39 }", "does not fit"),
        ("{ GAIN = nan }", "does not fit"),
    ],
)
def test_a_wrong_value_is_a_config_error(specialized, values, cause):
    run = specialized(values)
    assert run.code == 2 and cause in run.err
    assert "spvguard.toml: [[specialization]] number 1: m.spv: " in run.err


def test_a_glob_that_matches_nothing_is_reported(specialized):
    more = '[[specialization]]\nfiles = ["typo.spv"]\nvalues = [{}]'
    assert "number 2: no module matches typo.spv" in specialized("{}", more).err


@pytest.mark.parametrize("seed", range(6))
def test_freezing_agrees_with_spirv_opt(seed):
    chance = random.Random(seed)
    lines = random_constants(chance)
    settable = [n for n, line in enumerate(lines) if "OpSpecConstant " in line]
    head = ["OpCapability Linkage", "@shader", *(f"OpDecorate %c{n} SpecId {n}" for n in settable)]
    values = {str(n): chance.getrandbits(chance.randint(1, 31)) for n in chance.sample(settable, 4)}

    def frozen(lines):
        module, named = decode("\n".join([*head, "@types", *lines]))
        freeze(module, bind(module, values))
        return module, named

    # The new values may make an operation undefined. spirv-opt renumbers what it folds, so a
    # struct keeps the other results in order.
    named = frozen(lines)[1]
    known = [constant for n in range(len(lines)) if (constant := named[f"c{n}"]).value is not None]
    types = " ".join("%i32" if constant.type.signed else "%u32" for constant in known)
    names = " ".join(f"%{name}" for constant in known for name in named if named[name] is constant)
    for n, line in enumerate(lines):
        # Where a negative divisor leaves no remainder, spirv-opt's SMod gives the divisor, not 0.
        lines[n] = line.replace("SMod", "SRem") if named[f"c{n}"].value == 0 else line
    lines += [f"%all = OpTypeStruct {types}", f"%results = OpSpecConstantComposite %all {names}"]
    module, named = frozen(lines)
    setting = " ".join(f"{key}:{value}" for key, value in values.items())
    passes = ["--set-spec-const-default-value", setting, "--freeze-spec-const"]
    done = subprocess.run(
        [
            "spirv-opt",
            "--skip-validation",
            *passes,
            "--fold-spec-const-op-composite",
            "-",
            "-o",
            "-",
        ],
        input=array("I", module.words).tobytes(),
        capture_output=True,
        check=True,
    )
    theirs, ours = decoder.decode(done.stdout).instructions[-1], named["results"]
    assert len(known) > len(lines) / 2 and ours.opcode == Op.ConstantComposite
    assert [(operand.opcode, operand.value) for operand in ours.operands] == [
        (Op.Constant, operand.value) for operand in theirs.operands
    ]


def test_a_config_error_comes_back_from_a_worker(specialized, project, check, monkeypatch):
    specialized("{ TILES = 1 }")
    project({f"{n}.spv": Path("m.spv").read_bytes() for n in range(6)})
    monkeypatch.setattr("spvguard.runs.work.scheduler._BATCH_BYTES", 1)
    run = check("-j2")
    assert run.code == 2 and "did you mean 'TILE'" in run.err
