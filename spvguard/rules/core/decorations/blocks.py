"""Where the Block, BufferBlock and BuiltIn decorations can be used."""

from typing import Final

from spvguard.analysis.interface.builtins import builtin_members
from spvguard.analysis.types.layout import is_block
from spvguard.analysis.types.nesting import holders
from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_decoration
from spvguard.engine.wording import applied_here, defined_here
from spvguard.rules.core.decorations import DECORATIONS
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import BuiltIn, Capability, Decoration, Op
from spvguard.spirv.instruction import Annotation, Type
from spvguard.spirv.module import Module

NESTED_BLOCK: Final = DECORATIONS.rule(
    "decoration-nested-block",
    "A Block or BufferBlock struct cannot contain another one, at any depth.",
)
BLOCK_STRIDE: Final = DECORATIONS.rule(
    "decoration-block-stride",
    "An array of blocks must not have an ArrayStride, because each element is a separate buffer.",
)
BUILTIN_TARGET: Final = DECORATIONS.rule(
    "decoration-builtin-target",
    "BuiltIn must decorate a variable or a struct member. In a shader, WorkgroupSize must decorate "
    "a constant instead.",
)
BUILTIN_STRUCT: Final = DECORATIONS.rule(
    "decoration-builtin-struct",
    "If one member of a struct is a built-in, all its members must be. Such a struct cannot be a "
    "member of another struct.",
)


@checks_decoration(Decoration.Block, Decoration.BufferBlock)
def nesting(cx: Context, annotation: Annotation) -> None:
    outer = annotation.target
    if not isinstance(outer, Type):
        return
    for part in outer.members or (outer.element,):
        # Most blocks contain only numbers, and need no search.
        if part.width or Op.TypeStruct not in part.held_opcodes:
            continue
        if inner := _block_in(cx.module, part):
            message = f"the block {outer} contains another block, {inner}"
            cx.report(NESTED_BLOCK, outer, message, related=defined_here(inner))
            return


def _block_in(module: Module, type: Type) -> Type | None:
    return module.fact_for(holders, is_block).get(type)


@checks_decoration(Decoration.ArrayStride, Decoration.ArrayStrideIdEXT)
def stride(cx: Context, annotation: Annotation) -> None:
    array = annotation.target
    if isinstance(array, Type) and array.is_array and is_block(array.element):
        message = f"{array} has {annotation}, but an array of blocks must not have a stride"
        cx.report(BLOCK_STRIDE, array, message, related=applied_here(annotation))


@checks_decoration(Decoration.BuiltIn)
def builtin_target(cx: Context, annotation: Annotation) -> None:
    target = annotation.target
    is_variable = target.opcode in opcodes.VARIABLES
    if annotation.member is not None:
        return
    if annotation.value != BuiltIn.WorkgroupSize or not cx.module.has(Capability.Shader):
        wanted = "" if is_variable else "a variable or a member"
    else:
        wanted = "" if target.is_constant else "a constant"
    if wanted:
        what = f"BuiltIn {grammar.name_of('BuiltIn', annotation.value)} is for {wanted}"
        message = f"{what}, but {target} is an {target.opname}"
        cx.reject(BUILTIN_TARGET, annotation.inst, message, related=defined_here(target))


@checks(Op.TypeStruct)
def builtin_struct(cx: Context, struct: Type) -> None:
    members = cx.module.fact(builtin_members)
    if not members:
        return
    if struct in members and len(members[struct]) < len(struct.members):
        other = min(set(range(len(struct.members))) - members[struct])
        message = (
            f"{struct.member_label(other)} is not a built-in, but other members of the struct are"
        )
        cx.report(BUILTIN_STRUCT, struct, message)
    for number, member in enumerate(struct.members):
        if member in members:
            message = (
                f"{struct.member_label(number)} is {member}, but a struct of built-ins cannot be "
                "nested in another struct"
            )
            cx.report(BUILTIN_STRUCT, struct, message, related=defined_here(member))
