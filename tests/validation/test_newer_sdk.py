from array import array

import pytest

from fuzz import seeds
from spvguard.model.settings import Settings
from spvguard.validation.validator import validate
from tests.rules import shorthand
from tests.runs.pipelines.shaders import BY_NAME, faults, fragment, vertex
from tests.samples import binary
from tests.validation import older_grammar

NEWER = "newer-spirv"
FAULT = "%bad = OpFAdd %u32 %u32_1 %u32_1"


def shader(head="", modes="", notes="", types="", body=""):
    """Has a fault of its own, which nothing unknown may hide."""
    parts = ["@shader", "@entry GLCompute", modes, notes, "@types", types, "@main", FAULT, body]
    return head + "\n" + shorthand.expand("\n".join([*parts, "@end"]).splitlines())


def op(opcode, *operands):
    return f"OpUnknown({opcode}, {len(operands) + 1}) {' '.join(operands)}\n"


def rules_of(source, env="vulkan1.3"):
    return sorted(diagnostic.rule for diagnostic in validate(source, Settings(env)))


def with_word(data, position, word):
    words = array("I", data)
    words[position] = word
    return words.tobytes()


LOAD = "%v = OpVariable %ptr_Private_u32 Private"
NEW = {
    "capability": shader(head="OpCapability !7900"),
    "mode": shader(modes="OpExecutionMode %main !7900 1 2"),
    "language": shader(notes="OpSource !99 1"),
    "decoration": shader(notes="OpDecorate %v !7900 1 2", types=LOAD),
    "built-in": shader(notes="OpDecorate %v BuiltIn !7900", types=LOAD),
    "storage": shader(types="%p = OpTypePointer !7900 %u32\n%v = OpVariable %p !7900"),
    "statement": shader(body=op(7900, "%u32_1")),
    "value": shader(body=op(7900, "%u32", "%new") + "%sum = OpIAdd %u32 %new %new"),
    "type": shader(types=op(7900, "%new") + "%c = OpConstant %new !1\n%s = OpTypeStruct %new"),
    "terminator": shader(body=op(7900) + "%next = OpLabel"),
    "selector": shader(
        body=op(7900, "%u32", "%new")
        + "OpSelectionMerge %m None\nOpSwitch %new %m !1 %case\n"
        + "%case = OpLabel\nOpBranch %m\n%m = OpLabel"
    ),
    "operation": shader(types="%c = OpSpecConstantOp %u32 !7900 %u32_1"),
    "mask": shader(
        body="OpBranch %h\n%h = OpLabel\nOpLoopMerge %m %h !0x40000000 7\n"
        "OpBranchConditional %true %h %m\n%m = OpLabel",
        types="%true = OpConstantTrue %bool",
    ),
    "extended": shader(body="%x = OpExtInst %u32 %set !900 %u32_1").replace(
        "OpMemoryModel", '%set = OpExtInstImport "GLSL.std.450"\nOpMemoryModel'
    ),
}


@pytest.mark.parametrize("name", NEW)
def test_what_is_unknown_neither_hides_a_fault_nor_causes_one(name):
    assert rules_of(NEW[name]) == ["arithmetic-result", NEWER]


def test_an_unknown_set_is_reported_once():
    data = binary(NEW["extended"]).replace(b"GLSL.std.450", b"GLSL.std.500")
    assert rules_of(data) == ["arithmetic-result", NEWER]


def test_only_the_newest_target_may_accept_an_unknown_version():
    data = with_word(binary(shader()), 1, 0x00010700)
    assert rules_of(data, "vulkan1.4") == ["arithmetic-result", NEWER]
    assert rules_of(data, "vulkan1.3") == ["arithmetic-result", "header-version", NEWER]


@pytest.mark.parametrize("words", ["!0x00020011 !0x7FFFFFFF", "!7900", "!0xFFFF1EDC"])
def test_damage_is_not_taken_for_something_new(words):
    assert rules_of(shader(head=words)) == ["undecodable"]


def test_an_unknown_instruction_excuses_no_other_id():
    assert "id-undefined" in rules_of(shader(body=op(7900, "%u32", "%a") + "%b = OpNot %u32 %c"))
    beyond = op(7900, "%u32", "!5000") + "%b = OpNot %u32 !5000"
    assert "id-undefined" in rules_of(shader(body=beyond))


def test_an_unknown_capability_excuses_only_what_an_extension_could_allow():
    wide = shader(head="OpCapability !7900", types="%wide = OpTypeFloat 64")
    assert "type-number-capability" in rules_of(wide)


def test_hiding_the_parts_of_extensions_from_valid_cases_adds_no_other_finding():
    tried = 0
    for module, settings in seeds.modules():
        data = module.words.tobytes()
        if module.unknown or not older_grammar.parts_of(data):
            continue
        before = validate(data, settings)
        if any(diagnostic.severity == "error" for diagnostic in before):
            continue
        for part, hidden in older_grammar.as_if_newer(data):
            added = {d.rule for d in validate(hidden, settings)} - {d.rule for d in before}
            assert added == {NEWER}, part
            tried += 1
    assert tried > 3000


