"""The product of two bfloat16 numbers, added to a 32-bit float."""

from typing import Final

from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.signatures import FLOAT32, Shape, Signature, checks_signatures, float_encoding
from spvguard.model.diagnostic import WARNING
from spvguard.spirv.enums import FPEncoding

_PRODUCTS: Final = Topic(
    "bfloat16 products",
    why="This maps to one hardware instruction, which exists only for these types.",
    link=extension_link("SPV_QCOM_bfloat16_muladd"),
)

TYPE: Final = _PRODUCTS.rule(
    "bfloat16-product-type",
    "OpBFloat16MulAddQCOM takes two bfloat16 factors and a 32-bit float addend, and returns a "
    "32-bit float.",
    severity=WARNING,
)

_BFLOAT16: Final = Shape(
    "a bfloat16 scalar", lambda t, _: t.is_float and float_encoding(t) == FPEncoding.BFloat16KHR
)

checks_signatures(
    __name__, TYPE, TYPE, {"BFloat16MulAddQCOM": Signature(FLOAT32, _BFLOAT16, _BFLOAT16, FLOAT32)}
)
