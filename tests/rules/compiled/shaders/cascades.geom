#version 460
layout(triangles_adjacency, invocations = 4) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in vec2 uvs[];
layout(location = 0) out vec2 uv;
layout(binding = 0) uniform Cascades { mat4 views[4]; bool wanted[4]; };

void main() {
    if (!wanted[gl_InvocationID])
        return;
    for (int corner = 0; corner < gl_in.length(); corner += 2) {
        gl_Position = views[gl_InvocationID] * gl_in[corner].gl_Position;
        gl_Layer = gl_ViewportIndex = gl_InvocationID;
        gl_PrimitiveID = gl_PrimitiveIDIn;
        uv = uvs[corner];
        EmitVertex();
    }
    EndPrimitive();
}
