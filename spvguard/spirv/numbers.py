"""Numbers of every width and float encoding, between text, bits and Python values."""

import math
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Final

from spvguard.spirv.enums import FPEncoding


class FloatFormat:
    def __init__(self, exponent_bits: int, fraction_bits: int, has_infinity: bool = True) -> None:
        self.fraction_bits = fraction_bits
        self.has_infinity = has_infinity
        self.bias = (1 << exponent_bits - 1) - 1
        self.sign = 1 << exponent_bits + fraction_bits
        #: The encoding of infinity, or of the only NaN in a format without infinities.
        self.beyond_finite = self.sign - (1 << fraction_bits if has_infinity else 1)

    def value(self, bits: int) -> float:
        magnitude = bits & self.sign - 1
        exponent, fraction = divmod(magnitude, 1 << self.fraction_bits)
        if magnitude >= self.beyond_finite:
            value = math.nan if fraction else math.inf
        else:
            significand = fraction | bool(exponent) << self.fraction_bits
            value = math.ldexp(significand, max(exponent, 1) - self.bias - self.fraction_bits)
        return -value if bits & self.sign else value

    def magnitude(self, significand: int, power: int, nearest: bool) -> int:
        """The bits of significand * 2**power, rounded to nearest even or toward zero."""
        if not significand:
            return 0
        exponent = max(significand.bit_length() - 1 + power, 1 - self.bias)
        excess = min(exponent - self.fraction_bits - power, significand.bit_length() + 1)
        if excess <= 0:
            kept = significand << -excess
        else:
            kept, rest = divmod(significand, 1 << excess)
            kept += nearest and rest + (kept & 1) > 1 << excess - 1
        # The leading bit of a normal number carries into the exponent field.
        return (exponent + self.bias - 1 << self.fraction_bits) + kept

    def bits(self, value: float, nearest: bool = True) -> int:
        """The encoding of a value; one that is too large becomes infinity."""
        sign = self.sign if math.copysign(1, value) < 0 else 0
        if math.isnan(value):
            return sign | self.beyond_finite | 1 << self.fraction_bits - 1
        if math.isinf(value):
            return sign | self.beyond_finite
        numerator, denominator = abs(value).as_integer_ratio()
        magnitude = self.magnitude(numerator, 1 - denominator.bit_length(), nearest)
        return sign | min(magnitude, self.beyond_finite)


class TinyFormat(FloatFormat):
    """A format without infinities, small enough to encode a value by trying every bit pattern."""

    def __init__(self, width: int, value_of: Callable[[int], float], rounds_text: bool) -> None:
        super().__init__(width - 1, 0)
        self.beyond_finite = 1 << width
        self.value_of = value_of
        self.rounds_text = rounds_text

    def value(self, bits: int) -> float:
        return self.value_of(bits % self.beyond_finite)

    def magnitude(self, significand: int, power: int, nearest: bool) -> int:
        return self.bits(math.ldexp(significand, power), nearest)

    def bits(self, value: float, nearest: bool = True) -> int:
        """The encoding of a value; one that is too large becomes the largest."""
        values = {n: x for n in range(self.beyond_finite) if not math.isnan(x := self.value(n))}
        value = min(max(value, min(values.values())), max(values.values()))
        sign = math.copysign(1, value)

        def distance(bits: int) -> tuple[bool, float, bool, int]:
            near = values[bits]
            is_outward = not nearest and abs(near) > abs(value)
            return is_outward, abs(near - value), math.copysign(1, near) != sign, bits & 1

        return min(values, key=distance)

    def parse(self, value: float) -> int:
        bits = self.bits(value, nearest=False)
        if self.value(bits) != value and not self.rounds_text:
            raise ValueError("is not one of the values of its floating-point type")
        if abs(value) > self.value(self.sign - 1) and self.rounds_text:
            raise ValueError("is too large for its floating-point type")
        return bits


def _all_finite(exponent_bits: int, fraction_bits: int) -> TinyFormat:
    format = FloatFormat(exponent_bits, fraction_bits)
    format.beyond_finite = format.sign
    return TinyFormat(1 + exponent_bits + fraction_bits, format.value, rounds_text=True)