def test_it_can_be_ignored_and_the_report_says_what_that_costs(project, cli):
    project({"m.spv": binary(NEW["value"].replace("OpFAdd", "OpIAdd"))})
    run = cli("check")
    assert run.code == 1 and "Upgrade spvguard" in run.out
    project({"spvguard.toml": f'ignore = ["{NEWER}"]'})
    run = cli("check")
    assert run.code == 0 and "Part of m.spv was not checked" in run.out + run.err


def test_requires_does_not_call_it_invalid(project, cli):
    project({"m.spv": binary(NEW["capability"].replace("OpFAdd", "OpIAdd"))})
    run = cli("requires")
    assert run.code == 1 and "needs not known: m.spv" in run.err


IGNORED = f'ignore = ["{NEWER}"]\n'


def test_requires_says_that_an_ignored_part_may_need_more(project, cli):
    module = binary(NEW["capability"].replace("OpFAdd", "OpIAdd"))
    project({"m.spv": module, "spvguard.toml": IGNORED})
    run = cli("requires")
    assert run.code == 0 and "may need more: m.spv" in run.err


def test_init_does_not_call_it_invalid(project, cli):
    project({"m.spv": binary(NEW["capability"].replace("OpFAdd", "OpIAdd"))})
    run = cli("init")
    assert "are not all known" in run.out and "No device" not in run.out


@pytest.mark.parametrize("config", ["", IGNORED])
def test_an_unknown_capability_is_a_need_and_no_fault(project, cli, config):
    old, new = (text.replace("OpFAdd", "OpIAdd") for text in (shader(), NEW["capability"]))
    project({"old.spv": binary(old), "new.spv": binary(new), "spvguard.toml": config})
    run = cli("diff", "old.spv", "new.spv", "--fail-on", "needs")
    assert run.code == 1 and "needs the unknown capability 7900 now" in run.out
    assert "breaks" not in run.out
    shown = cli("inspect", "new.spv").out
    assert "the unknown capability 7900" in shown and "invalid" not in shown
    assert ("partly unknown" in shown) == (not config)


def with_new_built_in(location):
    text = """\
@shader
@entry Fragment %new %in
OpDecorate %new BuiltIn !7900
OpDecorate %in Location LOCATION
@types
%new = OpVariable %ptr_Input_f32 Input
%in = OpVariable %ptr_Input_v4f32 Input
@main
%a = OpLoad %f32 %new
%b = OpLoad %v4f32 %in
@end"""
    return binary(shorthand.expand(text.replace("LOCATION", str(location)).splitlines()))


def test_a_new_built_in_hides_nothing_of_the_interface(project, cli, check):
    project({"spvguard.toml": IGNORED + BY_NAME, "s/a.vert.spv": binary(vertex(0))})
    project({"s/a.frag.spv": with_new_built_in(1), "old.spv": with_new_built_in(0)})
    assert "08743" in str(check().files["s/a.frag.spv"])
    assert cli("diff", "old.spv", "s/a.frag.spv", "--fail-on", "interface").code == 1


def test_a_stage_of_an_unknown_model_is_not_linked(project, check):
    words = array("I", binary(vertex(0)))
    at = 5
    while words[at] & 0xFFFF != 15:
        at += words[at] >> 16
    stages = {"s/a.vert.spv": with_word(words, at + 1, 7900), "s/a.frag.spv": binary(fragment(0))}
    project({"spvguard.toml": BY_NAME, **stages})
    assert faults(check()) == {"s/a.vert.spv": [NEWER]}


def profile(*extensions, more=""):
    listed = list(extensions)
    return f'profiles = ["p"]\n{more}\n[profile.p]\napi-version = "1.3"\nextensions = {listed}\n'


@pytest.mark.parametrize(
    "config, code",
    [
        (profile("VK_EXT_time_travel"), 0),
        (profile("VK_EXT_shader_time_travel"), 0),
        (profile(more='assume = ["VK_EXT_time_travel"]'), 0),
        (profile("VK_EXT_something_else"), 1),
    ],
)
def test_a_profile_can_enable_an_unknown_extension(project, cli, config, code):
    text = shader().replace("OpMemoryModel", 'OpExtension "SPV_EXT_time_travel"\nOpMemoryModel')
    project({"spvguard.toml": config, "m.spv": binary(text.replace("OpFAdd", "OpIAdd"))})
    run = cli("check")
    assert run.code == code and "no Vulkan device" not in run.out
    assert ("newer than this spvguard" in run.out) == bool(code)


@pytest.mark.parametrize(
    "name, meant",
    [
        ("VK_KHR_ray_qeury", "VK_KHR_ray_query"),
        ("VK_EXT_ray_query", "VK_KHR_ray_query"),
        ("VK_EXT_mesh_shaders", "VK_EXT_mesh_shader"),
        ("VK_KHR_maintenance_4", "VK_KHR_maintenance4"),
        ("vk_khr_ray_query", "VK_KHR_ray_query"),
        ("VK_KHR_maintenance40", None),
        ("VK_KHR_ray_query2", None),
        ("VK_EXT_shader_float4", None),
        ("VK_KHR_video_recode_av2", None),
        ("VK_EXT_depth_cull_control", None),
    ],
)
def test_a_typo_is_told_from_a_new_extension(project, cli, name, meant):
    project({"spvguard.toml": profile(name), "m.spv": binary(shader())})
    run = cli("check")
    assert run.code == (2 if meant else 1)
    assert meant is None or f"did you mean '{meant}'" in run.err
