"""Groups of execution models."""

from typing import Final

from spvguard.spirv.enums import ExecutionModel


def named(names: str) -> frozenset[int]:
    return frozenset([getattr(ExecutionModel, name) for name in names.split()])


VERTEX: Final = named("Vertex")
TESSELLATION: Final = named("TessellationControl TessellationEvaluation")
GEOMETRY: Final = named("Geometry")
FRAGMENT: Final = named("Fragment")
COMPUTE: Final = named("GLCompute")
KERNEL: Final = named("Kernel")
TASK: Final = named("TaskNV TaskEXT")
MESH: Final = named("MeshNV MeshEXT")
RAY_TRACING: Final = named(
    "RayGenerationKHR IntersectionKHR AnyHitKHR ClosestHitKHR MissKHR CallableKHR"
)
#: The stages that can trace a ray.
TRACING: Final = named("RayGenerationKHR ClosestHitKHR MissKHR")
HIT: Final = named("AnyHitKHR ClosestHitKHR")
#: The shader stages that run in workgroups.
WORKGROUP: Final = COMPUTE | TASK | MESH
ALL: Final = VERTEX | TESSELLATION | GEOMETRY | FRAGMENT | WORKGROUP | RAY_TRACING | KERNEL
