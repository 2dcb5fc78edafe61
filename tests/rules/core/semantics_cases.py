"""Each invalid set of memory semantics, paired with the nearest valid one."""

from spvguard.spirv.enums import MemorySemantics

MODULE = """; case good bad: --target-env {env}
OpCapability Shader
{model}
@entry GLCompute
@types
%specialized = OpSpecConstant %u32 0
%count = OpVariable %ptr_Workgroup_u32 Workgroup
@main
[good] {good}
[bad] {bad} ; expect: {finding}
@end"""
VULKAN_MODEL = (
    'OpCapability VulkanMemoryModel OpExtension "SPV_KHR_vulkan_memory_model" '
    "OpMemoryModel Logical Vulkan"
)
GLSL_MODEL = "OpMemoryModel Logical GLSL450"

BARRIER = "OpMemoryBarrier %u32_2 {}"
LOAD = "%old = OpAtomicLoad %u32 %count %u32_2 {}"
OWN_LOAD = "%old = OpAtomicLoad %u32 %count %u32_4 {}"
STORE = "OpAtomicStore %count %u32_2 {} %u32_1"
EXCHANGE = "%old = OpAtomicCompareExchange %u32 %count %u32_2 {} {} %u32_1 %u32_0"

ACQUIRE = "Acquire WorkgroupMemory"
RELEASE = "Release WorkgroupMemory"
BOTH = "AcquireRelease WorkgroupMemory"
SEQUENTIAL = "SequentiallyConsistent WorkgroupMemory"

IN_VULKAN = {
    "semantics-operand": (LOAD, "Relaxed", "%specialized"),
    "10865": (BARRIER, BOTH, f"Acquire {RELEASE}"),
    "10866": (BARRIER, BOTH, SEQUENTIAL),
    "10867": (STORE, RELEASE, BOTH),
    "10868": (LOAD, ACQUIRE, BOTH),
    "10869": (BARRIER, ACQUIRE, "Relaxed"),
    "10870": (BARRIER, "Acquire ImageMemory", "Acquire SubgroupMemory"),
    "10871": (LOAD, "Relaxed SubgroupMemory", "Relaxed WorkgroupMemory"),
    "10872": (BARRIER, f"{RELEASE} MakeAvailable", f"{ACQUIRE} MakeAvailable"),
    "10873": (BARRIER, f"{ACQUIRE} MakeVisible", f"{RELEASE} MakeVisible"),
    "13551": (BARRIER, BOTH, f"{BOTH} Volatile"),
    "04641": (OWN_LOAD, "Relaxed", ACQUIRE),
    "10875": (EXCHANGE, f"{BOTH}, {ACQUIRE}", f"{BOTH}, {BOTH}"),
    "10876": (EXCHANGE, f"{ACQUIRE}, Relaxed", f"Relaxed, {ACQUIRE}"),
    "10877": (EXCHANGE, f"{BOTH} ImageMemory, {ACQUIRE}", f"{BOTH}, {ACQUIRE} ImageMemory"),
    "10878": (EXCHANGE, f"{BOTH} MakeVisible, {ACQUIRE}", f"{BOTH}, {ACQUIRE} MakeVisible"),
    "10879": (EXCHANGE, "Volatile, Volatile", "Volatile, Relaxed"),
}
WITHOUT_VULKAN = {
    "semantics-capability": (LOAD, "Acquire", "Volatile"),
    "semantics-order": (LOAD, SEQUENTIAL, "Release"),
    "semantics-operand": (BARRIER, "Relaxed", "%f32_0"),
    "semantics-unequal": (EXCHANGE, f"{SEQUENTIAL}, {SEQUENTIAL}", f"{BOTH}, {SEQUENTIAL}"),
}


def operand(flags):
    if flags.startswith("%"):
        return flags
    return f"%u32_{sum(getattr(MemorySemantics, name) for name in flags.split())}"


def files(label, env, model, table):
    for finding, (template, *operands) in table.items():
        good, bad = (template.format(*map(operand, arguments.split(","))) for arguments in operands)
        text = MODULE.format(env=env, model=model, good=good, bad=bad, finding=finding)
        yield f"{label}/{finding}", text


FILES = dict(
    [
        *files("vulkan", "vulkan1.1", VULKAN_MODEL, IN_VULKAN),
        *files("universal", "spv1.3", GLSL_MODEL, WITHOUT_VULKAN),
        *files("model", "spv1.3", VULKAN_MODEL, {"semantics-order": IN_VULKAN["10866"]}),
    ]
)
