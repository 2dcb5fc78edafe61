"""A shader's types in the terms of a format's `numeric_type`."""

from typing import Final

from spvguard.spirv.instruction import Type

PLURALS: Final = {"float": "floats", "int": "signed integers", "uint": "unsigned integers"}


def numeric_type(scalar: Type) -> str:
    """Empty for what is not a number."""
    if scalar.is_int:
        return "int" if scalar.signed else "uint"
    return "float" if scalar.is_float else ""
