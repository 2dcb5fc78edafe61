"""The Component decoration: where it applies, and whether the value fits its location."""

from typing import Final

from spvguard.analysis.interfaces import COMPONENTS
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
    "decoration-component-storage", "Component is for Input and Output variables."
)
TYPE: Final = DECORATIONS.rule(
    "decoration-component-type",
    "Component is for numeric scalars and vectors, and for arrays of them.",
    "10583",
    fix="Remove the component qualifier, and give the variable locations of its own.",
)
WIDE_VECTOR: Final = TYPE.tagged(
    "07703", "Component is not for 64-bit vectors of three or four, which take two locations."
)
RANGE: Final = DECORATIONS.rule(
    "decoration-component-range",
    "A location has the components 0 to 3.",
    "04920",
    fix="Choose a lower component, or move the variable to a location of its own.",
)
OVERFLOW: Final = RANGE.tagged("04921", "A vector with a Component ends within its location.")
WIDE_OVERFLOW: Final = RANGE.tagged(
    "04922", "A 64-bit vector, at two components for each of its own, ends within its location."
)
WIDE_ODD: Final = RANGE.tagged("04923", "A 64-bit value starts at component 0 or 2.")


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
        return WIDE_ODD, "but a 64-bit value starts at 0 or 2"
    last = first + type.count * (2 if is_wide else 1) - 1
    if last >= COMPONENTS:
        return WIDE_OVERFLOW if is_wide else OVERFLOW, f"so it ends at {last}, but the last is 3"
    return None
