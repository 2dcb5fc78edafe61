"""A module stays within the sizes that every consumer of SPIR-V can handle."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_module
from spvguard.engine.rule import SPIRV_SPEC, Rule, Topic
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module

_LIMITS: Final = Topic(
    "universal limits",
    why="Drivers need not accept a module that is larger than this in any respect.",
    link=f"{SPIRV_SPEC}#_universal_limits",
    fix="Split up what is too large, or raise the limit if every driver you ship on allows it.",
)

ID_BOUND: Final = _LIMITS.rule(
    "limit-id-bound",
    "The bound of the ids is within the limit.",
    fix="Renumber the ids with spirv-opt --compact-ids.",
)
STRUCT_MEMBERS: Final = _LIMITS.rule("limit-struct-members", "A struct has a limited member count.")
STRUCT_DEPTH: Final = _LIMITS.rule("limit-struct-depth", "Structs nest to a limited depth.")
PARAMETERS: Final = _LIMITS.rule(
    "limit-function-parameters", "A function has a limited number of parameters."
)
SWITCH_CASES: Final = _LIMITS.rule("limit-switch-cases", "A switch has a limited number of cases.")
VARIABLES: Final = _LIMITS.rule(
    "limit-variables", "A module has a limited number of global and of local variables."
)


def _exceeds(
    cx: Context, rule: Rule, inst: Instruction | None, option: str, found: int, what: str
) -> bool:
    """Reports a count above the limit of this option. `what` has {} where the count goes."""
    limit = cx.limit(option)
    if found > limit:
        message = f"{what.format(found)}, but the limit is {limit}"
        help = f"if every driver that you ship on takes more, pass --{option} {found}"
        cx.report(rule, inst, message, help)
    return found > limit


@checks(Op.TypeFunction)
def parameters(cx: Context, inst: Type) -> None:
    count = len(inst.operands) - 1
    _exceeds(cx, PARAMETERS, inst, "max-function-args", count, "the function has {} parameters")


@checks(Op.Switch)
def switch_cases(cx: Context, inst: Instruction) -> None:
    count = len(inst.operands) // 2 - 1
    _exceeds(cx, SWITCH_CASES, inst, "max-switch-branches", count, "the switch has {} cases")


@checks_module
def structs(cx: Context, module: Module) -> None:
    depths: dict[Instruction, int] = {}
    for struct in module.all(Op.TypeStruct):
        count = len(struct.operands)
        _exceeds(
            cx, STRUCT_MEMBERS, struct, "max-struct-members", count, "the struct has {} members"
        )
        depth = depths[struct] = 1 + max([depths.get(m, 0) for m in struct.operands], default=0)
        # The structs around the first one that is too deep have nothing to add.
        if depth == cx.limit("max-struct-depth") + 1:
            _exceeds(cx, STRUCT_DEPTH, struct, "max-struct-depth", depth, "structs nest {} deep")


@checks_module
def totals(cx: Context, module: Module) -> None:
    _exceeds(cx, ID_BOUND, None, "max-id-bound", module.bound, "the bound of the ids is {}")
    variables = module.all(*opcodes.VARIABLES)
    local = sum([each.operands[0] == StorageClass.Function for each in variables])
    for kind, count in ("local", local), ("global", len(variables) - local):
        what = f"the module has {{}} {kind} variables"
        _exceeds(cx, VARIABLES, None, f"max-{kind}-variables", count, what)
