"""Every faulty argument, given to every instruction that takes it."""

MODULE = """; case good bad never_run: --target-env vulkan1.2
; case universal: --target-env spv1.5
OpCapability RayTracingKHR
OpCapability RayQueryKHR
OpCapability RayTracingMotionBlurNV
OpCapability ShaderInvocationReorderNV
OpCapability ShaderInvocationReorderEXT
OpExtension "SPV_KHR_ray_tracing"
OpExtension "SPV_KHR_ray_query"
OpExtension "SPV_NV_ray_tracing_motion_blur"
OpExtension "SPV_NV_shader_invocation_reorder"
OpExtension "SPV_EXT_shader_invocation_reorder"
OpMemoryModel Logical GLSL450
@entry RayGenerationKHR %payload %bound
OpDecorate %bound DescriptorSet 0
OpDecorate %bound Binding 0
%scene = OpTypeAccelerationStructureKHR
%query = OpTypeRayQueryKHR
%nvhit = OpTypeHitObjectNV
%hit = OpTypeHitObjectEXT
@types
%infinity = OpConstant %f32 0x1p+128
%nan = OpConstant %f32 0x1.8p+128
%minus_zero = OpConstant %f32 -0.0
%specialized = OpSpecConstant %f32 -1
%up = OpConstantComposite %v3f32 %f32_0 %f32_1 %f32_0
%endless = OpConstantComposite %v3f32 %f32_0 %infinity %f32_0
%nowhere = OpConstantComposite %v3f32 %f32_0 %f32_0 %nan
%payload = OpVariable %ptr_RayPayloadKHR_f32 RayPayloadKHR
%bound = OpVariable %ptr_UniformConstant_scene UniformConstant
@main
%q = OpVariable %ptr_Function_query Function
%nv = OpVariable %ptr_Function_nvhit Function
%ext = OpVariable %ptr_Function_hit Function
%world = OpLoad %scene %bound
OpSelectionMerge %after None
[!never_run] OpBranchConditional %true %trace %after
[never_run] OpBranchConditional %false %trace %after
%trace = OpLabel
{lines}
OpBranch %after
%after = OpLabel
@end"""

RAY = "{origin} {near} {direction} {far}"
TRACE = "%world {flags} %u32_255 %u32_0 %u32_0 %u32_0 " + RAY
USUAL = {
    "flags": "%u32_1",
    "origin": "%null_v3f32",
    "near": "%f32_0",
    "direction": "%up",
    "far": "%f32_9",
    "time": "%f32_0",
}
SOUND = [
    {"near": "%minus_zero", "far": "%infinity", "time": "%f32_1", "flags": "%u32_257"},
    {"near": "%f32_9", "flags": "%u32_528"},
    {"near": "%specialized"},
]
FAULTS = [
    {"direction": "%endless"},
    {"far": "%f32_n1"},
    {"near": "%f32_10"},
    {"origin": "%nowhere", "near": "%nan"},
    {"time": "%f32_2"},
    {"flags": "%u32_768"},
    {"flags": "%u32_48"},
    {"flags": "%u32_129"},
]
HIT_NV = "07705 07706 07707 07708 {} 07712 07713 07714"
HIT_EXT = "11878 11879 11880 11881 {} 11883 11884 11885"
#: With the VUID of each fault.
INSTRUCTIONS = {
    "OpRayQueryInitializeKHR %q %world {flags} %u32_255 " + RAY: (
        "06348 06349 06350 06351 - 06889 06890 06891"
    ),
    f"OpTraceRayKHR {TRACE} %payload": "06355 06356 06357 06358 - 06552 06892 06893",
    f"OpTraceRayMotionNV {TRACE} {{time}} %payload": "06361 06362 06363 06364 06366 - - -",
    f"OpHitObjectTraceRayNV %nv {TRACE} %payload": HIT_NV.format("-"),
    f"OpHitObjectTraceRayMotionNV %nv {TRACE} {{time}} %payload": HIT_NV.format("07710"),
    f"OpHitObjectTraceRayEXT %ext {TRACE} %payload": HIT_EXT.format("-"),
    f"OpHitObjectTraceRayMotionEXT %ext {TRACE} {{time}} %payload": HIT_EXT.format("11882"),
    f"OpHitObjectTraceReorderExecuteEXT %ext {TRACE} %payload": HIT_EXT.format("-"),
    f"OpHitObjectTraceMotionReorderExecuteEXT %ext {TRACE} {{time}} %payload": (
        HIT_EXT.format("11882")
    ),
}


def module(template, vuids):
    lines = [template.format_map(USUAL | sound) for sound in SOUND]
    for fault, vuid in zip(FAULTS, vuids.split(), strict=True):
        expectation = "" if vuid == "-" else f" ; expect[bad]: {vuid}"
        lines.append(f"[!good] {template.format_map(USUAL | fault)}{expectation}")
    return MODULE.format(lines="\n".join(lines))


FILES = {template.split()[0]: module(template, vuids) for template, vuids in INSTRUCTIONS.items()}
