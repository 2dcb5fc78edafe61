#version 310 es
precision mediump float;
layout(location = 0) in highp vec2 uv;
layout(location = 0) out lowp vec4 colour;
layout(binding = 0) uniform lowp sampler2D scene[2];
layout(binding = 1) uniform Grade { mat3x4 matrix; vec3 lift; float gamma; int taps; } grade;
const float WEIGHTS[3] = float[](0.5, 0.1875, 0.0625);
vec3 total = vec3(0);

void add(lowp sampler2D image, int tap) {
    total += WEIGHTS[tap % 3] * textureOffset(image, uv * float(tap), ivec2(1, 0)).rgb;
}

void main() {
    int tap = 0;
    while (true) {
        add(scene[1], tap);
        if (++tap >= grade.taps || total.g > 4.0)
            break;
    }
    float whole;
    highp int exponent;
    total.r = modf(total.r, whole) + ldexp(frexp(total.b, exponent), 2);
    colour = grade.matrix * pow(smoothstep(0.0, 1.0, total + grade.lift), vec3(grade.gamma + whole));
}
