"""The limits of a library that makes the pipeline layout itself, as SDL does."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from spvguard.analysis.interface.descriptors import Resource, serving_types
from spvguard.analysis.interface.stage_flags import STAGE_OF
from spvguard.analysis.pointers import data_type
from spvguard.analysis.types.layout import SCALAR, extent
from spvguard.engine.context import Finding
from spvguard.engine.rule import Topic
from spvguard.engine.wording import either
from spvguard.model.application import PipelineLayout
from spvguard.model.diagnostic import WARNING
from spvguard.spirv.module import EntryPoint, Module

_SLOTS: Final = Topic(
    "limits of SDL",
    why="SDL's GPU API has limits of its own, which hold however much the device offers.",
    link="https://wiki.libsdl.org/SDL3/CategoryGPU",
    fix="Change the shader, since these limits are fixed when SDL is built.",
    standalone=False,
)
_TOO_MANY: Final = _SLOTS.rule(
    "application-slots",
    "A stage has no more samplers, storage textures and storage buffers than SDL has slots for.",
    fix="Merge buffers or textures, and number the bindings from 0 without gaps.",
)
_UNIFORM_RANGE: Final = _SLOTS.rule(
    "application-uniform-range",
    "A uniform block is no larger than the 4,096 bytes that SDL binds of a uniform buffer.",
    fix="Make the block a readonly storage buffer, or split it.",
    severity=WARNING,
)


def slot_faults(
    entry: EntryPoint, layout: PipelineLayout, resources: list[Resource]
) -> Iterator[Finding]:
    """Each type takes a run of bindings without gaps, so an unused binding fills a slot too."""
    # By set and position in the order, the binding at which that type has begun at the latest.
    starts = {(resource.set, 0): 0 for resource in resources}
    full = set()
    for resource in sorted(resources, key=lambda resource: (resource.set, resource.binding)):
        runs = layout.entries_for(resource.set, resource.binding, STAGE_OF[entry.model])
        types = serving_types(resource.variable)
        fitting = [position for position, run in enumerate(runs) if run.slots and run.type in types]
        if not fitting or resource.set in full:
            continue
        starts.setdefault((resource.set, fitting[0]), resource.binding)
        for position in range(fitting[-1], -1, -1):
            start = starts.get((resource.set, position), resource.binding)
            spanned = runs[position : fitting[-1] + 1]
            needed = resource.binding - start + 1
            if needed > sum(run.slots for run in spanned):
                has = either([f"{run.slots} for {run.type}" for run in spanned], "and")
                yield Finding(
                    _TOO_MANY,
                    resource.variable,
                    f"{resource.variable} at {resource.place} needs {needed} slots, counted from "
                    f"binding {start}, but the layout '{layout.name}' has {has}",
                    entry=entry,
                    cause=f"slots of set {resource.set}",
                    amount=needed,
                )
                full.add(resource.set)
                break


def range_faults(
    module: Module, entry: EntryPoint, layout: PipelineLayout, resources: list[Resource]
) -> Iterator[Finding]:
    for resource in resources:
        for binding in layout.entries_for(resource.set, resource.binding, STAGE_OF[entry.model]):
            if not binding.bound_bytes:
                continue
            size = extent(module, data_type(resource.variable).without_arrays, SCALAR)
            if size > binding.bound_bytes:
                yield Finding(
                    _UNIFORM_RANGE,
                    resource.variable,
                    f"{resource.variable} takes {size} bytes, but the layout "
                    f"'{layout.name}' binds only the first {binding.bound_bytes}",
                    help="make the block a readonly storage buffer, or split it",
                    entry=entry,
                    cause=resource.place,
                    amount=size,
                )
