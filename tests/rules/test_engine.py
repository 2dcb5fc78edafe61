from pathlib import Path

from spvguard.device.profiles import resolve_profile
from spvguard.engine import registry
from spvguard.model.settings import Settings
from spvguard.rules.core.header import BOUND
from spvguard.spirv.enums import Capability, Op
from spvguard.validation.validator import validate

POINTER_MISUSES = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%signature = OpTypeFunction %void
%int = OpTypeInt 32 1
%pointer = OpTypePointer Function %int
%main = OpFunction %void None %signature
%start = OpLabel
%variable = OpVariable %pointer Function
%negated = OpSNegate %int %variable
%address = OpBitcast %int %variable
OpReturn
OpFunctionEnd
"""


def on(*names, **settings):
    profiles = tuple(resolve_profile(name, {}, Path(), Path.read_text) for name in names)
    return Settings(profiles=profiles, **settings)


def test_a_further_profile_adds_no_second_error_for_one_fault():
    found = validate(POINTER_MISUSES, on("vulkan1.1", "vulkan1.2"))
    assert [(diagnostic.rule, diagnostic.profiles) for diagnostic in found] == [
        ("arithmetic-operand", ["vulkan1.1", "vulkan1.2"]),
        ("pointer-logical-operand", ["vulkan1.1", "vulkan1.2"]),
    ]


def test_a_module_too_new_for_a_profile_is_told_of_the_api_version():
    found = validate(POINTER_MISUSES, on("vulkan1.0", spirv_version=(1, 3)))
    (help,) = [diagnostic.help for diagnostic in found if diagnostic.rule == "header-version"]
    assert "api-version" in help
    assert "check with --target-env" not in help


def test_a_check_runs_once_however_many_of_its_triggers_are_met():
    checks = registry.checks_of(("core",))
    once = checks.for_any("capability", [Capability.BindlessTextureNV])
    assert once
    assert checks.for_any("capability", [Capability.BindlessTextureNV] * 2) == once


def test_a_rejection_by_a_check_that_reads_the_profile_lists_every_profile(monkeypatch):
    def rejects(cx, module):
        cx.allows("relax-block-layout")
        cx.reject(BOUND, module.by_opcode[Op.TypeInt][0], "rejected")

    def reports(cx, module):
        cx.allows("relax-block-layout")
        cx.report(BOUND, module.all(Op.TypePointer, Op.TypeVoid)[-1], "reported")

    checks = registry.checks_of(("core", "extensions", "vulkan", "hazards", "device"))
    monkeypatch.setitem(checks, registry.STRUCTURE, [reports, rejects])
    found = validate(POINTER_MISUSES, on("vulkan1.1", "vulkan1.2"))
    assert {diagnostic.message for diagnostic in found} == {"rejected", "reported"}
    assert [diagnostic.profiles for diagnostic in found] == [["vulkan1.1", "vulkan1.2"]] * 2
