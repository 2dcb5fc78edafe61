"""Physical pointers into row-major matrices."""

from typing import Final

from spvguard.analysis import pointers
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_decoration
from spvguard.engine.rule import VULKAN_SPEC, Topic
from spvguard.spirv import opcodes
from spvguard.spirv.enums import AddressingModel, Decoration, Op, StorageClass
from spvguard.spirv.instruction import Annotation, Instruction
from spvguard.spirv.module import Module

_ROW_MAJOR: Final = Topic(
    "row-major pointers",
    why="A column of a row-major matrix is scattered in memory, which an address cannot express.",
    link=f"{VULKAN_SPEC}#spirvenv-module-validation-standalone",
    fix="Pass the loaded value or a pointer to the whole block, or make the matrix column-major.",
)

ESCAPES: Final = _ROW_MAJOR.rule(
    "pointer-row-major",
    "A physical pointer into a row-major matrix is only loaded from and stored to.",
    vuid="04709",
)

_Member = tuple[Instruction, int | None]


@checks_decoration(Decoration.RowMajor)
def row_major_pointers(cx: Context, annotation: Annotation) -> None:
    if cx.module.addressing_model != AddressingModel.PhysicalStorageBuffer64:
        return
    entering = cx.module.fact(_chains_into_matrices)
    for chain in entering.get((annotation.target, annotation.member), ()):
        for user in chain.users:
            is_access = user.opcode in (Op.Load, Op.Store) and user.ref(0) is chain
            is_chain = user.opcode in opcodes.ACCESS_CHAINS
            if user.block is not None and not (is_access or is_chain or user.is_non_semantic):
                message = f"{user.opname} takes {chain}, which points into a row-major matrix"
                note = annotation.inst, "the matrix is decorated RowMajor here"
                cx.report(ESCAPES, user, message, related=[note])


def _chains_into_matrices(module: Module) -> dict[_Member, list[Instruction]]:
    """The physical access chains that lead into a matrix, by the struct member that holds it."""
    found: dict[_Member, list[Instruction]] = {}
    reached: dict[Instruction | None, tuple[_Member | None, bool]] = {}
    for chain in module.all(*opcodes.ACCESS_CHAINS):
        if chain.type.storage != StorageClass.PhysicalStorageBuffer:
            continue
        member, is_inside = reached.get(pointers.base_of(module, chain), (None, False))
        for composite, index in pointers.chain_steps(chain):
            if composite.is_struct:
                member = composite, index.int_value
            is_inside = is_inside or composite.is_matrix
        reached[chain] = member, is_inside
        if member and is_inside:
            found.setdefault(member, []).append(chain)
    return found
