"""Finds the stages that belong together by name or share a file, and writes their [[pipeline]]s."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.analysis.interface.stage_flags import STAGE_OF
from spvguard.config.project import Job
from spvguard.inputs.sources import names
from spvguard.runs.loader import Loader
from spvguard.spirv.decoder import decode
from spvguard.workflows.sync.tables import toml_line

#: The stages of each kind of graphics pipeline, after the one that it cannot do without.
_KINDS: Final = {
    "vertex": ("vertex", "tessellation_control", "tessellation_evaluation", "geometry", "fragment"),
    "mesh": ("task", "mesh", "fragment"),
}
#: A path, and the end of its name from the word that may be a stage: `.frag.spv`, `_ps.hlsl`.
_ENDINGS: Final = r"(.*?)((?:^|[._/-])([a-zA-Z]+)(?:\.(?:glsl|hlsl|slang))?(?:\.spv|\.spvasm)?)"
#: `stages` has no way to spell these.
_UNSPELLABLE: Final = r"[*?{}#\\\0-\x1f\x7f\ud800-\udfff]"


class StagePairing(NamedTuple):
    """The stages of one likely pipeline."""

    #: What their paths, from the config's folder, start with.
    stem: str
    #: The rest of each stage, such as `.vert` or `.hlsl#VSMain`. One alone stands for all sections.
    endings: tuple[str, ...]

    @property
    def stages(self) -> list[str]:
        return [self.stem + ending for ending in self.endings]

    @property
    def is_all_sections(self) -> bool:
        return len(self.endings) == 1

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(stage.partition("#")[0] for stage in self.stages))


class Pairings:
    def __init__(self, top: Path, jobs: Sequence[Job], loader: Loader) -> None:
        self.found: list[StagePairing] = []
        #: Each `file#entry` of the sources that hold several stages.
        self._entries: set[str] = set()
        #: The files that a pattern for all stages of a file would make a graphics pipeline of.
        self._graphics: set[str] = set()
        #: The tessellation and geometry shaders that no name pairs, by folder and stage.
        self._strays: dict[str, dict[str, list[str]]] = {}
        by_name: dict[tuple[str, str], dict[str, list[str]]] = {}
        loader.prepare([job for job in jobs if job.compilations])
        for job in jobs:
            name = job.path.relative_to(top).as_posix()
            if re.search(_UNSPELLABLE, name):
                continue
            entries = _entry_points(job, loader) if job.compilations else {}
            if entries.keys() != {"compute"}:
                self._graphics.add(name)
            if job.compilations and job.compilations[0].sections:
                stem, suffix = posixpath.splitext(name)
                if len(entries) > 1 and "compute" not in entries:
                    self.found.append(StagePairing(stem, (suffix,)))
            elif len(entries) > 1:
                self._add_file(name, entries)
            elif (parts := re.fullmatch(_ENDINGS, name)) and (stage := _stage_of(parts)):
                family = parts[1], parts[2].replace(parts[3], "", 1)
                by_name.setdefault(family, {}).setdefault(stage, []).append(parts[2])
        for (stem, _), endings in by_name.items():
            self.found += _pipelines(stem, endings)
            if "vertex" not in endings:
                for stage in endings.keys() & _KINDS["vertex"][1:-1]:
                    for name in (stem + ending for ending in endings[stage]):
                        strays = self._strays.setdefault(posixpath.dirname(name), {})
                        strays.setdefault(stage, []).append(name)

    def completed(self, pair: StagePairing) -> StagePairing | None:
        """With the tessellation and geometry shaders of its folder that pair with nothing."""
        if len(pair.files) != 2:
            return None
        first, last = pair.stages
        between = self._strays.get(posixpath.dirname(first), {})
        stages = {**between, "vertex": [first], "fragment": [last]}
        return next(_pipelines("", stages), None) if between else None

    def patterns(
        self, linked: Collection[StagePairing], files: Collection[str]
    ) -> list[StagePairing]:
        """Patterns that give the linked pipelines, and no other among the project's `files`."""
        stems: dict[tuple[str, ...], set[str]] = {}
        for stem, endings in linked:
            stems.setdefault(endings, set()).add(stem)
        stages = {*files, *self._entries}
        patterns = []
        for endings, own in sorted(stems.items()):
            present = stages if len(endings) > 1 else self._graphics
            matched = {
                name.removesuffix(endings[0]) for name in present if name.endswith(endings[0])
            }
            complete = {stem for stem in matched if all(stem + end in present for end in endings)}
            # A pattern gives way to a pipeline that has its files and more.
            fuller = [stems[other] for other in stems if _files_of(endings) < _files_of(other)]
            unwanted = complete.difference(own, *fuller)
            patterns += [StagePairing(stem, endings) for stem in _cover(sorted(own), unwanted)]
        return patterns

    def _add_file(self, name: str, entries: Mapping[str, Collection[str]]) -> None:
        stem, suffix = posixpath.splitext(name)
        uses = Counter(entry for own in entries.values() for entry in own)
        endings = {
            stage: [
                f"{suffix}#{entry}" if uses[entry] == 1 else f"{suffix}#{entry}:{stage}"
                for entry in own
            ]
            for stage, own in entries.items()
        }
        self._entries.update(
            f"{name}#{entry}{tail}"
            for stage, own in entries.items()
            for entry in own
            for tail in ("", f":{stage}")
        )
        self.found += _pipelines(stem, endings)


