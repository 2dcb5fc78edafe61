"""The SCons tool: `Environment(tools=["default", generate])`, then `env.SpvGuard(files)`.

One hidden node checks all files of a call. The stamps that the call returns wait for that node,
and each fails only if its own file did.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

from SCons.Errors import UserError  # type: ignore

from spvguard.commands import arguments, check
from spvguard.commands.dispatch import Parser
from spvguard.commands.main import guarded
from spvguard.config.project import Project
from spvguard.model.errors import SetupError
from spvguard.runs.discovery import discover
from spvguard.runs.results import Report
from spvguard.storage import paths
from spvguard.storage.dependencies import ABSENT, CONTENT, Dependencies, Read
from spvguard.validation import memory
from spvguard.version import __version__
from spvguard.workflows.hook.affected import foreseen_reads

# SCons has no type annotations.
_Environment = Any
_Node = Any

# Checks run in SCons' own process, so no shell sees a file name. Under -j, it uses threads.
_ONE_AT_A_TIME: Final = threading.Lock()


def generate(env: _Environment, **_: object) -> None:
    env.SetDefault(SPVGUARDFLAGS=[], SPVGUARDCOMSTR="Checking $SOURCE")
    # SCons caches a scan by its search path, but a generated source can gain includes. A new
    # path for each scan defeats that cache.
    scanner = env.Scanner(_scan, path_function=lambda *_: (object(),))
    env["BUILDERS"].update(
        _SpvGuardCheck=env.Builder(action=env.Action(_check, None), target_scanner=scanner),
        _SpvGuardListing=env.Builder(action=env.Action(_list_folders, None)),
        _SpvGuardStamp=env.Builder(action=env.Action(_stamp, _announcement)),
    )
    env.AddMethod(_spv_guard, "SpvGuard")


def exists(env: _Environment) -> bool:
    return True


def _spv_guard(env: _Environment, source: object, **overrides: object) -> list[_Node]:
    """Implements `env.SpvGuard`, which returns one stamp for each file or folder."""
    env = env.Override(overrides)
    flags = [str(word) for line in env.subst_list("$SPVGUARDFLAGS") for word in line]
    home = env.Dir(".spvguard")
    stamps = []
    groups: dict[tuple[str, ...], dict[_Node, _Node]] = {}
    for node in (node.disambiguate() for node in env.arg2nodes(source, env.fs.Entry)):
        folder = node if _is_folder(node) else node.dir
        options = (*_variant_dir_flags(folder, flags), f"--cache-dir={home.path}/cache", *flags)
        stamp = home.File(f"{_digest(node.path, options)}.stamp")
        if home.is_under(node):
            raise UserError(f"SpvGuard: '{node}' holds the stamps; name its files or subfolders")
        env._SpvGuardStamp(stamp, node)
        stamps.append(stamp)
        groups.setdefault(options, {})[node] = stamp
    for options, group in groups.items():
        _add_check(env, home, options, group)
    return stamps


def _add_check(
    env: _Environment, home: _Node, options: Sequence[str], stamps: dict[_Node, _Node]
) -> None:
    name = _digest([node.path for node in stamps], options)
    sources = [node for node in stamps if not _is_folder(node)]
    if folders := list(filter(_is_folder, stamps)):
        # SCons does not know what a generator writes into a folder, so every build lists it.
        [listing] = env._SpvGuardListing(home.File(f"{name}.listing"), folders)
        listing.attributes.spvguard = options, folders
        sources += env.NoCache(env.AlwaysBuild(listing))
    [checked] = env._SpvGuardCheck(home.File(f"{name}.passed"), sources)
    checked.attributes.spvguard = options, stamps
    if env.GetOption("implicit_cache"):
        # SCons then skips the scan that would notice a new config or header.
        env.AlwaysBuild(checked)
    env.Requires(list(stamps.values()), checked)
    env.NoCache(checked, list(stamps.values()))
    env.Clean(checked, home.Dir("cache"))


def _digest(*parts: object) -> str:
    """A name for a node. It changes with the parts and with spvguard's version."""
    return hashlib.sha256(ascii((__version__, parts)).encode()).hexdigest()[:16]


def _is_folder(node: _Node) -> bool:
    return isinstance(node, type(node.fs.Top))


def _variant_dir_flags(folder: _Node, flags: list[str]) -> list[str]:
    """The flags that make the configs of a source folder govern its variant folder."""
    if any(flag.startswith("--config-from") for flag in flags):
        return []
    while folder.srcnode() is not folder:
        if folder.srcdir and os.path.isdir(folder.srcdir.abspath):
            return [f"--config-from={folder.srcdir.path}", f"--build-dir={folder.path}"]
        folder = folder.dir
    return []


