// What the application pushes for each draw.
layout(push_constant) uniform Draw {
    mat4 model;
    mat4 viewProjection;
} draw;
