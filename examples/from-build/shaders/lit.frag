#version 450

layout(location = 0) in float height;
layout(location = 0) out vec4 colour;

void main() {
    float light = 0.0;
    for (int band = 1; band <= BANDS; band++)
        light += sin(height * band) / BANDS;
#if FOG
    light = mix(light, 0.5, gl_FragCoord.z);
#endif
    colour = vec4(vec3(light), 1.0);
}