def pipeline_tables(pairings: Sequence[StagePairing]) -> str:
    return "\n".join(
        f"[[pipeline]]\n{toml_line('stages', pairing.stages)}optional = true\n"
        for pairing in pairings
    )


def _stage_of(parts: re.Match[str]) -> str | None:
    """In `sky_mesh.spv`, the last word is more likely part of the shader's name."""
    is_suffix = parts[2].startswith(".")
    return names.stage_called(parts[3]) if is_suffix else names.stage_in(f"_{parts[3]}.spv")


def _entry_points(job: Job, loader: Loader) -> dict[str, list[str]]:
    """By stage. Empty for a source that can hold only one."""
    found: dict[tuple[str, str], None] = {}
    may_hold_several = job.compilations[0].sections or job.path.suffix in (".slang", ".hlsl")
    for module in loader.load(job).modules:
        if module.is_unlisted:
            continue
        if module.entry:
            found[module.entry] = None
        elif isinstance(module.content, bytes) and may_hold_several:
            for entry in decode(module.content).entry_points:
                found[entry.name, STAGE_OF.get(entry.model, "")] = None
    by_stage: dict[str, list[str]] = {}
    for name, stage in found:
        by_stage.setdefault(stage, []).append(name)
    return by_stage


def _pipelines(stem: str, endings: Mapping[str, Sequence[str]]) -> Iterator[StagePairing]:
    """None of a kind in which several shaders could be the same stage."""
    for first, stages in _KINDS.items():
        own = [endings[stage] for stage in stages if stage in endings]
        if first in endings and "fragment" in endings and all(len(found) == 1 for found in own):
            yield StagePairing(stem, tuple(found[0] for found in own))


def _files_of(endings: Sequence[str]) -> set[str]:
    return {ending.partition("#")[0] for ending in endings}


def _cover(stems: Sequence[str], unwanted: Collection[str]) -> Iterator[str]:
    """A pattern for the folder of these stems if it is safe, or else for each part of it."""
    if "" in stems:
        yield ""
        stems = stems[1:]
    if not stems:
        return
    folder = posixpath.commonpath([posixpath.dirname(stem) for stem in stems])
    start = f"{folder}/" if folder else ""
    inside = [stem for stem in unwanted if stem.startswith(start)]
    if not inside:
        yield start + "{path}"
        return
    parts: dict[str, list[str]] = {}
    for stem in stems:
        name, slash, _ = stem.removeprefix(start).partition("/")
        parts.setdefault(name if slash else "", []).append(stem)
    for name, below in parts.items():
        if name:
            yield from _cover(below, inside)
        elif any(posixpath.dirname(stem) == folder for stem in inside):
            yield from below
        else:
            yield start + "{name}"
