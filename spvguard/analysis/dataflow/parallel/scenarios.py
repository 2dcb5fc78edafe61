"""Evaluators for the first workgroup of a dispatch, at one subgroup size."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.constants.folding import ConstantFolder
from spvguard.analysis.constants.placeholders import (
    integer_defaults,
    likely_constants,
    size_with,
    unset_counts,
)
from spvguard.analysis.dataflow.chosen_data import ChosenData
from spvguard.analysis.dataflow.evaluation import Evaluator, default_constants, marks_of
from spvguard.analysis.dataflow.invocations import (
    LARGEST_WORKGROUP,
    Invocations,
    Size,
    all_of,
    sample_of,
)
from spvguard.analysis.dataflow.parallel.switches import Switch, folder_with
from spvguard.analysis.interface.workgroups import workgroup_size
from spvguard.spirv.enums import Decoration
from spvguard.spirv.instruction import EntryPoint, Instruction
from spvguard.spirv.module import Module

#: Stands in for a width that only the application knows. It is small, to fit in any tile.
_LEAST_WIDTH: Final = 8
_WIDTH_NAMES: Final = ("localsize", "workgroupsize", "wgsize")


def sampled(module: Module, entry: EntryPoint, subgroup: int) -> Evaluator:
    """For some invocations. A `subgroup` of 0 leaves the subgroup built-ins unknown."""
    folder = module.fact(likely_constants)
    size = size_with(module, entry, folder)
    if size is None and subgroup:
        size = subgroup, 1, 1
    if size is None and not module.fact(unset_counts):
        return module.fact(default_constants)
    return module.fact_for(_evaluator, size, subgroup, folder, False)


def with_inputs(
    module: Module, sampler: Evaluator, numbers: frozenset[tuple[object, int]]
) -> Evaluator:
    """For `module.fact_for`: as `sampler`, but with numbers for some uniform values."""
    return sampler.with_data(module, ChosenData(dict(numbers), False))


def switched(module: Module, entry: EntryPoint, subgroup: int, switch: Switch) -> Evaluator:
    """As `sampled`, but with another value for one constant."""
    folder = module.fact_for(folder_with, switch)
    return module.fact_for(_evaluator, size_with(module, entry, folder), subgroup, folder, False)


def completed(module: Module, sampler: Evaluator) -> Evaluator:
    """For `module.fact_for`: as `sampler`, but for all invocations."""
    sample = sampler.invocations
    return sampler.with_invocations(module, all_of(sample.size)._replace(subgroup=sample.subgroup))


def without_ids(module: Module, sampler: Evaluator) -> Evaluator:
    """For `module.fact_for`: as `sampler`, but the ids are run-time data."""
    return sampler.with_invocations(module, Invocations())


def complete(module: Module, entry: EntryPoint, subgroup: int) -> Evaluator:
    """For all invocations."""
    folder = module.fact(likely_constants)
    return module.fact_for(_evaluator, size_with(module, entry, folder), subgroup, folder, True)


def widened(
    module: Module, entry: EntryPoint, subgroup: int, switch: Switch | None = None
) -> Evaluator | None:
    """For a few invocations, if the workgroup has one only because its width has no default."""
    declared = workgroup_size(module, entry)
    if declared is None or not declared.specializable:
        return None
    if size_with(module, entry, module.fact(likely_constants)) != (1, 1, 1):
        return None
    spec_id = declared.inst.refs[0 if declared.inst.id else 1].decoration(Decoration.SpecId)
    if spec_id is None:
        return None
    width = module.fact(_likely_width)
    folder = module.fact_for(_with_width, spec_id.value, width, switch)
    return module.fact_for(_evaluator, (width, 1, 1), subgroup, folder, width == _LEAST_WIDTH)


def _likely_width(module: Module) -> int:
    """Some applications pass the width twice, under two SpecIds."""
    for constant, default in module.fact(integer_defaults).items():
        name = (constant.name or "").replace("_", "").lower().removesuffix("x")
        if name in _WIDTH_NAMES and _LEAST_WIDTH < default <= LARGEST_WORKGROUP:
            return default
    return _LEAST_WIDTH


def _with_width(module: Module, spec_id: int, width: int, switch: Switch | None) -> ConstantFolder:
    given: dict[Instruction, int | float] = dict(module.fact(integer_defaults))
    if switch is not None:
        given[switch.constant] = switch.value
    for annotation in module.annotations[Decoration.SpecId]:
        if annotation.value == spec_id:
            given[annotation.target] = width
    return ConstantFolder(module, given)


def _evaluator(
    module: Module, size: Size | None, subgroup: int, folder: ConstantFolder, is_complete: bool
) -> Evaluator:
    invocations = Invocations()
    if size is not None:
        invocations = all_of(size) if is_complete else sample_of(size, module.fact(marks_of))
    invocations = invocations._replace(subgroup=subgroup)
    return Evaluator(module, invocations, folder, module.fact(unset_counts))
