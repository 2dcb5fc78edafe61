"""The pipeline layouts of archives, as the [layouts] tables of a config."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Final

from spvguard.config.project import Job, Project
from spvguard.model.application import PipelineLayout, is_capture
from spvguard.model.diagnostic import ERROR
from spvguard.model.errors import SetupError
from spvguard.runs.loader import Loader
from spvguard.runs.work.scheduler import Scheduler

_MOST_MODULES: Final = 6


def captured_layouts(project: Project, jobs: Sequence[Job]) -> tuple[str, list[str]]:
    """The TOML, and what could not be read. Raises SetupError."""
    archives = [job for job in jobs if is_capture(job.name)]
    if not archives:
        raise SetupError("--layouts needs a Fossilize archive (.foz)")
    loader = Loader(project.snapshot, Scheduler())
    layouts: dict[str, tuple[PipelineLayout, set[str]]] = {}
    problems = []
    for job in archives:
        for unit in loader.stream(job):
            errors = (fault for fault in unit.diagnostics if fault.severity == ERROR)
            problems += [f"{job.name}: {error.message}" for error in errors]
            for pipeline in unit.pipelines:
                if layout := pipeline.layout:
                    _, modules = layouts.setdefault(layout.name, (layout, set()))
                    if len(modules) <= _MOST_MODULES:
                        modules.update(stage.file for stage in pipeline.stages)
    if not (layouts or problems):
        raise SetupError("no captured pipeline has a layout")
    return "\n".join("".join(_table(*layouts[name])) for name in sorted(layouts)), problems


def _table(layout: PipelineLayout, modules: set[str]) -> Iterator[str]:
    more = " and others" if len(modules) > _MOST_MODULES else ""
    yield f"# Used by {', '.join(sorted(modules)[:_MOST_MODULES])}{more}\n"
    yield f"[layouts.{layout.name.replace('+', '-')}]\n"
    bindings = [
        _row(
            set=binding.set,
            binding=binding.binding,
            type=binding.type,
            count=binding.descriptor_count if binding.descriptor_count != 1 else None,
            stages=binding.stages,
        )
        for binding in layout.bindings
    ]
    ranges = [_row(**given._asdict()) for given in layout.push_constants]
    for key, rows in (("bindings", bindings), ("push-constants", ranges)):
        if rows:
            yield f"{key} = [\n{''.join(rows)}]\n"


def _row(**values: object) -> str:
    pairs = [f"{key} = {json.dumps(value)}" for key, value in values.items() if value is not None]
    return f"    {{ {', '.join(pairs)} }},\n"
