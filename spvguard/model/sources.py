"""How shader source is compiled: the compilation, and the table that declares a list of them."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Final, NamedTuple

DEFAULT_TIMEOUT: Final = 60
MAIN: Final = "main"
#: A placeholder in `output`, with its name as the group.
PLACEHOLDER: Final = r"\{([^{}]*)\}"


class Compilation(NamedTuple):
    """One way in which the project compiles one source. Nothing else reaches a compiler."""

    source: Path
    #: Empty for the first one that is installed and takes the source's language.
    compiler: str = ""
    #: Empty if `args`, the source's text or its name gives the stage.
    stage: str = ""
    #: Empty for `main`, or for the entry points that the source marks.
    entry: str = ""
    defines: Mapping[str, str] = {}
    include_dirs: tuple[Path, ...] = ()
    args: tuple[str, ...] = ()
    #: A key of ENVIRONMENTS. Empty if `args` or the file's settings give the target.
    target_env: str = ""
    #: The committed binary.
    output: Path | None = None
    #: A file whose text the engine puts in front of the source, after any `#version`.
    preamble: Path | None = None
    #: The dialect in which the source marks its stages; empty if it holds one.
    sections: str = ""
    #: The module's name, as in `lit.frag#NAME`. A variant's entry points share one.
    name: str | None = None
    #: In seconds.
    timeout: float = DEFAULT_TIMEOUT
    #: Where it is declared, for messages.
    origin: str = ""
    #: Slang modules that are linked with the source, such as for its `extern` constants.
    link: tuple[Path, ...] = ()
    #: Whether to also check the entry points that none of the source's compilations names.
    checks_unlisted: bool = False
    #: For `sync`: the build types that have it, if not all do. It is checked either way.
    configurations: tuple[str, ...] = ()


class Build(NamedTuple):
    """One item of `builds`. Its macros, folders and options add to the table's."""

    compiler: str = ""
    stage: str = ""
    entry: str = ""
    defines: Mapping[str, str] = {}
    include_dirs: tuple[Path, ...] = ()
    args: tuple[str, ...] = ()
    target_env: str = ""
    output: str = ""
    link: tuple[Path, ...] = ()
    configurations: tuple[str, ...] = ()


class SourceTable(NamedTuple):
    """One [[source]] table, without its `files`."""

    origin: str = ""
    compiler: str = ""
    include_dirs: tuple[Path, ...] = ()
    defines: Mapping[str, str] = {}
    variants: tuple[Mapping[str, str], ...] = ()
    builds: tuple[Build, ...] = ()
    #: The values of each macro. Every combination is compiled, for each variant and build.
    matrix: Mapping[str, tuple[str, ...]] = {}
    #: The stage of each entry point.
    entry_points: Mapping[str, str] = {}
    args: tuple[str, ...] = ()
    target_env: str = ""
    #: The path of the committed binary, with placeholders such as {file}; empty if there is none.
    output: str = ""
    preamble: Path | None = None
    sections: str = ""
    #: The folder of the config, from which `output` starts.
    folder: Path = Path()
    timeout: float = DEFAULT_TIMEOUT
    link: tuple[Path, ...] = ()
    checks_unlisted: bool = False

    def compilations(self, source: Path, place: Path | None = None) -> tuple[Compilation, ...]:
        """Never empty. `place` is the source's path in the source tree, if it lies elsewhere."""
        found = []
        #: A binary stands for the first variant that names it.
        owners: dict[Path, str | None] = {}
        for build in self.all_builds():
            name = self._name_of(build)
            defines = {**self.defines, **build.defines}
            for entry, stage in self.entry_points_of(build):
                output = self._output(build, place or source, {**defines, "entry": entry})
                found.append(
                    Compilation(
                        source,
                        build.compiler or self.compiler,
                        stage,
                        entry,
                        defines,
                        self.include_dirs + build.include_dirs,
                        self.args + build.args,
                        build.target_env or self.target_env,
                        output if output and owners.setdefault(output, name) == name else None,
                        self.preamble,
                        self.sections,
                        name,
                        self.timeout,
                        self.origin,
                        self.link + build.link,
                        checks_unlisted=self.checks_unlisted,
                        configurations=build.configurations,
                    )
                )
        return tuple(found)

    def declared_builds(self) -> list[Build]:
        """The variants and the builds, before `matrix` multiplies them."""
        return [*(Build(defines=macros) for macros in self.variants), *self.builds] or [Build()]

    def all_builds(self) -> Iterator[Build]:
        """A macro that a build sets itself keeps that value."""
        for build in self.declared_builds():
            free = {name: self.matrix[name] for name in self.matrix if name not in build.defines}
            for values in product(*free.values()):
                combination = dict(zip(free, values, strict=True))
                yield build._replace(defines={**build.defines, **combination})

    def entry_points_of(self, build: Build) -> list[tuple[str, str]]:
        """Each name with its stage. Either is empty where nothing states it."""
        if build.entry:
            return [(build.entry, build.stage or self.entry_points.get(build.entry, ""))]
        listed = [pair for pair in self.entry_points.items() if build.stage in ("", pair[1])]
        return listed or [(MAIN if build.stage else "", build.stage)]

    def _name_of(self, build: Build) -> str | None:
        """Made of what the build itself states, so that adding another renames nothing.

        The macros are sorted, since a pipeline's stages are linked by this name.
        """
        words = [
            build.stage,
            "" if build.entry == MAIN and build.stage else build.entry,
            build.compiler,
            build.target_env,
            *build.args,
            *(f"-I{relative(folder, self.folder)}" for folder in build.include_dirs),
            *(relative(module, self.folder) for module in build.link),
            *(f"{name}={value}" for name, value in sorted(build.defines.items())),
        ]
        return " ".join(filter(None, words)) or None

    def _output(self, build: Build, place: Path, macros: Mapping[str, str]) -> Path | None:
        if not (template := build.output or self.output):
            return None
        file = Path(relative(place, self.folder))
        values = {
            **macros,
            "file": file.as_posix(),
            "stem": file.with_suffix("").as_posix(),
            "folder": file.parent.as_posix(),
            "name": file.name,
            "base": file.stem,
        }
        name = re.sub(PLACEHOLDER, lambda found: values.get(found[1], ""), template)
        return Path(os.path.normpath(self.folder / name))


def relative(path: Path, folder: Path) -> str:
    """On Windows, no relative path leads to another drive."""
    return Path(os.path.relpath(path, folder) if path.anchor == folder.anchor else path).as_posix()
