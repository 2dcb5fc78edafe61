"""Groups of execution modes."""

from typing import Final

from spvguard.spirv import grammar
from spvguard.spirv.enums import ExecutionMode


def named(names: str) -> list[int]:
    return [getattr(ExecutionMode, decoration) for decoration in names.split()]


def name(mode: int) -> str:
    return grammar.name_of("ExecutionMode", mode)


INTERLOCKS: Final = named(
    "PixelInterlockOrderedEXT PixelInterlockUnorderedEXT SampleInterlockOrderedEXT "
    "SampleInterlockUnorderedEXT ShadingRateInterlockOrderedEXT ShadingRateInterlockUnorderedEXT"
)
DERIVATIVE_GROUPS: Final = named("DerivativeGroupQuadsKHR DerivativeGroupLinearKHR")
