"""One resource, or one push-constant block, against a pipeline layout."""

RESOURCE = """\
; case it: --target-env vulkan1.2 {flag} {layout}
OpCapability RuntimeDescriptorArray {capability}
OpCapability Shader {extension} OpMemoryModel Logical GLSL450
@entry {stage} %it %other ; expect: {at_entry}
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpDecorate %it DescriptorSet {set}
OpDecorate %it Binding 1
OpDecorate %other DescriptorSet {set}
OpDecorate %other Binding 0
@types
%Block = OpTypeStruct %f32
%Sampler = OpTypeSampler
%Texture = OpTypeImage %f32 2D 0 0 0 1 Unknown
%Storage = OpTypeImage %f32 2D 0 0 0 2 Rgba8
%Combined = OpTypeSampledImage %Texture
@types
%other = OpVariable %ptr_StorageBuffer_Block StorageBuffer
%it = OpVariable %ptr_{storage}_{type} {storage} ; expect: {expected}
@main
%copy = OpCopyObject %ptr_{storage}_{type} %it
{more}
@end
"""
USES_OTHER = "%data = OpLoad %Block %other"


def resource(
    type, layout, expected="", stage="Fragment", flag="--layout", set=0, more="", at_entry=""
):
    is_ray = stage == "RayGenerationKHR"
    return RESOURCE.format(
        type=type,
        storage="Uniform" if "Block" in type else "UniformConstant",
        layout=layout,
        expected=expected,
        at_entry=at_entry,
        stage=stage,
        flag=flag,
        set=set,
        more=more,
        capability="OpCapability RayTracingKHR" * is_ray,
        extension='OpExtension "SPV_KHR_ray_tracing"' * is_ray,
    )


def binding(type, more="", place="set=0,binding=1"):
    return f'bindings=[{{{place},type="{type}"{more}}}]'


def crowded(stage, count, expected=""):
    profile = "--api-version 1.2 --features runtimeDescriptorArray --limit maxPerStageResources=8"
    if stage == "RayGenerationKHR":
        profile += " --features rayTracingPipeline --extensions VK_KHR_ray_tracing_pipeline,"
        profile += "VK_KHR_acceleration_structure,VK_KHR_deferred_host_operations"
    layout = binding("sampled_image", f",count={count}")
    return resource("Texture", f"{layout} {profile}", stage=stage, at_entry=expected)


def sdl_slot(type, number, expected="", **options):
    """With `more=USES_OTHER`, the storage buffers begin at binding 0."""
    case = resource(type, "sdl3-gpu", expected, **{"set": 2} | options)
    if type == "Block":
        case = case.replace("Uniform_Block Uniform", "StorageBuffer_Block StorageBuffer")
        case = case.replace("Uniform_Block", "StorageBuffer_Block")
    return case.replace("%it Binding 1", f"%it Binding {number}")


def sdl_uniform(offset, expected=""):
    case = resource("Block", "sdl3-gpu", expected, set=3)
    return case.replace("Offset 0", f"Offset {offset}")


SLOTS = "application-slots"
PUSH = """\
; case it: --target-env vulkan1.1 --layout push-constants=[{ranges}]
@shader
@entry Fragment
OpDecorate %Push Block
OpMemberDecorate %Push 0 Offset 16
OpMemberDecorate %Push 1 Offset 32
@types
%Push = OpTypeStruct %v4f32 %f32
@types
%push = OpVariable %ptr_PushConstant_Push PushConstant ; expect: {expected}
@main
%all = OpLoad %Push %push
@end
"""

COMBINED = binding("combined_image_sampler")
IN_PIPELINE = "--pipeline --pipeline-layout"
FILES = {
    "combined": resource("Combined", COMBINED),
    "texture-in-combined": resource("Texture", COMBINED),
    "sampler-in-combined": resource("Sampler", COMBINED),
    "mutable": resource("Storage", binding("VK_DESCRIPTOR_TYPE_MUTABLE_EXT")),
    "dynamic": resource("Block", binding("uniform_buffer_dynamic")),
    "inline": resource("Block", binding("inline_uniform_block")),
    "any-binding": resource("Texture", binding("sampled_image", place="set=0")),
    "other-set": resource("Combined", COMBINED, "07988", set=1),
    "other-set-in-compute": resource("Combined", COMBINED, "07988", "GLCompute", set=1),
    "other-set-in-ray-tracing": resource("Combined", COMBINED, "07988", "RayGenerationKHR", set=1),
    "other-stage": resource("Sampler", binding("sampler", ',stages=["vertex"]'), "07988"),
    "combined-in-texture": resource("Combined", binding("sampled_image"), "07990"),
    "storage-in-combined": resource("Storage", COMBINED, "07990"),
    "numbered-entry-wins": resource(
        "Sampler",
        'bindings=[{set=0,type="sampler"},{set=0,binding=1,type="storage_image"}]',
        "07990",
    ),
    "array": resource("arr4_Sampler", binding("sampler", ",count=4")),
    "runtime-array": resource("rta_Sampler", binding("sampler")),
    "long-array": resource("arr5_Sampler", binding("sampler", ",count=4"), "07991"),
    "inline-array": resource("arr2_Block", binding("inline_uniform_block", ",count=64"), "10391"),
    "pipeline": resource("Combined", COMBINED, flag=IN_PIPELINE),
    "pipeline-wrong": resource("Storage", COMBINED, "07990", flag=IN_PIPELINE),
    "sdl-texture": resource("Combined", "sdl3-gpu", set=2),
    "sdl-uniform": resource("Block", "sdl3-gpu", set=3),
    "sdl-output": resource("Storage", "sdl3-gpu", stage="GLCompute", set=1),
    "sdl-vertex-set": resource("Combined", "sdl3-gpu", "07988"),
    "sdl-uniform-set": resource("Block", "sdl3-gpu", "07990", set=2),
    "sdl-order": resource("Combined", "sdl3-gpu", "07990", set=2, more=USES_OTHER),
    "sdl-last-sampler": sdl_slot("Combined", 15),
    "sdl-many-samplers": sdl_slot("Combined", 16, SLOTS),
    "sdl-last-texture": sdl_slot("Texture", 23),
    "sdl-many-textures": sdl_slot("Texture", 24, SLOTS),
    "sdl-buffer-after-textures": sdl_slot("Block", 31),
    "sdl-last-buffer": sdl_slot("Block", 7, more=USES_OTHER),
    "sdl-many-buffers": sdl_slot("Block", 8, SLOTS, more=USES_OTHER),
    "sdl-many-outputs": sdl_slot("Storage", 8, SLOTS, stage="GLCompute", set=1),
    "sdl-full-uniform": sdl_uniform(4092),
    "sdl-large-uniform": sdl_uniform(4096, "application-uniform-range"),
    "few-resources": crowded("Fragment", 8),
    "many-resources": crowded("Fragment", 9, "01688"),
    "many-in-compute": crowded("GLCompute", 9, "01687"),
    "many-in-ray-tracing": crowded("RayGenerationKHR", 9, "03428"),
    "push": PUSH.format(ranges="{offset=16,size=20}", expected=""),
    "push-own-range": PUSH.format(
        ranges='{size=16,stages=["vertex"]},{offset=16,size=32,stages=["fragment"]}', expected=""
    ),
    "push-other-stage": PUSH.format(ranges='{size=64,stages=["vertex"]}', expected="07987"),
    "push-short": PUSH.format(ranges="{size=32}", expected="10069"),
    "push-late": PUSH.format(ranges="{offset=20,size=32}", expected="10069"),
}
