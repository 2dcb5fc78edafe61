"""The Vulkan shader stage of each execution model, named as a config names it."""

from typing import Final

from spvguard.spirv.enums import ExecutionModel

STAGE_OF: Final[dict[int, str]] = {
    ExecutionModel.Vertex: "vertex",
    ExecutionModel.TessellationControl: "tessellation_control",
    ExecutionModel.TessellationEvaluation: "tessellation_evaluation",
    ExecutionModel.Geometry: "geometry",
    ExecutionModel.Fragment: "fragment",
    ExecutionModel.GLCompute: "compute",
    ExecutionModel.TaskNV: "task",
    ExecutionModel.TaskEXT: "task",
    ExecutionModel.MeshNV: "mesh",
    ExecutionModel.MeshEXT: "mesh",
    ExecutionModel.RayGenerationKHR: "raygen",
    ExecutionModel.IntersectionKHR: "intersection",
    ExecutionModel.AnyHitKHR: "any_hit",
    ExecutionModel.ClosestHitKHR: "closest_hit",
    ExecutionModel.MissKHR: "miss",
    ExecutionModel.CallableKHR: "callable",
}


def stage_flag(stage: str) -> str:
    """The name of the stage's bit in VkShaderStageFlags."""
    is_ray_tracing = stage in (
        "raygen",
        "intersection",
        "any_hit",
        "closest_hit",
        "miss",
        "callable",
    )
    suffix = "_KHR" if is_ray_tracing else "_EXT" if stage in ("task", "mesh") else ""
    return f"VK_SHADER_STAGE_{stage.upper()}_BIT{suffix}"
