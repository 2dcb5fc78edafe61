#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_ARB_shader_viewport_layer_array : require
#extension GL_EXT_fragment_shading_rate : require

layout(buffer_reference) buffer Node;
layout(buffer_reference, std430, buffer_reference_align = 16) readonly buffer Node {
    vec4 shift;
    Node parent;
    f16vec2 uv;
    u8vec4 colour;
};
layout(push_constant) uniform Roots { Node first; uint64_t second; uvec2 third; };

layout(location = 0, xfb_buffer = 0, xfb_offset = 0, xfb_stride = 32) out vec4 captured;
layout(location = 1, xfb_buffer = 0, xfb_offset = 16) out vec4 colour;
layout(location = 2) out f16vec2 uv;

void main() {
    Node node = first + gl_VertexIndex;
    uv = node.uv * 0.5hf;
    colour = vec4(node.colour) / 255;
    vec4 sum = Node(second).shift + Node(third).shift;
    do {
        sum += node.shift;
        node = node.parent;
    } while (uint64_t(node) != 0);
    gl_Position = captured = sum;
    gl_Layer = gl_InstanceIndex;
    gl_ViewportIndex = 1;
    gl_PrimitiveShadingRateEXT = gl_ShadingRateFlag2VerticalPixelsEXT;
}