def _path_of(node: _Node) -> str:
    """A copy in a variant folder is checked as its original, which has its includes beside it."""
    original = node.srcnode().rentry()
    is_built = node.has_explicit_builder() or (_is_folder(node) and os.path.isdir(node.abspath))
    is_copy = not is_built and os.path.exists(original.abspath)
    return str(original.path if is_copy else node.path)


def _arguments(options: Sequence[str], given: Sequence[str] = ()) -> argparse.Namespace:
    parser = Parser("spvguard check", "")
    check.add_arguments(parser)
    return parser.parse_command([*options, "--", *given])


def _check(target: list[_Node], source: list[_Node], env: _Environment) -> int:
    """Errors in modules leave the target unmade, so that the next build reports them again."""
    options, stamps = target[0].attributes.spvguard
    given = {_path_of(node): stamp for node, stamp in stamps.items()}
    # SCons would take these signatures afterwards, and miss a file that is saved meanwhile.
    for child in target[0].children():
        child.get_csig()

    def run() -> int:
        report = check.check_paths(_arguments([*options, f"--stamp={target[0].path}"], [*given]))
        for stamp in _failing(report, given):
            stamp.attributes.spvguard_failed = True
            env.AlwaysBuild(stamp)
        return 0 if report.exit_code == 1 else report.exit_code

    with _ONE_AT_A_TIME, memory.collector_paused():
        return guarded(run)


def _failing(report: Report, stamps: dict[str, _Node]) -> set[_Node]:
    """The stamps of the files that an error names. One that names no such file fails them all."""
    by_path = {paths.absolute(text): stamp for text, stamp in stamps.items()}
    failing: set[_Node] = set()
    for file in report.files:
        for error in file.errors:
            partners = [note.path for note in error.related if note.path]
            named = map(paths.absolute, [file.path, *partners])
            covering = {
                parent for path in named for parent in (path, *path.parents)
            } & by_path.keys()
            failing.update([by_path[path] for path in covering] or stamps.values())
    return failing


def _stamp(target: list[_Node], source: list[_Node], env: _Environment) -> int:
    if getattr(target[0].attributes, "spvguard_failed", False):
        target[0].attributes.spvguard_failed = False
        return 1
    Path(target[0].abspath).touch()
    return 0


def _announcement(target: list[_Node], source: list[_Node], env: _Environment) -> str:
    """A function, because env.Action would expand a string while $SOURCE is still empty."""
    return str(env.subst("$SPVGUARDCOMSTR", target=target, source=source))


def _scan(checked: _Node, env: _Environment, path: object) -> list[_Node]:
    """SCons runs this in every build, so it also notices a config that is new."""
    options, stamps = checked.attributes.spvguard
    files = [_path_of(node) for node in stamps if not _is_folder(node)]
    nodes = []
    for what, name in _reads(options, files):
        if what == CONTENT:
            nodes.append(env.fs.File(name))
        elif (node := _known_node(env, name)) is not None and node.has_explicit_builder():
            # The file is absent, but this build is going to make it.
            nodes.append(node)
    return [node for node in nodes if node not in stamps and not _is_folder(node)]


def _known_node(env: _Environment, name: str) -> _Node | None:
    with suppress(UserError):
        return env.fs.Entry(name, create=False)
    return None


def _list_folders(target: list[_Node], source: list[_Node], env: _Environment) -> None:
    """Writes a text that changes with every file that the check of the folders would read."""
    options, folders = target[0].attributes.spvguard
    states = []
    for _, name in _reads(options, map(_path_of, folders)):
        with suppress(OSError):
            status = os.stat(name)
            states.append((name, status.st_mtime_ns, status.st_ctime_ns, status.st_size))
    Path(target[0].abspath).write_text(ascii(states), "ascii")


def _reads(options: Sequence[str], given: Iterable[str]) -> list[Read]:
    """The files that a check would read or look for, in the same order every time."""
    reads = Dependencies()
    # The check itself will say what is wrong with the flags or a config.
    with _ONE_AT_A_TIME, paths.based_at(Path.cwd()), suppress(SetupError):
        project = Project(arguments.overrides(_arguments(options)))
        reads = project.snapshot.dependencies
        for job in discover(project, list(given), allow_empty=True, for_verdict=True):
            foreseen_reads(project, job.path)
            if job.built_from:
                foreseen_reads(project, job.built_from.place)
    return sorted({(what, name) for what, name in reads if what in (CONTENT, ABSENT)})
