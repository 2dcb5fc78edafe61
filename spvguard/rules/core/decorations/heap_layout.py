"""ArrayStrideIdEXT and OffsetIdEXT, which lay out types that contain descriptors."""

from typing import Final

from spvguard.analysis.interface.heaps import DESCRIPTOR_KIND
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_decoration
from spvguard.engine.wording import defined_here
from spvguard.rules.core.decorations import DECORATIONS
from spvguard.spirv.enums import Decoration
from spvguard.spirv.instruction import Annotation, Type

HEAP_LAYOUT: Final = DECORATIONS.rule(
    "decoration-heap-layout",
    "ArrayStrideIdEXT and OffsetIdEXT can decorate only types that contain descriptors. Their "
    "operand must be a 32-bit integer, and a stride must not be 0.",
)


@checks_decoration(Decoration.ArrayStrideIdEXT, Decoration.OffsetIdEXT)
def layout_by_id(cx: Context, annotation: Annotation) -> None:
    target, size = annotation.target, annotation.ref
    if not isinstance(target, Type) or target.held_opcodes.isdisjoint(DESCRIPTOR_KIND):
        problem = f"is for types that contain descriptors, but {target} contains none"
    elif not (size.type.is_int and size.type.width == 32):
        problem = f"takes a 32-bit integer, but {size} is {size.type}"
    elif annotation.kind == Decoration.ArrayStrideIdEXT and size.value == 0:
        problem = f"gives {target} a stride of 0"
    else:
        return
    cx.reject(HEAP_LAYOUT, annotation.inst, f"{annotation} {problem}", related=defined_here(target))
