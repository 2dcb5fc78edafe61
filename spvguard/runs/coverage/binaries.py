"""Relates compiled modules to the sources that they were built from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from spvguard.config.config_file import SOURCES_NAME
from spvguard.config.project import BuiltFrom, Job, Project
from spvguard.config.stack import LayerStack
from spvguard.engine.input_rules import UNMATCHED_BINARY, failure
from spvguard.inputs.debug_text import named_files
from spvguard.inputs.kind import LARGEST_FILE
from spvguard.model.sources import Compilation
from spvguard.storage import paths
from spvguard.storage.snapshot import ReadError, Remembered


class _SourceIndex(NamedTuple):
    sources: list[Job]
    by_output: dict[Path, tuple[Job, Compilation]]
    #: By each name that a binary of theirs may start with.
    by_name: dict[str, list[Job]]


class SourcesOfBinaries:
    def __init__(self, project: Project, sources_below: Callable[[Path], Iterable[Job]]) -> None:
        self._project = project
        self._sources_below = sources_below
        self._index = Remembered(project.snapshot, self._find_index)
        self._special = Remembered(project.snapshot, self._find_special)
        self._source_at = Remembered(project.snapshot, self._find_source_at)

    def applied_to(self, jobs: Sequence[Job]) -> list[Job]:
        """Only a build's binary stands for a source that is among the jobs itself."""
        project, present = self._project, {job.place for job in jobs}
        found, unmatched = {}, set()
        for job in filter(self._may_stand_in, jobs):
            with project.snapshot.recording(job.dependencies):
                source = self._source_of(job)
            if source and (source.place not in present or project.places.is_generated(job.path)):
                found[job.path] = source
            elif not source and job.path.name.lower().endswith(".spv"):
                unmatched.add(job.path)
        binaries = Counter(source.place for source in found.values())

        accounted_for = present | binaries.keys()

        def with_source(job: Job) -> Job:
            if job.path in unmatched:
                return self._with_doubt(job, accounted_for)
            if (source := found.get(job.path)) is None:
                return job
            source = source._replace(
                is_only_binary=source.is_only_binary and binaries[source.place] == 1
            )
            with project.snapshot.recording(job.dependencies):
                return project.with_settings(job._replace(built_from=source))

        # Only compiling a source tells its variants apart.
        doubtful = {source.place for source in found.values() if source.candidates} - present
        sources = filter(None, map(self._source_at, sorted(doubtful)))
        return [
            *map(with_source, jobs),
            *(source._replace(needs_partners=False) for source in sources),
        ]

    def _with_doubt(self, binary: Job, accounted_for: Collection[Path]) -> Job:
        """Warns if it may come from a source whose settings it would then lack."""
        stack = binary.folder.stack
        with self._project.snapshot.recording(binary.dependencies):
            special = self._special(
                (stack.source_folders[0], stack.for_file(binary.place.as_posix()))
            )
        example = next((place for place in special if place not in accounted_for), None)
        if example is None:
            return binary
        message = (
            "the source of this binary is not known, so it was checked without the settings and "
            f"pipelines of sources such as {paths.display(example)}"
        )
        help = "name it after its source, or as the `output` of that source's [[source]] table"
        return binary._replace(findings=(failure(UNMATCHED_BINARY, message)._replace(help=help),))

    def _find_special(self, wanted: tuple[Path, LayerStack]) -> list[Path]:
        """The sources below a folder that are in a pipeline, or have settings beyond a stack's."""
        top, common = wanted

        def is_special(source: Job) -> bool:
            stack, place = source.folder.stack, source.place.as_posix()
            pipelines = self._project.pipelines
            return bool(pipelines and pipelines.of(source.place)) or any(
                layer not in common.layers and any(key.name != "source" for key in layer.values)
                for name in {compilation.name for compilation in source.compilations}
                for layer in stack.for_file(place, name).layers
            )

        return sorted(source.place for source in self._index(top).sources if is_special(source))

    def _may_stand_in(self, job: Job) -> bool:
        is_source = job.compilations or job.is_unguarded
        return bool(job.folder.stack.source_folders) and not (is_source or job.problem)

    def _source_of(self, binary: Job) -> BuiltFrom | None:
        """By its name beside the source, by a table's `output`, by its name in any folder, or by
        its debug information.
        """
        stems = list(_stems(binary.place.name))
        beside = self._source_at(binary.place.with_name(stems[0])) if stems else None
        if beside is None:
            index = self._index(binary.folder.stack.source_folders[0])
            if declared := index.by_output.get(binary.place) or index.by_output.get(binary.path):
                return _built_from(declared[0], declared[1].name)
            namesakes = next(filter(None, map(index.by_name.get, stems)), [])
            beside = _nearest(binary.place, namesakes) or self._named_in(binary, index)
        if beside is None:
            return None
        named = [found.name for found in beside.compilations if found.output == binary.place]
        return _built_from(beside, next(iter(named), None))

    def _named_in(self, binary: Job, index: _SourceIndex) -> Job | None:
        """The source that its debug information names, if that is exactly one."""
        try:
            names = named_files(self._project.snapshot.read(binary.path, LARGEST_FILE))
        except ReadError:
            return None
        found = {}
        for file in (Path(name.decode(errors="replace").replace("\\", "/")) for name in names):
            namesakes = [
                job for job in index.by_name.get(file.name, ()) if job.place.name == file.name
            ]
            if source := _nearest(file, namesakes):
                found[source.place] = source
        return found.popitem()[1] if len(found) == 1 else None

    def _find_source_at(self, place: Path) -> Job | None:
        if not self._project.snapshot.is_file(place):
            return None
        job = self._project.job(paths.display(place), place)
        return job if job.compilations else None

    def _find_index(self, top: Path) -> _SourceIndex:
        sources = [source for source in self._sources_below(top) if source.compilations]
        index = _SourceIndex(sources, {}, {})
        for source in sources:
            for compilation in source.compilations:
                if compilation.output:
                    index.by_output.setdefault(compilation.output, (source, compilation))
            name, stem = source.place.name, source.place.stem
            spellings = {name, stem, name.replace(".", "_"), stem.replace(".", "_")}
            for spelling in spellings:
                index.by_name.setdefault(spelling, []).append(source)
        return index