#: The width and the format of each encoding of the OCP microscaling formats.
MICROSCALING: Final[dict[int, tuple[int, TinyFormat]]] = {
    FPEncoding.Float4E2M1EXT: (4, _all_finite(2, 1)),
    FPEncoding.Float6E2M3EXT: (6, _all_finite(2, 3)),
    FPEncoding.Float6E3M2EXT: (6, _all_finite(3, 2)),
    FPEncoding.Float8UnsignedE8M0EXT: (
        8,
        TinyFormat(8, lambda n: math.nan if n == 255 else 2.0 ** (n - 127), rounds_text=False),
    ),
    FPEncoding.MXInt8EXT: (8, TinyFormat(8, lambda n: wrap(n, 8, True) / 64, rounds_text=False)),
}
FLOAT32: Final = FloatFormat(8, 23)
FLOAT64: Final = FloatFormat(11, 52)
_FORMATS: Final[dict[tuple[object, ...], FloatFormat]] = {
    (16,): FloatFormat(5, 10),
    (32,): FLOAT32,
    (64,): FLOAT64,
    (16, FPEncoding.BFloat16KHR): FloatFormat(8, 7),
    (8, FPEncoding.Float8E4M3EXT): FloatFormat(4, 3, has_infinity=False),
    (8, FPEncoding.Float8E5M2EXT): FloatFormat(5, 2),
    **{(width, encoding): format for encoding, (width, format) in MICROSCALING.items()},
}


def float_format(type_operands: Iterable[object]) -> FloatFormat | None:
    """The format that the operands of an OpTypeFloat describe."""
    return _FORMATS.get(tuple(type_operands))


def wrap(value: int, width: int, signed: bool) -> int:
    """Truncate a value to `width` bits, and sign-extend it if `signed`."""
    value &= (1 << width) - 1
    return value - (1 << width) if signed and width and value >> width - 1 else value


@cache
def _pattern(name: str) -> re.Pattern[str]:
    patterns = {
        "integer": r"([+-]?)(?:0x([0-9a-f]{1,99})|(0[0-7]{0,99})|([1-9][0-9]{0,99}))",
        "decimal": r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?",
        "hex": r"(-?)0x([0-9a-f]*)(?:\.([0-9a-f]*))?p([+-]?[0-9]{1,9})",
    }
    return re.compile(patterns[name], re.IGNORECASE)


def parse_integer(text: str, width: int = 32, signed: bool = False) -> int:
    """An integer written as in C. Raises ValueError with the cause."""
    match = _pattern("integer").fullmatch(text)
    if not match:
        raise ValueError("is not an integer")
    sign, hexadecimal, octal, decimal = match.groups()
    value = int(hexadecimal, 16) if hexadecimal else int(octal, 8) if octal else int(decimal)
    if hexadecimal and not sign and value >> width == 0:
        return wrap(value, width, signed)
    value = -value if sign == "-" else value
    if value != wrap(value, width, signed) or (sign == "-" and not signed):
        kind = "signed" if signed else "unsigned"
        raise ValueError(f"does not fit a {width}-bit {kind} integer")
    return value


def parse_float(text: str, format: FloatFormat) -> int:
    """The bits of a decimal or hexadecimal float, rounded as spirv-as rounds it."""
    if match := _pattern("hex").fullmatch(text):
        sign, whole, fraction, power = match.groups("")
        significand = int(whole + fraction or "0", 16)
        exponent = int(power) - 4 * len(fraction)
        if isinstance(format, TinyFormat):
            bits = FLOAT64.magnitude(significand, exponent, nearest=False)
            value = FLOAT64.value(min(bits, FLOAT64.beyond_finite))
            return format.parse(-value if sign else value)
        magnitude = format.magnitude(significand, exponent, nearest=False)
        # Assembly writes infinities and NaNs with the exponent just above the largest finite one.
        magnitude = magnitude if magnitude < format.sign else format.beyond_finite
        return (format.sign if sign else 0) | magnitude
    if not _pattern("decimal").fullmatch(text):
        raise ValueError("is not a floating-point number")
    if isinstance(format, TinyFormat):
        return format.parse(float(text))
    if format.sign < FLOAT32.sign:
        bits = format.bits(FLOAT32.value(FLOAT32.bits(float(text))), nearest=False)
    else:
        bits = format.bits(float(text))
    if bits & format.sign - 1 >= format.beyond_finite:
        raise ValueError("is too large for its floating-point type")
    return bits


def float_text(bits: int, format: FloatFormat) -> str:
    """Text that `parse_float` turns back into the same bits."""
    value = format.value(bits)
    if isinstance(format, TinyFormat):
        return f"!{bits}" if math.isnan(value) else repr(value)
    if math.isfinite(value):
        candidates = (f"{value:.{digits}g}" for digits in (6, 9))
        exact = (
            candidate for candidate in candidates if format.bits(float(candidate), False) == bits
        )
        return next(exact, f"{value:.9g}" if format is FLOAT32 else repr(value))
    significand = bits & (1 << format.fraction_bits) - 1 | 1 << format.fraction_bits
    sign = "-" if bits & format.sign else ""
    return f"{sign}{significand:#x}p{format.bias + 1 - format.fraction_bits:+}"
