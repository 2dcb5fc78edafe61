#version 460
layout(points) in;
layout(points, max_vertices = 2) out;
layout(location = 0) in float ages[];
layout(location = 0, stream = 0, xfb_buffer = 0, xfb_offset = 0) out vec4 living;
layout(location = 1, stream = 1, xfb_buffer = 1, xfb_offset = 0) out Dead { dvec2 place; float age; } dead;

void main() {
    if (ages[0] < 1) {
        living = gl_in[0].gl_Position;
        gl_PointSize = gl_in[0].gl_PointSize;
        EmitStreamVertex(0);
        EndStreamPrimitive(0);
    } else {
        dead.place = gl_in[0].gl_Position.xy;
        dead.age = ages[0];
        EmitStreamVertex(1);
    }
}
