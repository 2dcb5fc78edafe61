"""The payload arrays that the nodes of a work graph hand to each other."""

from typing import Final

from spvguard.rules.context import Context
from spvguard.rules.registry import checks
from spvguard.rules.rule import Topic, extension_link
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Type

_PAYLOADS: Final = Topic(
    "node payloads",
    why="The driver sizes the queues between nodes by the type of their payloads.",
    link=extension_link("SPV_AMDX_shader_enqueue"),
)

ELEMENT: Final = _PAYLOADS.rule("node-payload-type", "The element of a payload array is a type.")


@checks(Op.TypeNodePayloadArrayAMDX)
def payload_array(cx: Context, array: Type) -> None:
    element = array.operands[0]
    if not isinstance(element, Type):
        message = f"a payload array must hold a type, but {element} is an {element.opname}"
        cx.reject(ELEMENT, array, message, related=[(element, f"{element} is defined here")])
