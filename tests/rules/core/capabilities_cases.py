"""What needs a capability, an extension or a version, each with and without it."""


def built_in(name, type, *, needs=""):
    """Decorates an output, in each kind of environment that has shaders."""
    environments = ("spv1.0", "spv1.6", "vulkan1.0", "vulkan1.3", "opengl4.5")
    cases = [f"; case on_{n} off_{n}: --target-env {env}" for n, env in enumerate(environments)]
    on, off = (" ".join(f"{kind}_{n}" for n in range(len(environments))) for kind in ("on", "off"))
    extension = 'OpExtension "SPV_EXT_shader_viewport_index_layer"'
    return "\n".join(
        [
            *cases,
            "OpCapability Shader",
            f"[{on}] OpCapability {needs} {extension}" if needs else "",
            "OpMemoryModel Logical GLSL450",
            "@entry Vertex %out",
            f"OpDecorate %out BuiltIn {name}"
            + (f" ; expect[{off}]: capability-missing" if needs else ""),
            "@types",
            f"%out = OpVariable %ptr_Output_{type} Output",
            "@main",
            "@end",
        ]
    )


FILES = {
    "clip_distance_is_free": built_in("ClipDistance", "arr2_f32"),
    "cull_distance_is_free": built_in("CullDistance", "arr2_f32"),
    "point_size_is_free": built_in("PointSize", "f32"),
    "layer_is_not": built_in("Layer", "i32", needs="ShaderViewportIndexLayerEXT"),
    "free_built_ins_in_a_kernel": """
        ; case free position: --target-env spv1.2
        OpCapability Kernel OpCapability Addresses OpCapability Linkage
        OpMemoryModel Physical64 OpenCL
        OpDecorate %a BuiltIn ClipDistance
        OpDecorate %b BuiltIn CullDistance
        OpDecorate %c BuiltIn PointSize
        [position] OpDecorate %d BuiltIn Position ; expect: capability-missing
        @types
        %a = OpVariable %ptr_Input_f32 Input
        %b = OpVariable %ptr_Input_f32 Input
        %c = OpVariable %ptr_Input_f32 Input
        %d = OpVariable %ptr_Input_f32 Input
    """,
    "instructions": """
        ; case good bad: --target-env spv1.3
        OpCapability Shader
        [good] OpCapability DerivativeControl OpCapability InterpolationFunction
        %glsl = OpExtInstImport "GLSL.std.450"
        OpMemoryModel Logical GLSL450
        @entry Fragment %in
        @types
        %in = OpVariable %ptr_Input_f32 Input
        @main
        %fine = OpDPdxFine %f32 %f32_1 ; expect[bad]: capability-missing
        %same_cause = OpDPdyFine %f32 %f32_1
        %at = OpExtInst %f32 %glsl InterpolateAtCentroid %in ; expect[bad]: capability-missing
        @end
    """,
    "shader": """
        ; case good bad: --target-env vulkan1.0
        [good] OpCapability Shader
        OpMemoryModel Logical GLSL450 ; expect[bad]: 08738
        @entry GLCompute
        @types
        @main
        @end
    """,
    "extensions": """
        ; case declared undeclared: --target-env spv1.0
        ; case included: --target-env spv1.6
        OpCapability Shader
        OpCapability DrawParameters ; expect[undeclared]: extension-missing
        [declared] OpExtension "SPV_KHR_shader_draw_parameters"
        [declared] OpExtension "SPV_KHR_terminate_invocation"
        [declared] OpExtension "SPV_KHR_non_semantic_info"
        %notes = OpExtInstImport "NonSemantic.Notes" ; expect[undeclared]: extension-missing
        OpMemoryModel Logical GLSL450
        @entry Fragment
        @types
        @main
        OpTerminateInvocation ; expect[undeclared]: extension-missing
        OpFunctionEnd
    """,
    "versions": """
        ; case old: --target-env spv1.0
        ; case between: --target-env spv1.3
        ; case new: --target-env spv1.4
        OpCapability Shader
        OpCapability GroupNonUniform ; expect[old]: version-too-old
        OpExtension "SPV_KHR_vulkan_memory_model" ; expect[old]: version-too-old
        OpMemoryModel Logical GLSL450
        @entry GLCompute
        OpModuleProcessed "by hand" ; expect[old]: version-too-old
        OpDecorate %block BufferBlock ; expect[new]: version-too-new
        OpMemberDecorate %block 0 Offset 0
        @types
        %block = OpTypeStruct %u32
        @main
        @end
    """,
    "reserved": """
        ; case good bad: --target-env spv1.0
        OpCapability SparseResidency
        @shader
        @entry Fragment
        @types
        %image = OpTypeImage %f32 2D 0 0 0 1 Unknown
        %sampled = OpTypeSampledImage %image
        %texel = OpTypeStruct %u32 %v4f32
        %texture = OpUndef %sampled
        @main
        [good] %a = OpImageSparseSampleImplicitLod
        [bad] %a = OpImageSparseSampleProjImplicitLod ; expect: capability-reserved-opcode
            %texel %texture %null_v3f32
        @end
    """,
    "memory_model": """
        ; case good wrong_model no_model: --target-env spv1.6
        OpCapability Shader OpCapability Linkage
        [!no_model] OpCapability VulkanMemoryModel
        OpCapability CooperativeMatrixKHR ; expect[no_model]: capability-memory-model
        OpExtension "SPV_KHR_cooperative_matrix"
        [good] OpMemoryModel Logical Vulkan
        [!good] OpMemoryModel Logical GLSL450 ; expect[wrong_model]: capability-memory-model
    """,
    "vulkan": """
        ; case newer kernel physical: --target-env vulkan1.1 --spirv-version 1.3
        ; case older extended: --target-env vulkan1.0
        OpCapability Shader
        [kernel physical] OpCapability Addresses ; expect: 08739
        [older] OpCapability ImageRect ; expect: 08739
        [!older] OpCapability MultiView
        [extended] OpExtension "SPV_KHR_multiview"
        [!physical] OpMemoryModel Logical GLSL450
        [physical] OpMemoryModel Physical64 GLSL450 ; expect: 04635
        @entry GLCompute
        @types
        @main
        @end
    """,
    "opencl": """
        ; case full no_images: --target-env opencl2.0
        ; case old: --target-env opencl1.2
        ; case embedded: --target-env opencl2.0embedded
        OpCapability Kernel OpCapability Addresses OpCapability Linkage
        OpCapability Int64 ; expect[embedded]: capability-not-in-environment
        OpCapability Pipes ; expect[old]: capability-not-in-environment
        [!no_images] OpCapability ImageBasic
        OpCapability Sampled1D ; expect[no_images]: capability-not-in-environment
        OpMemoryModel Physical32 OpenCL
    """,
    "tile_shading": """
        ; case compute vertex: --target-env vulkan1.4
        OpCapability Shader OpCapability TileShadingQCOM
        OpExtension "SPV_QCOM_tile_shading"
        OpMemoryModel Logical GLSL450
        [compute] @entry GLCompute
        [vertex] OpEntryPoint Vertex %main "main" ; expect: 10686
        @types
        @main
        @end
    """,
}
FILES = {name: "\n".join(map(str.strip, text.splitlines())) for name, text in FILES.items()}
