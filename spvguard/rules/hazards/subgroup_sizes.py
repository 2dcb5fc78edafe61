"""The subgroup sizes that a shader may run with, and faults that only some of them have."""

from __future__ import annotations

import re
from collections.abc import Callable
from math import prod
from typing import Final, NamedTuple

from spvguard.analysis.constants.placeholders import integer_defaults, likely_constants, size_with
from spvguard.analysis.dataflow.uses import BARRIERS
from spvguard.analysis.interface.builtins import named
from spvguard.engine.context import Context
from spvguard.engine.rule import Rule
from spvguard.engine.wording import Note
from spvguard.model.diagnostic import WARNING
from spvguard.rules.hazards.topics import hazard_topic
from spvguard.spirv.enums import Decoration, Op, Scope
from spvguard.spirv.instruction import EntryPoint, Instruction
from spvguard.spirv.module import Module

_SUBGROUPS: Final = hazard_topic(
    "Subgroups have 32 invocations on NVIDIA's GPUs, 32 or 64 on AMD's, 8 to 32 on Intel's, and "
    "4 to 128 on phones. Code that was written for one size gives wrong results with another.",
    "interfaces-builtin-variables-sgs",
    "Compute with gl_SubgroupSize and gl_NumSubgroups (GLSL) or WaveGetLaneCount() (HLSL), and "
    "size arrays for the smallest subgroup. Or require one size when you create the pipeline, and "
    "state it as subgroup-size in the config.",
)

ASSUMED: Final = _SUBGROUPS.rule(
    "subgroup-size-assumed",
    "A shader works with each subgroup size that it can get: the required one, or else those of "
    "the profile, or else 4 to 128.",
    severity=WARNING,
)

_ALL_SIZES: Final = (4, 8, 16, 32, 64, 128)
#: A fault is compared with this many earlier findings.
_RECENT: Final = 16
_NUMBERS: Final = named("SubgroupSize NumSubgroups SubgroupId SubgroupLocalInvocationId")
_SIZE_NAME: Final = r"(?i)(subgroup|wave|warp|simd)_?(size|width)|^warp$"
_COUNT_NAME: Final = r"(?i)(subgroup|wave|warp)(s|_?count)$"


class SizeFault(NamedTuple):
    rule: Rule
    inst: Instruction
    message: str
    notes: list[Note]
    help: str = ""
    #: If not 0, subgroups of this size span the workgroup, which only hides the fault.
    spared_from: int = 0


def depends_on_size(module: Module) -> bool:
    """For `module.fact`: whether an address, a guard or a barrier can differ with the size."""
    builtins = module.annotations.get(Decoration.BuiltIn, ())
    return (
        any(builtin.value in _NUMBERS for builtin in builtins)
        or Op.GroupNonUniformElect in module.by_opcode
        or module.fact(has_subgroup_barriers)
    )


def has_subgroup_barriers(module: Module) -> bool:
    return any(inst.refs[0].value == Scope.Subgroup for inst in module.all(*BARRIERS))


def searched_sizes(cx: Context, entry: EntryPoint) -> list[int]:
    """The sizes that `report_any_size` asks about."""
    if not cx.module.fact(depends_on_size):
        return [0]
    required = _required_size(cx, entry)
    return [required] if required else list(_ALL_SIZES)


def _required_size(cx: Context, entry: EntryPoint) -> int:
    return cx.application.subgroup_size or cx.module.fact_for(_specialized_size, entry)


def report_any_size(
    cx: Context, entry: EntryPoint, find: Callable[[int], SizeFault | None]
) -> bool:
    """Like `report_by_size`, but `find` gets the size 0 in a module that does not depend on it."""
    if cx.module.fact(depends_on_size):
        return report_by_size(cx, entry, find)
    fault = find(0)
    if fault is not None:
        cx.report(fault.rule, fault.inst, fault.message, fault.help, fault.notes, entry)
    return fault is not None


def report_by_size(cx: Context, entry: EntryPoint, find: Callable[[int], SizeFault | None]) -> bool:
    """Reports what `find` gives for each size, and returns whether there was anything."""
    required = _required_size(cx, entry)
    sizes = [required] if required else list(_ALL_SIZES)
    faults = {size: fault for size in sizes if (fault := find(size)) is not None}
    spared_from = max([fault.spared_from for fault in faults.values()], default=0)
    telling = [size for size in sizes if not spared_from or size < spared_from]
    is_general = not required and all(size in faults for size in telling)
    if faults and not required and len(faults) < len(sizes):
        if not is_general and not cx.module.fact(_adaptable_sizes) <= faults.keys():
            return False
        sizes = _device_sizes(cx)
    broken = [size for size in sizes if size in faults]
    if not broken:
        return False
    # The size that is nearest to the usual one makes the most telling example.
    shown = min(broken, key=lambda size: abs(size.bit_length() - 6))
    rule, inst, message, notes, help, _ = faults[shown]
    if not is_general:
        message = f"with subgroups of {shown}, {message}"
        if len(broken) > 1:
            message += f"; the sizes {_listed(broken, 'and')} all break this"
    if not is_general and (working := [size for size in sizes if size not in faults]):
        rule = ASSUMED
        help = (
            f"make the code work with any size, or create the pipeline with a requiredSubgroupSize "
            f"of {_listed(working, 'or')} and state it as subgroup-size in the config"
        )
        # Faults with the same remedy come from one assumption.
        if any(found.help == help and found.entry is entry for found in cx.findings[-_RECENT:]):
            return True
    cx.report(rule, inst, message, help, notes, entry)
    return True


def _listed(sizes: list[int], word: str) -> str:
    *others, last = map(str, sizes)
    return f"{', '.join(others)} {word} {last}" if others else last


def _device_sizes(cx: Context) -> list[int]:
    device = cx.device
    limits = device.limits if device else {}
    least, most = _ALL_SIZES[0], _ALL_SIZES[-1]
    usual = limits.get("subgroupSize", least)
    # Published profiles state the least size as a guarantee, which rules out no larger one.
    if usual > least or "minSubgroupSize" in limits:
        most = limits.get("maxSubgroupSize", usual if usual > least else most)
        least = limits.get("minSubgroupSize", usual)
    elif limits.get("maxSubgroupSize", least) > least:
        most = limits["maxSubgroupSize"]
    if least > most:
        # A profile of many devices has their largest minimum, and their smallest maximum.
        least, most = _ALL_SIZES[0], least
    return [size for size in _ALL_SIZES if least <= size <= most]


def _specialized_size(module: Module, entry: EntryPoint) -> int:
    """The size for which the shader's constants are set, if one is named after it; else 0."""
    workgroup = size_with(module, entry, module.fact(likely_constants))
    for constant, number in module.fact(integer_defaults).items():
        if number in _ALL_SIZES and re.search(_SIZE_NAME, constant.name):
            return number
        if workgroup and number > 0 and re.search(_COUNT_NAME, constant.name):
            size = prod(workgroup) // number
            if size in _ALL_SIZES:
                return size
    return 0


def _adaptable_sizes(module: Module) -> set[int]:
    """Without names, any constant may be how the application adapts the shader to the size."""
    found: set[int] = set()
    for constant, number in module.fact(integer_defaults).items():
        if not constant.name and number in (32, 64):
            found.add(number)
        elif not constant.name and any(user.opcode == Op.TypeArray for user in constant.users):
            found.add(32)
    return found
