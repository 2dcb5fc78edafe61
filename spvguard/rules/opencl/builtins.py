"""The types that OpenCL gives its built-in variables."""

from typing import Final

from spvguard.analysis.interface import builtins
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_decoration
from spvguard.engine.rule import Topic
from spvguard.model.diagnostic import WARNING
from spvguard.rules.extensions.sets import ADDRESS_BITS
from spvguard.spirv.enums import Decoration
from spvguard.spirv.instruction import Annotation

_BUILTINS: Final = Topic(
    "OpenCL built-ins",
    why="The OpenCL runtime writes each built-in variable with a fixed type, whatever the module "
    "declares.",
    link="https://registry.khronos.org/OpenCL/specs/3.0-unified/html/OpenCL_Env.html",
)

TYPE: Final = _BUILTINS.rule(
    "opencl-builtin-type",
    "Built-ins for work-item sizes and ids must be as wide as a pointer. Other built-ins must be "
    "32-bit integers.",
    severity=WARNING,
)

_SIZE_VECTORS: Final = builtins.named(
    "GlobalSize GlobalInvocationId WorkgroupSize EnqueuedWorkgroupSize LocalInvocationId "
    "NumWorkgroups WorkgroupId GlobalOffset"
)
_SIZES: Final = _SIZE_VECTORS | builtins.named("GlobalLinearId LocalInvocationIndex")
_COUNTS: Final = builtins.named(
    "WorkDim SubgroupSize SubgroupMaxSize NumSubgroups NumEnqueuedSubgroups SubgroupId "
    "SubgroupLocalInvocationId"
)


@checks_decoration(Decoration.BuiltIn)
def builtin(cx: Context, annotation: Annotation) -> None:
    kind = annotation.value
    width = ADDRESS_BITS.get(cx.module.addressing_model) if kind in _SIZES else 32
    if (
        not (kind in _SIZES or kind in _COUNTS)
        or not width
        or not builtins.is_sound(cx.module, annotation)
    ):
        return
    found, count = builtins.declared_type(annotation), 3 if kind in _SIZE_VECTORS else 1
    if not found.component.is_int or found.width != width or found.count != count:
        expected = (
            f"a vector of three {width}-bit integers" if count == 3 else f"a {width}-bit integer"
        )
        message = f"{builtins.label(annotation)} is {found}, but must be {expected}"
        cx.report(TYPE, annotation.target, message)
