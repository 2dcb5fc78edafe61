"""The indices that may be out of bounds, found without the value graph."""

from typing import final

from spvguard.analysis.constants.placeholders import likely_constants
from spvguard.analysis.dataflow.estimates import Estimates, stated_limits
from spvguard.analysis.dataflow.intervals import fits
from spvguard.analysis.dataflow.uses import CHAINS
from spvguard.analysis.pointers import indexed_type
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module


@final
class DoubtfulIndex:
    __slots__ = ("composite", "inst", "selector")

    def __init__(self, inst: Instruction, selector: Instruction, composite: Type) -> None:
        self.inst = inst
        self.selector = selector
        self.composite = composite

    @property
    def is_shared(self) -> bool:
        return self.inst.type.storage == StorageClass.Workgroup


def doubtful_indices(module: Module) -> list[DoubtfulIndex]:
    found = []
    for index in _unproven_indices(module):
        length = index.composite.count or module.fact(likely_constants).count(index.composite)
        if not length:
            continue
        estimate = module.fact(Estimates).at(index.inst, index.selector)
        if index.is_shared and estimate in (None, (0, 0)):
            estimate = module.fact(stated_limits).at(index.inst, index.selector)
        if not fits(estimate, length):
            found.append(index)
    return found


def _unproven_indices(module: Module) -> list[DoubtfulIndex]:
    """All but the literals within bounds, and the indices into runtime arrays."""
    found = []
    for chain in module.all(*CHAINS):
        refs = chain.refs
        type = refs[0].type.pointee
        if type.is_struct and len(refs) == 2:
            continue
        for index in refs[1:]:
            if type.is_struct:
                type = indexed_type(type, index)
                continue
            is_proven = index.value is not None and 0 <= index.value < type.count
            if not is_proven and type.opcode != Op.TypeRuntimeArray:
                found.append(DoubtfulIndex(chain, index, type))
            type = type.element
    for inst in module.all(Op.VectorExtractDynamic, Op.VectorInsertDynamic):
        found.append(DoubtfulIndex(inst, inst.refs[-1], inst.refs[0].type))
    return found