def _built_from(source: Job, variant: str | None) -> BuiltFrom:
    stack, place = source.folder.stack, source.place.as_posix()
    names = () if variant else dict.fromkeys(found.name for found in source.compilations)
    common = stack.for_file(place)
    candidates = (name for name in names if name and stack.for_file(place, name) is not common)
    return BuiltFrom(source.place, variant, len(source.compilations) == 1, tuple(candidates))


def _stems(name: str) -> Iterator[str]:
    """`lit.frag.spv` gives `lit.frag` and `lit`."""
    while name := name.rpartition(".")[0]:
        yield name


def _nearest(binary: Path, namesakes: Sequence[Job]) -> Job | None:
    """The one whose folders end most like the binary's. None if that does not single one out."""

    def likeness(source: Job) -> int:
        pairs = zip(binary.parents, source.place.parents, strict=False)
        return len(list(takewhile(lambda pair: pair[0].name == pair[1].name, pairs)))

    best = max(map(likeness, namesakes), default=0)
    nearest = [source for source in namesakes if likeness(source) == best]
    return nearest[0] if len(nearest) == 1 else None


def idle_outputs(project: Project, jobs: Sequence[Job], walked: Sequence[Path]) -> list[str]:
    """Notices about the tables and builds whose `output` names no file for any of their sources."""
    places = [project.folder(folder).place for folder in walked]
    outputs: dict[tuple[str, str | None], list[Path]] = {}
    for job in jobs:
        # Outside the walked folders, the table may have sources that do have their binaries.
        if job.compilations and any(
            map(job.folder.stack.source_folders[-1].is_relative_to, places)
        ):
            for found in job.compilations:
                # What a build writes is not mistyped, and need not have been built yet.
                if found.output and SOURCES_NAME not in found.origin:
                    outputs.setdefault((found.origin, found.name), []).append(found.output)
    idle: dict[str, Path] = {}
    for (origin, _), files in outputs.items():
        locations = (path for file in files for path in project.places.locations(file))
        if not any(map(project.snapshot.exists, locations)):
            idle.setdefault(origin, files[0])
    return [
        f"{origin}: `output` names no file, such as {paths.display(example)}, "
        "so the hook can find a stale binary only by its source's name"
        for origin, example in idle.items()
    ]
