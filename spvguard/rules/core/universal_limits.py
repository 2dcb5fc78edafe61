"""The universal limits of the SPIR-V specification."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_module
from spvguard.engine.rule import SPIRV_SPEC, Rule, Topic
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module

_LIMITS: Final = Topic(
    "universal limits",
    why="A driver may reject a module that exceeds one of these limits.",
    link=f"{SPIRV_SPEC}#_universal_limits",
    fix="Split up what is too large, or raise the limit if every driver you ship on allows it.",
)

ID_BOUND: Final = _LIMITS.rule(
    "limit-id-bound",
    "The id bound must not exceed the limit that --max-id-bound sets.",
    fix="Renumber the ids with spirv-opt --compact-ids.",
)
STRUCT_MEMBERS: Final = _LIMITS.rule(
    "limit-struct-members", "A struct must not have more members than --max-struct-members allows."
)
STRUCT_DEPTH: Final = _LIMITS.rule(
    "limit-struct-depth", "Structs must not nest deeper than --max-struct-depth allows."
)
PARAMETERS: Final = _LIMITS.rule(
    "limit-function-parameters",
    "A function must not have more parameters than --max-function-args allows.",
)
SWITCH_CASES: Final = _LIMITS.rule(
    "limit-switch-cases", "A switch must not have more cases than --max-switch-branches allows."
)
VARIABLES: Final = _LIMITS.rule(
    "limit-variables",
    "A module must not have more variables than --max-global-variables and --max-local-variables "
    "allow.",
)


def _exceeds(
    cx: Context, rule: Rule, inst: Instruction | None, option: str, found: int, what: str
) -> bool:
    """Reports a count above the option's limit. `what` is a format string for the count."""
    limit = cx.limit(option)
    if found > limit:
        message = f"{what.format(found)}, but the limit is {limit}"
        help = f"if every driver that you ship on accepts more, pass --{option} {found}"
        cx.report(rule, inst, message, help, cause=option, amount=found)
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
        depth = 1
        for member in struct.refs:
            if member.opcode == Op.TypeStruct:
                depth = max(depth, 1 + depths.get(member, 0))
        depths[struct] = depth
        # Report only the first struct that is too deep, not those that contain it.
        if depth == cx.limit("max-struct-depth") + 1:
            _exceeds(cx, STRUCT_DEPTH, struct, "max-struct-depth", depth, "structs nest {} deep")


@checks_module
def totals(cx: Context, module: Module) -> None:
    _exceeds(cx, ID_BOUND, None, "max-id-bound", module.bound, "the id bound is {}")
    variables = module.all(Op.Variable, Op.UntypedVariableKHR)
    local = 0
    for variable in variables:
        if variable.operands[0] == StorageClass.Function:
            local += 1
    others = len(variables) - local
    _exceeds(cx, VARIABLES, None, "max-local-variables", local, "the module has {} local variables")
    _exceeds(
        cx, VARIABLES, None, "max-global-variables", others, "the module has {} global variables"
    )
