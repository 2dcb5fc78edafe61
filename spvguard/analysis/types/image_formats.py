"""What the name of an image format says about its texels."""

import re
from functools import cache
from typing import final

from spvguard.spirv import grammar
from spvguard.spirv.enums import ImageFormat


@final
class Format:
    __slots__ = ("channels", "is_int", "name", "signed", "width")

    def __init__(self, name: str, channels: int, is_int: bool, signed: bool, width: int) -> None:
        self.name = name
        self.channels = channels
        self.is_int = is_int
        self.signed = signed
        #: The width of a component as the shader sees it, which may differ from that in memory.
        self.width = width


@cache
def format_of(number: int) -> Format | None:
    """None for the format Unknown."""
    if number == ImageFormat.Unknown:
        return None
    name = grammar.name_of("ImageFormat", number)
    is_int = name.endswith("i")
    return Format(
        name,
        channels=len(re.findall("[rgba]", name.removesuffix("Snorm").lower())),
        is_int=is_int,
        signed=is_int and not name.endswith("ui"),
        width=64 if "64" in name else 32,
    )
