#include <cstdint>

#include "shader_structs.h"

struct alignas(16) Draw {
    float position[3];
    float scale;
    float orientation[4];
    std::uint32_t mesh;
    std::uint32_t material;
};
SPVGUARD_CHECK_Draw(Draw);

// Where the names differ from the shader's, list the members in the shader's order.
struct CullConstants {
    float nearPlane[4];
    std::uint32_t drawCount;
};
SPVGUARD_CHECK_Cull_AS(CullConstants, nearPlane, drawCount);

int main() {}
