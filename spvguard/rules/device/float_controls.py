"""Denormals, rounding, fast math and fused multiply-add, which devices support width by width."""

from typing import Final

from spvguard.engine.registry import checks_device
from spvguard.engine.rule import Rule
from spvguard.rules.device.needs import FEATURES, Needs, default_integer
from spvguard.rules.device.requirements import PropertyTest
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Decoration, ExecutionMode, FPFastMathMode, Op
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module

_WIDTHS: Final = (16, 32, 64)


def _by_width(rule: Rule, vuids: str) -> dict[int, Rule]:
    rules = [rule if vuid == rule.vuid_number else rule.tagged(vuid) for vuid in vuids.split()]
    return dict(zip(_WIDTHS, rules, strict=True))


FLOAT_MODE: Final = FEATURES.rule(
    "device-float-control",
    "The device supports each execution mode for denormals, rounding or special values at the "
    "float width that the mode names.",
    "06293",
)
FAST_MATH: Final = FEATURES.rule(
    "device-fast-math",
    "Where a device cannot preserve signed zeros, infinities and NaNs at a width, fast-math flags "
    "for that width include NSZ, NotInf and NotNaN.",
    "09559",
)
INDEPENDENCE: Final = FEATURES.rule(
    "device-float-independence",
    "An entry point uses different denormal or rounding modes for different float widths only if "
    "the device can set those widths independently.",
    "06289",
    fix="Use one mode for all the widths that the message names.",
)
FMA: Final = FEATURES.rule("device-fma", "OpFmaKHR needs the feature for its width.", "10977")

_MODE_RULES: Final[dict[int, dict[int, Rule]]] = {
    ExecutionMode.SignedZeroInfNanPreserve: _by_width(FLOAT_MODE, "06293 06294 06295"),
    ExecutionMode.DenormPreserve: _by_width(FLOAT_MODE, "06296 06297 06298"),
    ExecutionMode.DenormFlushToZero: _by_width(FLOAT_MODE, "06299 06300 06301"),
    ExecutionMode.RoundingModeRTE: _by_width(FLOAT_MODE, "06302 06303 06304"),
    ExecutionMode.RoundingModeRTZ: _by_width(FLOAT_MODE, "06305 06306 06307"),
}
_DEFAULT_FLAG_RULES: Final = _by_width(FAST_MATH, "09559 09561 09563")
_DECORATED_FLAG_RULES: Final = _by_width(FAST_MATH, "09560 09562 09564")
_FMA_RULES: Final = _by_width(FMA, "10977 10978 10979")
#: Two opposed modes, their property, and the rules for its values 32_BIT_ONLY and NONE.
_OPPOSED: Final = (
    (
        (ExecutionMode.DenormPreserve, ExecutionMode.DenormFlushToZero),
        "denormBehaviorIndependence",
        (INDEPENDENCE, INDEPENDENCE.tagged("06290")),
    ),
    (
        (ExecutionMode.RoundingModeRTE, ExecutionMode.RoundingModeRTZ),
        "roundingModeIndependence",
        (INDEPENDENCE.tagged("06291"), INDEPENDENCE.tagged("06292")),
    ),
)
_NO_SPECIAL_VALUES: Final = FPFastMathMode.NSZ | FPFastMathMode.NotInf | FPFastMathMode.NotNaN


@checks_device()
def float_controls(needs: Needs, module: Module) -> None:
    by_function: dict[Instruction, list[Instruction]] = {}
    for inst in module.all(*opcodes.EXECUTION_MODES):
        mode = inst.literal(1)
        if mode in _MODE_RULES and _width(inst) in _WIDTHS:
            name, width = grammar.name_of("ExecutionMode", mode), _width(inst)
            what = f"the {name} mode for {width}-bit floats"
            needs.any_of(_MODE_RULES[mode][width], inst, what, f"shader{name}Float{width}=")
            by_function.setdefault(inst.ref(0), []).append(inst)
        elif mode == ExecutionMode.FPFastMathDefault:
            flags = default_integer(module, inst.ref(3))
            _fast_math(needs, inst, flags, [inst.type_ref(2)], _DEFAULT_FLAG_RULES)
    for modes in by_function.values():
        _independence(needs, modes)
    for annotation in module.annotations.get(Decoration.FPFastMathMode, ()):
        if not (annotation.inst in module.broken or annotation.target in module.broken):
            types = [annotation.target.type, *[operand.type for operand in annotation.target.refs]]
            _fast_math(needs, annotation.inst, annotation.value, types, _DECORATED_FLAG_RULES)
    for inst in module.all(Op.FmaKHR):
        width = inst.type.width
        if width in _WIDTHS:
            what = f"OpFmaKHR on {width}-bit floats"
            needs.any_of(_FMA_RULES[width], inst, what, f"shaderFmaFloat{width}")


def _width(mode: Instruction) -> int:
    return mode.literal(2)


def _fast_math(
    needs: Needs, inst: Instruction, flags: int | None, types: list[Type], rules: dict[int, Rule]
) -> None:
    if flags is None or flags & FPFastMathMode.Fast or not _NO_SPECIAL_VALUES & ~flags:
        return
    widths = {scalar.width for type in types for scalar in type.held_scalars if scalar.is_float}
    for width in sorted(widths.intersection(_WIDTHS)):
        absent = grammar.name_of("FPFastMathMode", _NO_SPECIAL_VALUES & ~flags)
        what = f"{width}-bit math without the {absent} flags"
        needs.any_of(rules[width], inst, what, f"shaderSignedZeroInfNanPreserveFloat{width}=")


def _independence(needs: Needs, modes: list[Instruction]) -> None:
    for opposed, key, (partly, not_at_all) in _OPPOSED:
        chosen = {_width(inst): inst for inst in modes if inst.literal(1) in opposed}
        differing = [
            (chosen[first], chosen[second])
            for first, second in ((16, 64), (16, 32), (32, 64))
            if first in chosen
            and second in chosen
            and chosen[first].literal(1) != chosen[second].literal(1)
        ]
        for first, second in differing[:1]:
            _independent(needs, not_at_all, first, second, key, "NONE")
            if 32 not in (_width(first), _width(second)):
                _independent(needs, partly, first, second, key, "32_BIT_ONLY")


def _independent(
    needs: Needs, rule: Rule, first: Instruction, second: Instruction, key: str, too_little: str
) -> None:
    one, other = [
        f"{_width(inst)}-bit floats use {grammar.name_of('ExecutionMode', inst.literal(1))}"
        for inst in (first, second)
    ]
    message = f"{one} while {other}, so {key} must be more than {too_little}"
    limit = PropertyTest(key, lambda value: not value.endswith(too_little))
    needs.add(rule, second, message, limit, related=[(first, "the other mode is set here")])
