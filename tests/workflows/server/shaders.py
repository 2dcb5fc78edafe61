CONFIG = """\
# What we ship on.
profiles = ["phone"]  # Keep this first.

[profile.phone]
api-version = "1.1"
features = [
    "multiview",  # For VR.
]

[[source]]
files = ["*.vert", "*.frag"]
"""
HEAD = '#version 450\n#extension GL_GOOGLE_include_directive : require\n#include "draw.glsl"\n'
DRAW = """\
struct Light { vec3 position; vec3 colour; };
layout(binding = 1, set = 2) uniform Scene { vec3 eye; mat4 view; Light lights[2]; };
layout(push_constant) uniform Draw { vec4 rows[8]; } draw;
"""
VERTEX = f"""{HEAD}layout(location = 0) out vec4 shade;
void main() {{ gl_Position = shade = draw.rows[7]; }}
"""
FRAGMENT = f"""{HEAD}layout(location = 0) in vec4 shade;
layout(location = 0) out vec4 colour;
layout(binding = 3) uniform sampler2D albedo;
void main() {{
    colour = shade * texture(albedo, eye.xy) * lights[1].colour.x;
}}
"""
DOUBLE = FRAGMENT.replace("shade *", "float(sqrt(double(shade.x))) *")
FILES = {"spvguard.toml": CONFIG, "draw.glsl": DRAW, "a.vert": VERTEX, "a.frag": FRAGMENT}
