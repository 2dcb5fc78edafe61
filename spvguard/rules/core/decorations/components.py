"""The Component decoration: where it applies, and whether the value fits its location."""

from typing import Final

from spvguard.analysis.interface.interfaces import COMPONENTS
from spvguard.analysis.pointers import data_type
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_decoration
from spvguard.engine.rule import Rule
from spvguard.engine.wording import applied_here, target_name
from spvguard.rules.core.decorations import DECORATIONS
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Decoration
from spvguard.spirv.instruction import Annotation, Type
from spvguard.spirv.storage_classes import INPUT_OUTPUT

STORAGE: Final = DECORATIONS.rule(
    "decoration-component-storage", "Component can decorate only Input and Output variables."
)
TYPE: Final = DECORATIONS.rule(
    "decoration-component-type",
    "Component can be used only on numeric scalars and vectors, and on arrays of them.",
    "10583",
    fix="Remove the component qualifier, and give the variable locations of its own.",
)
WIDE_VECTOR: Final = TYPE.tagged(
    "07703",
    "Component cannot be used on a 64-bit vector with three or four components, which takes two "
    "locations.",
)
RANGE: Final = DECORATIONS.rule(
    "decoration-component-range",
    "The Component decoration must be between 0 and 3.",
    "04920",
    fix="Choose a lower component, or move the variable to a location of its own.",
)
OVERFLOW: Final = RANGE.tagged(
    "04921", "A vector with a Component decoration must fit in the rest of its location."
)
WIDE_OVERFLOW: Final = RANGE.tagged(
    "04922",
    "A 64-bit vector with a Component decoration must fit in the rest of its location. Each 64-bit "
    "value takes two components.",
)
WIDE_ODD: Final = RANGE.tagged("04923", "A 64-bit value must start at component 0 or 2.")


@checks_decoration(Decoration.Component)
def component(cx: Context, annotation: Annotation) -> None:
    target, member = annotation.target, annotation.member
    type, related = data_type(target), applied_here(annotation)
    if isinstance(target, Type) and member is not None and member < len(target.members):
        type = target.members[member]
    elif target.type.storage not in INPUT_OUTPUT:
        if target.opcode in opcodes.VARIABLES:
            message = f"Component is for inputs and outputs, but {target} is {target.type}"
            cx.report(STORAGE, target, message, related=related)
        return
    if cx.vulkan and (fault := _fault(type.without_arrays, annotation.value)):
        rule, problem = fault
        message = (
            f"{target_name(target, member)} is {type} at component {annotation.value}, {problem}"
        )
        cx.report(rule, target, message, related=related)


def _fault(type: Type, first: int) -> tuple[Rule, str] | None:
    if not (type.is_scalar or type.is_vector) or type.component.is_bool:
        return TYPE, "but only numeric scalars and vectors can share a location"
    if first >= COMPONENTS:
        return RANGE, "but the last component is 3"
    is_wide = type.width == 64
    if is_wide and type.count > 2:
        return WIDE_VECTOR, "but takes two locations, and so cannot have a Component"
    if is_wide and first % 2:
        return WIDE_ODD, "but a 64-bit value must start at component 0 or 2"
    last = first + type.count * (2 if is_wide else 1) - 1
    if last >= COMPONENTS:
        return (
            WIDE_OVERFLOW if is_wide else OVERFLOW,
            f"so it ends at component {last}, but the last component is 3",
        )
    return None
