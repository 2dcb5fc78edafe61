"""Finds the shader code that no compilation reaches: unread headers, and macros that none sets."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.config.project import Job, Project
from spvguard.inputs.sources import names
from spvguard.inputs.sources.directives import code_of
from spvguard.inputs.sources.headers import Headers
from spvguard.inputs.sources.includes import LARGEST_SOURCE, SourceTree, macros_in
from spvguard.model.sources import Compilation
from spvguard.runs.coverage.conditions import ConditionalText, Macros
from spvguard.runs.coverage.unguarded import SourceRole, role_of
from spvguard.runs.discovery import walk
from spvguard.storage.build_trees import is_tool_folder
from spvguard.storage.ignored_files import ignored_below
from spvguard.storage.snapshot import ReadError, Snapshot

#: C and C++ use these too, so the place and the text must suggest a shader.
_SHARED_SUFFIXES: Final = ("h", "hpp", "inc", "inl")
_HOST_SUFFIXES: Final = frozenset(["c", "cc", "cpp", "cxx", "m", "mm"])
_SHADER_WORDS: Final = r"\b(?:[iub]?vec[234]|(?:float|half|uint)[234]|mat[34]|uniform|cbuffer)\b"
_HOST_WORDS: Final = r"\bstd::|\bglm::|#\s*include\s*<(?:std\w+\.h|\w+)>"


class Gaps(NamedTuple):
    #: The shader headers that no compilation reads.
    headers: list[Path]
    #: The macros that no compilation sets, each with the files that test it.
    macros: dict[str, list[Path]]
    #: How many sources are compiled.
    sources: int


def find_gaps(project: Project, given: Sequence[Path]) -> Gaps:
    """In these files and folders, by all sources of their projects. Compiles nothing."""
    snapshot = project.snapshot
    folders = [path if snapshot.is_folder(path) else path.parent for path in given]
    tops = {
        top
        for folder in folders
        for top in project.folder(folder).stack.source_folders[:1] or [folder]
    }
    sources = {
        job.path: job
        for top in tops
        for job in walk(project, str(top), top, with_unguarded=False)
        if isinstance(job, Job) and job.compilations
    }
    for path in given:
        # A source that is named is compiled without a table too.
        if path not in sources and names.suffix_of(path.name) in names.LANGUAGES:
            sources[path] = project.job(str(path), path)._replace(compilations=(Compilation(path),))
    reads = _Reads(snapshot)
    for job in sources.values():
        with suppress(ReadError):
            reads.add(job)
    asked = [snapshot.real(path) for path in given]
    macros: dict[str, list[Path]] = {}
    for file, unset in sorted(reads.unset.items()):
        if any(map(file.is_relative_to, asked)):
            for name in sorted(unset):
                macros.setdefault(name, []).append(file)
    homes = {file.parent for file in reads.unset}
    headers = {
        file
        for folder in filter(snapshot.is_folder, given)
        for file in _likely_headers(project, folder, homes, reads.reachable)
        if snapshot.real(file) not in reads.unset
        and file not in sources
        and (
            snapshot.real(file) in reads.reachable
            or role_of(snapshot, file) is SourceRole.NO_SOURCE
        )
    }
    return Gaps(sorted(headers), macros, len(sources))


class _Reads:
    def __init__(self, snapshot: Snapshot) -> None:
        #: For each file that is read, the macros that it tests and that nothing sets for it.
        self.unset: dict[Path, set[str]] = {}
        #: With the files that only a branch which is never taken includes.
        self.reachable: set[Path] = set()
        self._snapshot = snapshot
        self._headers = Headers(snapshot)
        self._text = cache(ConditionalText)

    def add(self, job: Job) -> None:
        """Raises ReadError."""
        groups: dict[object, list[Compilation]] = {}
        for compilation in job.compilations:
            inputs = compilation.include_dirs, compilation.link, compilation.preamble
            groups.setdefault(inputs, []).append(compilation)
        for group in groups.values():
            first = group[0]
            macros = [macro for c in group for macro in macros_in([c.defines], c.args)]
            tree = SourceTree(self._snapshot, job.path, first.include_dirs, macros, self._headers)
            roots = [tree.source, *([tree.add_preamble(first.preamble)] if first.preamble else [])]
            if first.link:
                tree.link(first.link)
                roots = list(tree.files)
            self._add_tree(tree, roots, group)

    def _add_tree(self, tree: SourceTree, roots: list[Path], group: Sequence[Compilation]) -> None:
        self.reachable.update(tree.files)
        texts = {file: self._text(content) for file, content in tree.files.items()}
        defined = {name for text in texts.values() for name in text.defined}
        for compilation in group:
            in_args = re.findall(r"(?:^| )[-/][DU] ?(\w+)", " ".join(compilation.args))
            values = {name.partition("(")[0]: text for name, text in compilation.defines.items()}
            macros = Macros(values, defined.union(in_args))
            for file in _read_files(tree, texts, roots, macros):
                unset = texts[file].tested.difference(values, macros.unknown)
                real = tree.real_source if file == tree.source else file
                self.unset[real] = self.unset.get(real, unset) & unset


def _read_files(
    tree: SourceTree, texts: dict[Path, ConditionalText], roots: list[Path], macros: Macros
) -> Collection[Path]:
    """In doubt, a file counts as read."""
    found, pending = set(roots), list(roots)
    while pending:
        file = pending.pop()
        if texts[file].has_other_reads:
            return texts.keys()
        for name in texts[file].includes(macros):
            beside = tree.beside.get((file.parent, name))
            base = os.path.basename(name)
            named = [beside] if beside else [p for p in (*texts, *tree.links) if p.name == base]
            new = {tree.links.get(path, path) for path in named} - found
            pending += new & texts.keys()
            found |= new & texts.keys()
    return found


def _likely_headers(
    project: Project, top: Path, homes: Collection[Path], reachable: Collection[Path]
) -> Iterator[Path]:
    """`homes` are the folders of the files that are read."""
    snapshot = project.snapshot
    ignored, pending = ignored_below(snapshot, top), [top]
    while pending:
        folder = pending.pop()
        stack, real = project.folder(folder).stack, snapshot.real(folder)
        with suppress(ReadError):
            listing = snapshot.listing(folder)
            is_near = real in homes or real.parent in homes
            is_for_shaders = is_near and _HOST_SUFFIXES.isdisjoint(map(names.suffix_of, listing))
            for name, is_folder in listing.items():
                path = folder / name
                if path in ignored or name.startswith("."):
                    continue
                if is_folder:
                    if not (
                        stack.excludes_folder(path.as_posix()) or is_tool_folder(snapshot, path)
                    ):
                        pending.append(path)
                elif (
                    real / name in reachable or _is_shader_text(snapshot, path, is_for_shaders)
                ) and not stack.excludes(path.as_posix()):
                    yield path


def _is_shader_text(snapshot: Snapshot, path: Path, is_among_shaders: bool) -> bool:
    is_shared = names.suffix_of(path.name) in _SHARED_SUFFIXES
    if names.is_source_or_header(path.name) and (is_among_shaders or not is_shared):
        with suppress(ReadError):
            code = code_of(snapshot.read(path, LARGEST_SOURCE))
            if not is_shared:
                return "\0" not in code
            return bool(re.search(_SHADER_WORDS, code)) and not re.search(_HOST_WORDS, code)
    return False
