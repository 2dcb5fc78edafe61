"""Writes a run's dependencies for Make, Ninja and CMake."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Final

from spvguard.config.config_file import CONFIG_NAME, SOURCES_NAME
from spvguard.config.project import Project
from spvguard.inputs.kind import SOURCE_SUFFIXES
from spvguard.model.errors import SetupError
from spvguard.storage import paths, writing
from spvguard.storage.dependencies import ABSENT, CONTENT, LISTING, Read

#: Make would run what follows ; or !=, and no escape for these suits all readers.
_FORBIDDEN: Final = re.compile(r"[\x00-\x1f;|]|!=|\\$")
#: Ninja ends a name at the first group. Make takes the second for a pattern or an assignment, and
#: `a(b)` for a member of an archive. CMake drops the escape of a colon.
_MISREAD: Final = re.compile(r"""['"&^`<>\\]|[*?[%=]|\)$|:(?<!^[A-Za-z]:)""")
#: The colon of a drive is understood as it is.
_ESCAPED: Final = re.compile(r"(\\*)([ #]|:(?<!^[A-Za-z]:))")
#: A name that Make's `wildcard` takes as it is.
_PLAIN: Final = re.compile(r"(?:[A-Za-z]:)?[\w./@+ -]+")
#: What a run looks for in any folder, apart from headers.
_SETTINGS: Final = (".toml", ".json", ".git", ".gitignore")
_STAGE_SUFFIXES: Final = SOURCE_SUFFIXES - {".h", ".inc", ".inl"}
#: A target that is always out of date.
_NEW_INPUT: Final = "spvguard-new-input"


class Depfile:
    def __init__(self, given: str, target: str, cmake_tree: Path | None) -> None:
        """`cmake_tree` is the top build folder, if it is CMake that reads the file."""
        self.path = paths.absolute(given)
        #: Holds a link with a plain name for each input whose own name a build tool would misread.
        self.links = self.path.with_name(f"{_plain_name(self.path.name)}.links")
        self._links_as_listed = self.links.as_posix()
        if _MISREAD.search(self._links_as_listed):
            self._links_as_listed = Path(given).with_name(self.links.name).as_posix()
        self._target = Path(target).as_posix()
        self._cmake_tree = cmake_tree

    def write(self, project: Project, reads: Iterable[Read], outputs: Collection[Path]) -> None:
        """Raises SetupError for a name that cannot be written."""
        files, listed, absent, parents = set(), set(), set(), set()
        for what, path in set(reads):
            if what == CONTENT and path not in project.snapshot.overlay:
                files.add(path)
            elif what == LISTING:
                listed.add(path)
            elif what == ABSENT:
                absent.add(path)
            parents.add(path.rpartition(os.sep)[0])
        folders = self._folders(project, listed, parents, files, outputs)
        searched, unwatchable = self._include_folders(project, absent, outputs)
        if self._cmake_tree:
            self._write_absent_list(unwatchable)
        elif _is_in_ninja_build():
            # Ninja cannot test for a file, so it must list a folder that every build changes.
            missed = unwatchable | _absent_configs(project, absent, outputs)
            searched |= set(filter(os.path.isdir, map(os.path.dirname, missed)))
        searched -= folders
        # Ninja would take a folder of CMake's tree for a target, unless a link stands for it.
        cmake_trees = [project.snapshot.real(self._cmake_tree)] if self._cmake_tree else []
        like_targets = {path.replace(os.sep, "/") for path in _inside(cmake_trees, searched)}
        folders |= searched
        names = sorted(path.replace(os.sep, "/") for path in files | folders)
        for name in (self._target, *names):
            if _FORBIDDEN.search(name):
                raise SetupError(f"{name}: a depfile cannot hold this name; rename the file")
        links = self._link([n for n in names if n in like_targets or _MISREAD.search(n)])
        names = [
            links.get(name, name) for name in names if name in links or name not in like_targets
        ]
        unwatched = [path for path in absent if path.rpartition(os.sep)[0] not in folders]
        writing.write_text(self.path, self._text(names, unwatched))

    def _include_folders(
        self, project: Project, absent: set[str], outputs: Collection[Path]
    ) -> tuple[set[str], set[str]]:
        """The folders in which a new header would shadow another, wherever they lie.

        For the folders that every build writes into, it gives the absent names instead.
        """
        real = project.snapshot.real
        include_dirs = {real(folder) for folder in project.include_dirs()}
        ways = {str(above) for folder in include_dirs for above in (folder, *folder.parents)}
        misses = _inside(include_dirs, absent) | (absent & ways)
        busy = [*(output.parent for output in outputs), project.places.build, self._cmake_tree]
        unlisted = {str(real(path)) for path in busy if path}
        unwatchable = {path for path in misses if os.path.dirname(path) in unlisted}
        unwatchable = {path for path in unwatchable if not path.endswith(_SETTINGS)}
        return set(map(os.path.dirname, misses)) - unlisted, unwatchable

    def _write_absent_list(self, absent: set[str]) -> None:
        """spvguard_check has every build test for these. A change makes CMake configure again."""
        path = self.path.with_name(f"{self.path.name}.absent")
        known = path.read_text(encoding="utf-8").splitlines() if path.is_file() else []
        # Names are only added, so that a header that comes and goes changes nothing here.
        if new := {name.replace(os.sep, "/") for name in absent}.difference(known):
            writing.write_text(path, "".join(f"{name}\n" for name in sorted([*known, *new])))

    def _folders(
        self,
        project: Project,
        listed: set[str],
        parents: set[str],
        files: set[str],
        outputs: Collection[Path],
    ) -> set[str]:
        """The folders whose mtime shows a new, renamed or relinked file that matters.

        A folder that the build keeps writing into would make it check again every time.
        """
        real, places = project.snapshot.real, project.places
        here = real(paths.absolute("."))
        build, source = real(places.build), real(places.source or here)
        roots = {source, *map(real, {folder.root for folder in project.folder.values()})}
        busy = {str(real(output.parent)) for output in outputs}
        # Ninja makes and removes this file in every build.
        if (here / ".ninja_lock").exists():
            busy.add(str(here))
        beside_inputs = {path.rpartition(os.sep)[0] for path in files}
        searched = (parents & beside_inputs) | _inside(roots, parents)
        if not source.is_relative_to(build):
            # What is new in the build tree comes from a generator, which the check runs after.
            searched -= _inside([build], searched)
            listed = listed - _inside([build], {*busy, str(here)})
        found = listed | (searched - busy)
        if self._cmake_tree:
            # Ninja would take the folder `shaders` for the target `shaders`. spvguard_check
            # watches these folders itself.
            found -= _inside([real(self._cmake_tree)], found)
        return set(filter(os.path.isdir, found))

    def _link(self, names: list[str]) -> dict[str, str]:
        """Makes a link to each name, and gives the links by name. Empty if none can be made."""
        wanted = {_plain_name(name): name for name in names}
        present = set(os.listdir(self.links)) if self.links.is_dir() else set()
        with suppress(OSError):
            for stale in filter(os.path.islink, (self.links / n for n in present - wanted.keys())):
                stale.unlink()
            # Windows lets few users make links, and a stream has no folder to hold them.
            if not wanted or os.name == "nt" or writing.descriptor_named(self.path) is not None:
                return {}
            self.links.mkdir(parents=True, exist_ok=True)
            for link in wanted.keys() - present:
                os.symlink(wanted[link], self.links / link)
            return {name: f"{self._links_as_listed}/{link}" for link, name in wanted.items()}
        return {}

    def _text(self, names: list[str], absent: list[str]) -> str:
        """`absent` are the files that were looked for in folders that are not among `names`."""
        target = _escaped(self._target)
        # No spelling of a target with = or % suits both Make and Ninja. Make sets this variable.
        is_for_make = "MAKELEVEL" in os.environ and not self._cmake_tree
        if is_for_make:
            target = target.replace("%", "\\%").replace("=", "$(strip =)")
        # Make takes `target: a=b` for an assignment, but not `target: first a=b`.
        if names and "=" in names[0]:
            names = [Path(sys.executable).as_posix(), *names]
        escaped = list(map(_escaped, names))
        # A rule of its own for each input keeps Make going when that input has been deleted.
        rules = [f"{name}:\n" for name in escaped if not re.search(r"[=%]|\\:", name)]
        # Make can test for a file by itself. A Ninja that Make has started also gets its variable.
        plain = sorted(filter(_PLAIN.fullmatch, (path.replace(os.sep, "/") for path in absent)))
        if is_for_make and plain and not _is_in_ninja_build():
            wildcard = f"$(wildcard {' '.join(map(_escaped, plain))})"
            rules.append(f"{target}: $(if {wildcard},{_NEW_INPUT})\n{_NEW_INPUT}:\n")
        return " \\\n  ".join([f"{target}:", *escaped]) + "\n" + "".join(rules)


def _is_in_ninja_build() -> bool:
    return any(paths.base().glob("*.ninja"))


def _absent_configs(project: Project, absent: set[str], outputs: Collection[Path]) -> set[str]:
    """The configs that a folder which the build writes into could get, and that would count."""
    real = project.snapshot.real
    busy = {real(folder) for folder in (paths.base(), *(output.parent for output in outputs))}
    found = {str(folder / CONFIG_NAME) for folder in busy} & absent
    for folder in busy:
        if (name := str(folder / SOURCES_NAME)) in absent and _has_sources(folder):
            found.add(name)
    return found


def _has_sources(top: Path) -> bool:
    """Without any, a new table has nothing to apply to, and the build may come to rest."""
    for _, folders, files in os.walk(top):
        if any(os.path.splitext(name)[1].lower() in _STAGE_SUFFIXES for name in files):
            return True
        folders[:] = [name for name in folders if not name.startswith(".")]
    return False


def _inside(tops: Iterable[Path], folders: set[str]) -> set[str]:
    """The folders that are one of `tops`, or lie below one."""
    prefixes = tuple(os.path.join(top, "") for top in tops)
    return {folder for folder in folders if (folder + os.sep).startswith(prefixes)}


def _plain_name(path: str) -> str:
    """A name of safe characters. It ends in a hash, so that no check takes it for a module."""
    import hashlib

    label = re.sub(r"[^\w.-]", "_", os.path.basename(path)[-40:], flags=re.ASCII)
    return f"{label}-{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"


def _escaped(name: str) -> str:
    return _ESCAPED.sub(r"\1\1\\\2", name).replace("$", "$$")
