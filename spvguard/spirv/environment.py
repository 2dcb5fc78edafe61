"""The target environments, under the names that spirv-val gives them."""

from typing import Final

from spvguard.spirv.grammar import Version

UNIVERSAL: Final = "spv"
VULKAN: Final = "vulkan"
OPENCL: Final = "opencl"
OPENGL: Final = "opengl"


class Environment:
    def __init__(self, family: str, version: Version, spirv: Version, suffix: str = "") -> None:
        self.name = f"{family}{dotted(version)}{suffix}"
        self.family = family
        #: The version of the client API.
        self.version = version
        #: The newest SPIR-V version that it accepts.
        self.spirv = spirv
        self.embedded = suffix == "embedded"

    def __str__(self) -> str:
        return self.name


def dotted(version: Version) -> str:
    return f"{version[0]}.{version[1]}"


_OPENCL_SPIRV: Final = {(1, 2): (1, 0), (2, 0): (1, 0), (2, 1): (1, 0), (2, 2): (1, 2)}

ENVIRONMENTS: Final = {
    env.name: env
    for env in [
        *(Environment(UNIVERSAL, (1, minor), (1, minor)) for minor in range(7)),
        *(Environment(VULKAN, (1, n), (1, spirv)) for n, spirv in enumerate((0, 3, 5, 6, 6))),
        Environment(VULKAN, (1, 1), (1, 4), "spv1.4"),
        *(
            Environment(OPENCL, version, spirv, suffix)
            for version, spirv in _OPENCL_SPIRV.items()
            for suffix in ("", "embedded")
        ),
        *(Environment(OPENGL, (4, minor), (1, 0)) for minor in (0, 1, 2, 3, 5)),
    ]
}
NEWEST_VULKAN: Final = ENVIRONMENTS["vulkan1.4"]
NEWEST_UNIVERSAL: Final = ENVIRONMENTS["spv1.6"]


def oldest_taking(family: str, spirv: Version) -> Environment | None:
    """The first environment of a family that accepts this version of SPIR-V."""
    return next((e for e in ENVIRONMENTS.values() if e.family == family and e.spirv >= spirv), None)
