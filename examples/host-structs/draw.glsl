// The application fills a buffer with these; see main.cpp.
struct Draw {
    vec3 position;
    float scale;
    vec4 orientation;
    uint mesh;
    uint material;
};
