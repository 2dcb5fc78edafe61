"""The searches for races on one variable. The first is cheap, and tells which others can pay."""

from __future__ import annotations

from math import prod
from typing import Final

from spvguard.analysis.dataflow.evaluation import Evaluator
from spvguard.analysis.dataflow.parallel import scenarios
from spvguard.analysis.dataflow.parallel.conflicts import ANY_BARRIER, ConflictSearch
from spvguard.analysis.dataflow.parallel.gaps import SiteGaps
from spvguard.analysis.dataflow.parallel.offsets import caps_in, strides_in
from spvguard.analysis.dataflow.parallel.sites import FEW_ITERATIONS, Site, address_of
from spvguard.spirv.module import Module

_SMALL_STRIDE: Final = 4
#: The search with all invocations is made for this many sites times invocations at most.
_MOST_ACCESSES: Final = 10_000
_MORE_ITERATIONS: Final = 8


def search_shared(
    module: Module, sampler: Evaluator, sites: list[Site], gaps: SiteGaps, pairs_writes: bool
) -> None:
    first = ConflictSearch(module, sampler, gaps, ANY_BARRIER, pairs_writes)
    first.among(sites, True)
    if first.unknown:
        _with_strides(module, sampler, list(first.unknown), gaps)
    if first.interleaved:
        _with_all_invocations(module, sampler, list(first.interleaved), gaps)


def _with_strides(module: Module, sampler: Evaluator, sites: list[Site], gaps: SiteGaps) -> None:
    """A race that a large and a small stride both have is not due to the choice of either."""
    indices = [index for site in sites for index in address_of(module, site)]
    strides = {stride for index in indices for stride in strides_in(module, index)}
    caps = {cap for index in indices for cap in caps_in(module, sampler, index)}
    if not strides and not caps:
        return
    large = 1 << (prod(sampler.invocations.size) - 1).bit_length()
    wide, narrow = (
        frozenset([*caps, *[(stride, number) for stride in strides]])
        for number in (large, _SMALL_STRIDE)
    )
    trial = SiteGaps(sites)
    chosen = module.fact_for(scenarios.with_inputs, sampler, wide)
    ConflictSearch(module, chosen, trial).among(sites, True)
    for conflict in trial.conflicts():
        chosen = module.fact_for(scenarios.with_inputs, sampler, narrow)
        pair = [conflict.write.run.site, conflict.other.run.site]
        ConflictSearch(module, chosen, gaps).among(pair, True)


def _with_all_invocations(
    module: Module, sampler: Evaluator, sites: list[Site], gaps: SiteGaps
) -> None:
    """The sample may lack the invocation or the iteration that writes what another reads."""
    accesses = prod(sampler.invocations.size) * len(sites)
    if accesses <= _MOST_ACCESSES:
        is_small = accesses * _MORE_ITERATIONS <= _MOST_ACCESSES
        iterations = _MORE_ITERATIONS if is_small else FEW_ITERATIONS
        everyone = module.fact_for(scenarios.completed, sampler)
        ConflictSearch(module, everyone, gaps, iterations=iterations).among(sites, False)
